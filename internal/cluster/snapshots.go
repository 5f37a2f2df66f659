package cluster

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"sync"

	"github.com/hashicorp/raft"

	"github.com/laurel/laurel/internal/journal"
)

// A note is what the cluster keeps with a snapshot. A folder whose snapshot has one is a cluster's.
type note struct {
	Meta raft.SnapshotMeta // its index is 0 on a node that has joined, and has no data yet
	Mark mark              // what the data really holds, which may be more than Raft had applied when it asked
}

func decodeNote(text []byte) (n note, err error) {
	if len(text) > 0 {
		err = json.Unmarshal(text, &n)
	}
	return n, err
}

// snapshots is Raft's SnapshotStore, over the journal's one snapshot.
type snapshots struct {
	ctx     context.Context
	machine *machine
	log     *logStore
	rotten  func(error) // a file was found damaged as it was sent

	writing sync.Mutex // held by the one snapshot that is being made

	mu     sync.Mutex
	latest *note              // nil until the node belongs to a cluster
	cancel context.CancelFunc // of the node's own, which gives way to the leader's
}

func (s *snapshots) current() *note {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.latest
}

func (s *snapshots) List() ([]*raft.SnapshotMeta, error) {
	if n := s.current(); n.Meta.Index > 0 {
		return []*raft.SnapshotMeta{&n.Meta}, nil
	}
	return nil, nil
}

// Open returns the latest, whichever is asked for: its mark, and then its archive.
func (s *snapshots) Open(string) (*raft.SnapshotMeta, io.ReadCloser, error) {
	archive, err := s.log.journal.OpenArchive()
	if err != nil {
		return nil, nil, err
	}
	n, err := decodeNote(archive.Note())
	head, _ := binary.Append(nil, binary.LittleEndian, n.Mark) // two numbers
	n.Meta.Size = int64(len(head)) + archive.Size()
	return &n.Meta, &outgoing{io.MultiReader(bytes.NewReader(head), archive), archive, s.rotten}, err
}

type outgoing struct {
	io.Reader
	io.Closer
	fail func(error)
}

func (o *outgoing) Read(p []byte) (int, error) {
	n, err := o.Reader.Read(p)
	if _, damaged := errors.AsType[*journal.Damage](err); damaged {
		o.fail(err)
	}
	return n, err
}

func (s *snapshots) Create(version raft.SnapshotVersion, index, term uint64, c raft.Configuration, since uint64, _ raft.Transport) (raft.SnapshotSink, error) {
	meta := raft.SnapshotMeta{Version: version, ID: "latest", Index: index, Term: term, Configuration: c, ConfigurationIndex: since}
	return &sink{snapshots: s, meta: meta}, nil
}

// A sink is either given to a persister, or written to by Raft as the leader's snapshot arrives.
type sink struct {
	*snapshots
	meta      raft.SnapshotMeta
	pipe      *io.PipeWriter
	installed chan error
}

func (s *sink) ID() string { return s.meta.ID }

func (s *sink) Write(p []byte) (int, error) {
	if s.pipe == nil {
		var r *io.PipeReader
		r, s.pipe = io.Pipe()
		s.installed = make(chan error, 1)
		go func() {
			err := s.install(s.meta, r)
			r.CloseWithError(err)
			s.installed <- err
		}()
	}
	return s.pipe.Write(p)
}

func (s *sink) Close() error { return s.end(nil) }

func (s *sink) Cancel() error { return s.end(context.Canceled) }

func (s *sink) end(cause error) error {
	if s.pipe == nil {
		return nil
	}
	s.pipe.CloseWithError(cause)
	s.pipe = nil
	return <-s.installed
}

type persister struct{}

func (persister) Release() {}

func (persister) Persist(to raft.SnapshotSink) error {
	s := to.(*sink)
	return s.take(s.meta)
}

// take writes the node's own data, as of no less than an index.
func (s *snapshots) take(meta raft.SnapshotMeta) error {
	ctx, cancel := context.WithCancel(s.ctx)
	defer cancel()
	s.mu.Lock()
	s.cancel = cancel
	s.mu.Unlock()
	return s.make(meta, true, func(w *journal.SnapshotWriter) (mark, error) {
		m := s.machine
		if err := m.lockAt(ctx, meta.Index, true); err != nil {
			return mark{}, err
		}
		var found <-chan mark
		err := m.engine.Snapshot(cancellable{w, ctx}, func() {
			found = m.markHere()
			m.mu.Unlock()
		})
		if at, ok := <-found; ok {
			return at, err
		}
		return mark{}, errUnknown
	})
}

type cancellable struct {
	*journal.SnapshotWriter
	ctx context.Context
}

func (w cancellable) Write(p []byte) (int, error) {
	if err := w.ctx.Err(); err != nil {
		return 0, err
	}
	return w.SnapshotWriter.Write(p)
}

func (s *snapshots) install(meta raft.SnapshotMeta, r io.Reader) error {
	s.mu.Lock()
	if s.cancel != nil {
		s.cancel()
	}
	s.mu.Unlock()
	return s.make(meta, false, func(w *journal.SnapshotWriter) (at mark, err error) {
		if err = binary.Read(r, binary.LittleEndian, &at); err == nil {
			err = w.ReadArchive(r)
		}
		return at, err
	})
}

// begin starts the node's life in a cluster with the data that it has, and no log. Raft is not running.
func (s *snapshots) begin(meta raft.SnapshotMeta, number uint64) error {
	at := mark{meta.Index, number}
	s.log.rebase(0, false)
	err := s.make(meta, false, func(w *journal.SnapshotWriter) (mark, error) { return at, s.machine.engine.Snapshot(w, func() {}) })
	if err == nil {
		s.machine.moveTo(at)
	}
	return err
}

func (s *snapshots) make(meta raft.SnapshotMeta, own bool, write func(*journal.SnapshotWriter) (mark, error)) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	if base, _ := s.log.bounds(); meta.Index < base {
		return errors.New("this node has a later snapshot")
	}
	w, err := s.log.journal.BeginSnapshot()
	if err != nil {
		return err
	}
	defer w.Close()
	position, err := s.log.cut(meta.Index)
	if err != nil {
		return err
	}
	n := &note{Meta: meta}
	if n.Mark, err = write(w); err != nil {
		return err
	} else if w.Note, err = json.Marshal(n); err != nil {
		return err
	} else if err = w.Commit(position); err != nil {
		return err
	}
	s.log.rebase(meta.Index, own)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.latest = n
	return nil
}
