package cluster

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/zeebo/xxh3"

	"github.com/laurel/laurel/internal/command"
)

// This file describes the cluster as Redis and its Sentinel would: the leader is the master, and every node a sentinel.
const masterName = "laurel"

const errNoMaster = command.Error("ERR No such master with that name; Laurel's is " + masterName)

func (c *commands) sentinelCommands() []command.Command {
	all := []command.Command{
		{Name: "sentinel|get-master-addr-by-name", Arity: 3, Run: c.masterAddress},
		{Name: "sentinel|master", Arity: 3, Run: c.master},
		{Name: "sentinel|masters", Arity: 2, Run: c.masters},
		{Name: "sentinel|replicas", Arity: 3, Run: c.slaves},
		{Name: "sentinel|slaves", Arity: 3, Run: c.slaves},
		{Name: "sentinel|sentinels", Arity: 3, Run: c.sentinels},
	}
	for i := range all {
		all[i].Role, all[i].Flags, all[i].Run = command.RoleReader, command.NoScript|command.WhileBusy, c.steer(all[i].Run)
	}
	return all
}

func (c *commands) masterAddress(s *command.Session, args [][]byte) error {
	if leader, ok := c.node.Leader(); ok && string(args[2]) == masterName {
		s.Out.Strings(hostAndPort(leader.RESP))
	} else {
		s.Out.NullArray()
	}
	return nil
}

func describe(s *command.Session, m Member, name, flags string, more ...any) {
	at := hostAndPort(m.RESP)
	fields := append([]any{"name", name, "ip", at[0], "port", at[1], "runid", fmt.Sprintf("%040x", xxh3.HashString(m.Name)), "flags", flags}, more...)
	s.Out.Map(len(fields) / 2)
	for _, field := range fields {
		s.Out.String(fmt.Sprint(field))
	}
}

func (c *commands) describeMaster(s *command.Session, leader Member, up bool) {
	flags, members := "master", c.node.Members()
	if !up {
		flags = "s_down,o_down,master,disconnected"
	}
	voters := len(slices.DeleteFunc(slices.Clone(members), func(m Member) bool { return !m.Voter }))
	describe(s, leader, masterName, flags, "role-reported", "master", "config-epoch", leader.Term,
		"num-slaves", len(members)-1, "num-other-sentinels", len(members)-1, "quorum", voters/2+1)
}

func (c *commands) master(s *command.Session, args [][]byte) error {
	leader, up := c.node.Leader()
	if string(args[2]) != masterName {
		return errNoMaster
	} else if leader.RESP == "" {
		return command.Error("MASTERDOWN " + noLeader)
	}
	c.describeMaster(s, leader, up)
	return nil
}

func (c *commands) masters(s *command.Session, _ [][]byte) error {
	leader, up := c.node.Leader()
	if s.Out.Array(count(leader.RESP != "")); leader.RESP != "" {
		c.describeMaster(s, leader, up)
	}
	return nil
}

// known returns the nodes whose addresses are known, but for some.
func (c *commands) known(except func(Member) bool) []Member {
	return slices.DeleteFunc(c.node.Members(), func(m Member) bool { return m.RESP == "" || except(m) })
}

func leads(m Member) bool { return m.Role == Leader }

func (c *commands) slaves(s *command.Session, args [][]byte) error {
	if string(args[2]) != masterName {
		return errNoMaster
	}
	leader, _ := c.node.Leader()
	followers, at := c.known(leads), hostAndPort(leader.RESP)
	s.Out.Array(len(followers))
	for _, m := range followers {
		flags, link := "slave", "ok"
		if m.Problem != "" {
			flags, link = "s_down,slave,disconnected", "err"
		}
		describe(s, m, m.RESP, flags, "role-reported", "slave", "master-link-status", link, "master-host", at[0], "master-port", portOf(leader),
			"slave-priority", 100*count(m.Voter), "slave-repl-offset", m.Position)
	}
	return nil
}

func (c *commands) sentinels(s *command.Session, args [][]byte) error {
	if string(args[2]) != masterName {
		return errNoMaster
	}
	others := c.known(func(m Member) bool { return m.Self })
	s.Out.Array(len(others))
	for _, m := range others {
		flags := "sentinel"
		if m.Role == Unreachable {
			flags = "s_down,sentinel,disconnected"
		}
		describe(s, m, m.Name, flags)
	}
	return nil
}

func portOf(m Member) int {
	n, _ := strconv.Atoi(hostAndPort(m.RESP)[1]) // 0 if there is none
	return n
}

// connected returns the leader's followers.
func (c *commands) connected() []Member {
	if c.node == nil {
		return nil
	}
	return c.known(func(m Member) bool { return m.Self || m.Role == Unreachable })
}

func (c *commands) role(s *command.Session, _ [][]byte) error {
	if !s.Following() {
		followers := c.connected()
		s.Out.Array(3)
		s.Out.String("master")
		s.Out.Int(c.offset())
		s.Out.Array(len(followers))
		for _, m := range followers {
			s.Out.Strings(append(hostAndPort(m.RESP), strconv.FormatUint(m.Position, 10)))
		}
		return nil
	}
	leader, up := c.node.Leader()
	state := "connect"
	if up && s.Unsound() {
		state = "sync"
	} else if up {
		state = "connected"
	}
	s.Out.Array(5)
	s.Out.String("slave")
	s.Out.String(hostAndPort(leader.RESP)[0])
	s.Out.Int(portOf(leader))
	s.Out.String(state)
	s.Out.Int(c.offset())
	return nil
}

func (c *commands) offset() int {
	if c.node == nil {
		return 0
	}
	return int(c.node.Durable())
}

func (c *commands) info() []any {
	if c.node == nil {
		return []any{"role", "master", "connected_slaves", 0}
	}
	self, own := c.node.report(), c.offset()
	fields := []any{"role", "master", "connected_slaves", len(c.connected())}
	for i, m := range c.connected() {
		fields = append(fields, fmt.Sprint("slave", i), fmt.Sprintf("ip=%s,port=%d,state=online,offset=%d", hostAndPort(m.RESP)[0], portOf(m), m.Position))
	}
	if leader, up := c.node.Leader(); self.Role != Leader {
		fields = []any{
			"role", "slave", "master_host", hostAndPort(leader.RESP)[0], "master_port", portOf(leader),
			"master_link_status", map[bool]string{true: "up", false: "down"}[up && self.Problem == ""],
			"slave_repl_offset", own, "slave_read_only", 1, "connected_slaves", 0,
		}
	}
	return append(fields, "master_repl_offset", own, "node", self.Name, "term", self.Term, "voter", count(self.Voter))
}
