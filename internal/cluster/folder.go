package cluster

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	mathrand "math/rand/v2"
	"net/http"
	"time"

	"github.com/laurel/laurel/internal/command"
	"github.com/laurel/laurel/internal/engine"
	"github.com/laurel/laurel/internal/journal"
)

// A node whose files are damaged waits so long for a cluster that can replace them. Then it gives up, and leaves them as they are.
const repairTimeout = 30 * time.Second

// ErrClustered is for a server on its own that finds a cluster's folder.
var ErrClustered = errors.New("the data folder belongs to a node of a cluster; start it with --node and --cluster-secret as before, " +
	"or, if the cluster is gone for good, make it a lone server's with laurel cluster detach")

// recover opens the journal. A cluster's log is only indexed, since Raft alone can say how much of it is committed.
func (n *Node) recover(o journal.Options) (err error) {
	o.NumberFrom, o.Damaged = mathrand.Uint64()>>1, n.rotten
	var position uint64
	restore := func(r *journal.SnapshotReader) error {
		if position = r.Position; len(r.Note) > 0 {
			latest, err := decodeNote(r.Note)
			if err != nil {
				return err
			}
			n.snapshots.latest = &latest
			n.log.rebase(latest.Meta.Index, false)
		}
		return n.machine.restore(r)
	}
	alone := n.engine.Replayer()
	n.journal, err = journal.Open(o, restore, func(record []byte) error {
		if position++; n.snapshots.latest == nil {
			return alone(record)
		}
		return n.log.recover(record, position)
	})
	if err == nil {
		n.log.journal, n.identity.write = n.journal, n.journal.WriteIdentity
	}
	return err
}

// openFolder loads the folder, and settles who the node is.
func (n *Node) openFolder(o journal.Options) error {
	id := &n.identity.current
	text, damage := journal.ReadIdentity(o)
	if len(text) > 0 {
		damage = json.Unmarshal(text, id)
	}
	if _, damaged := errors.AsType[*journal.Damage](damage); damage != nil && !damaged {
		return damage
	} else if id.Founders != nil && id.Name != n.config.Name {
		return fmt.Errorf("data folder %s is node %s's; start it with --node %[2]s, or choose another folder", o.Dir, id.Name)
	}
	member := damage != nil || id.Founders != nil
	if damage == nil {
		damage = n.recover(o)
	}
	if damage == nil && n.snapshots.latest != nil && id.Founders == nil {
		member, damage = true, errors.Join(journal.NoIdentity(o), n.journal.Close())
	}
	if _, damaged := errors.AsType[*journal.Damage](damage); damaged && member {
		damage = n.repair(o, damage)
	}
	if damage != nil || n.snapshots.latest != nil {
		return damage
	}
	if err := n.prepare(o); err != nil {
		return errors.Join(err, n.journal.Close())
	}
	return nil
}

// repair empties a damaged folder, but only once a leader has committed that the cluster does without it.
func (n *Node) repair(o journal.Options, damage error) error {
	n.config.Logger.Error("this node's files are damaged, so it asks the cluster to replace them", "error", damage)
	id := &n.identity.current
	id.Name, id.Nonce = n.config.Name, rand.Text()
	pass, err := n.applyAtStart()
	if err != nil {
		return fmt.Errorf("%w. The cluster cannot replace it: %w", damage, err)
	}
	id.Founders, id.Members = pass.Founders, pass.Members
	n.engine.Empty()
	n.snapshots.latest = nil
	n.log.rebase(0, false)
	if err := journal.Empty(o); err != nil {
		return err
	}
	return n.recover(o)
}

func (n *Node) applyAtStart() (pass admission, err error) {
	l, err := n.port.bind(n.config.Listen) // the leader calls back
	if err != nil {
		return pass, err
	}
	n.fault.Store(unsound("its files are damaged"))
	server := &http.Server{Handler: n.port.server.Handler, ErrorLog: n.port.server.ErrorLog, ReadHeaderTimeout: rpcTimeout}
	go func() { _ = server.Serve(l) }()
	defer func() { _ = server.Shutdown(n.ctx) }()
	for began := time.Now(); ; {
		reports, failure := n.survey(n.ctx)
		alone := failure == nil && len(reports) == 0 && time.Since(began) > claimTimeout
		if pass, err = n.apply(n.ctx, reports); err == nil || alone || time.Since(began) > repairTimeout || !sleep(n.ctx, pollInterval) {
			return pass, err
		}
	}
}

// prepare readies a folder that is no cluster's. One with data founds a cluster of one, at once.
func (n *Node) prepare(o journal.Options) error {
	c, hasData := &n.config, n.engine.Store.Keys.Len() > 0
	known := n.identity.get()
	switch {
	case hasData && (len(c.Peers) != 1 || c.Replica):
		return fmt.Errorf("data folder %s holds a lone server's data; to keep it, start this node with --peers %s=%s alone and let the others --join, "+
			"or else choose an empty folder", o.Dir, c.Name, c.Address)
	case len(c.Peers) == 0 && c.Join == "" && len(known.Members) < 2:
		return errors.New("a new node needs --peers to form a cluster, or --join to enter one")
	}
	err := n.identity.change(func(id *identity) {
		if hasData || len(id.Members) < 2 && id.Founders != nil {
			*id = identity{}
		}
		if id.Nonce == "" || id.Founders != nil {
			id.Nonce = rand.Text()
		}
		id.Name = c.Name
	})
	if err == nil && hasData {
		return n.found([]string{n.identity.get().Nonce}, n.journal.Durable())
	} else if err == nil && c.Join != "" {
		if _, err := n.ask(n.ctx, "", c.Join); errors.Is(err, errWrongSecret) {
			return fmt.Errorf("cannot join %s: %w", c.Join, err)
		}
	}
	return err
}

// Detach makes a stopped node's folder a lone server's, with all that its log holds, and returns the position that this reached.
func Detach(o journal.Options, logger *slog.Logger) (position uint64, err error) {
	e := engine.New(command.NewStore(logger))
	defer e.Store.Keys.Free()
	n := newNode(context.Background(), Config{Logger: logger}, e)
	defer n.stop()
	if text, err := journal.ReadIdentity(o); err == nil && len(text) == 0 {
		return 0, fmt.Errorf("data folder %s is not a cluster's", o.Dir)
	} else if err := n.recover(o); err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, n.journal.Close()) }()
	m := n.machine
	m.check, m.fail = func(*marker) {}, func(cause error) { err = cause }
	for m.commit(n.log.lastIndex()); m.step(); {
		continue
	}
	if m.follower.Close(); err != nil {
		return 0, err
	}
	if err := n.journal.Save(func(w *journal.SnapshotWriter, cut func()) error { return e.Snapshot(w, cut) }); err != nil {
		return 0, err
	}
	return m.number.Load(), n.journal.WriteIdentity(nil)
}
