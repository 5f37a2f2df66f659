package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"time"

	"github.com/laurel/laurel/internal/command"
	"github.com/laurel/laurel/internal/engine"
)

const (
	defaultAfterTimeout = 5 * time.Second
	maxAfterTimeout     = time.Minute

	errAlone = command.Error("ERR this server is not in a cluster; start it with --node and --peers or --join")
)

type commands struct {
	ctx    context.Context // ends when the server begins to stop
	engine *engine.Engine
	node   *Node
}

// AddCommands adds the commands about the cluster, and returns INFO's fields about it. A server on its own has no node.
func AddCommands(ctx context.Context, e *engine.Engine, n *Node) (info func() []any) {
	c := &commands{ctx, e, n}
	const waits = command.NoScript | command.NoMulti
	e.Store.Table.Add("Cluster", []command.Command{
		{Name: "lb.position", Arity: 1, Role: command.RoleReader, Flags: waits, Run: c.position},
		{Name: "lb.after", Arity: -2, Role: command.RoleReader, Flags: waits, Run: c.after},
		{Name: "role", Arity: 1, Role: command.RoleReader, Flags: command.NoScript | command.AllKeys | command.WhileUnsound, Run: c.role},
		{Name: "lb.cluster|status", Arity: 2, Flags: waits | command.WhileBusy, Run: c.steer(c.status)},
		{Name: "lb.cluster|transfer", Arity: 3, Flags: waits, Run: c.steer(c.about(transferPath))},
		{Name: "lb.cluster|remove", Arity: 3, Flags: waits, Run: c.steer(c.about(removePath))},
		{Name: "lb.cluster|check", Arity: 2, Flags: waits, Run: c.steer(c.check)},
	}...)
	e.Store.Table.Add("Cluster", c.sentinelCommands()...)
	if n != nil {
		e.Store.Replicas = c.replicas
	}
	return c.info
}

// steer makes a handler of a command about the cluster, whose connection outlasts a change of leader.
func (c *commands) steer(run command.Handler) command.Handler {
	return func(s *command.Session, args [][]byte) error {
		if c.node == nil {
			return errAlone
		}
		s.Steer()
		return run(s, args)
	}
}

// position first waits for the session's own writes, so that the token covers them.
func (c *commands) position(s *command.Session, _ [][]byte) error {
	s.Later(func() {
		s.Closing = c.engine.Wait(s.Position) != nil
		token := strconv.FormatUint(c.engine.Reached(), 10)
		// A node that has restarted or reloaded is behind what it showed before, until it serves reads again.
		if n := c.node; n != nil && n.machine.office.Load() == nil {
			if refusal := n.standing().Reads; refusal != "" {
				s.Out.Error(string(refusal))
				return
			}
		}
		s.Out.String(token)
	})
	return nil
}

func (c *commands) after(s *command.Session, args [][]byte) error {
	token, err := strconv.ParseUint(string(args[1]), 10, 64)
	timeout := defaultAfterTimeout
	switch {
	case err != nil:
		return command.Error("ERR that is not a position; get one from LB.POSITION, or from the Laurel-Position header")
	case len(args) > 3:
		return command.ErrSyntax
	case len(args) == 3:
		ms, err := strconv.ParseUint(string(args[2]), 10, 32)
		if timeout = time.Duration(ms) * time.Millisecond; err != nil || timeout > maxAfterTimeout {
			return command.Error("ERR the wait must be a whole number of milliseconds, up to 60000")
		}
	}
	if c.engine.Reached() >= token {
		s.Out.OK()
		return nil
	}
	s.Later(func() {
		if c.until(timeout, func() bool { return c.engine.Reached() >= token }) {
			s.Out.OK()
		} else {
			s.Out.Error(fmt.Sprintf("BEHIND this node has reached position %d, and not yet %d; try again, or ask the leader", c.engine.Reached(), token))
		}
	})
	return nil
}

// until looks ever less often, so that waiting costs a write nothing, and a crowd that waits long costs little.
func (c *commands) until(timeout time.Duration, done func() bool) bool {
	for began := time.Now(); !done(); {
		if waited := time.Since(began); waited >= timeout || !sleep(c.ctx, min(time.Millisecond+waited/8, timeout-waited)) {
			return false
		}
	}
	return true
}

// replicas is WAIT. A write is in a majority's logs when it is answered, and other nodes count once they have applied it.
func (c *commands) replicas(s *command.Session, wanted int, timeout time.Duration) (got int) {
	s.Closing = c.engine.Wait(s.Position) != nil
	if timeout == 0 || timeout > maxAfterTimeout {
		timeout = maxAfterTimeout
	}
	position := c.engine.Reached()
	c.until(timeout, func() bool {
		var voters, applied int
		for _, m := range c.node.Members() {
			voters, applied = voters+count(m.Voter), applied+count(!m.Self && m.Position >= position)
		}
		got = max(voters/2, applied)
		return got >= wanted
	})
	return got
}

func (c *commands) status(s *command.Session, _ [][]byte) error {
	writeJSON(s, c.node.Members(), nil)
	return nil
}

func (c *commands) check(s *command.Session, _ [][]byte) error {
	s.Later(func() {
		found, err := askLeader[Check](c.ctx, c.node, checkPath, struct{}{})
		writeJSON(s, found, err)
	})
	return nil
}

func writeJSON(s *command.Session, v any, err error) {
	if text, _ := json.Marshal(v); err == nil { // of plain fields
		s.Out.Bulk(text)
	} else {
		s.Out.Error("ERR " + err.Error())
	}
}

// about has the leader do something about the node that is named.
func (c *commands) about(path string) command.Handler {
	return func(s *command.Session, args [][]byte) error {
		name := string(args[2])
		s.Later(func() {
			if _, err := askLeader[struct{}](c.ctx, c.node, path, name); err != nil {
				s.Out.Error("ERR " + err.Error())
			} else {
				s.Out.OK()
			}
		})
		return nil
	}
}
