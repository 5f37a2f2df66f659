package web

import (
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/laurel/laurel/internal/command"
)

const textType = "text/plain"

// Status describes the server.
type Status struct {
	Version   string `json:"version"`
	Uptime    int64  `json:"uptime_seconds"`
	Memory    int64  `json:"memory_bytes"`
	MaxMemory int64  `json:"max_memory_bytes" doc:"Past this, writes that grow are refused"`
	Commands  int64  `json:"commands" doc:"Run so far, for both ports"`
	Clients   int64  `json:"clients" doc:"Connections to the RESP port"`
	Streams   int64  `json:"streams" doc:"Open event streams"`
	Role      string `json:"role" enum:"reader,writer,admin" doc:"The caller's"`
	Nodes     []Node `json:"nodes" nullable:"false"`
}

var roleNames = map[command.Role]string{command.RoleReader: "reader", command.RoleWriter: "writer", command.RoleAdmin: "admin"}

// info returns the numbers that INFO shows. They are no data, so it waits for no disk and no majority.
func (s *session) info() (map[string]int64, error) {
	s.start(say("INFO"))
	r := command.Replies{Rest: s.Out.Buf}
	if err := r.Refusal(); err != nil {
		return nil, err
	}
	numbers := map[string]int64{}
	for line := range strings.FieldsSeq(string(r.Text())) {
		name, value, _ := strings.Cut(line, ":")
		if n, err := strconv.ParseInt(value, 10, 64); err == nil {
			numbers[name] = n
		}
	}
	return numbers, nil
}

func status(c *call, _ *struct{}) error {
	info, err := c.session().info()
	if err != nil {
		return err
	}
	return c.sendValue(http.StatusOK, Status{
		Version: c.server.config.Version, Uptime: info["uptime_in_seconds"], Memory: info["used_memory"], MaxMemory: info["maxmemory"],
		Commands: info["total_commands_processed"], Clients: info["connected_clients"], Streams: c.server.feeds.streams.Load(),
		Role: roleNames[c.role], Nodes: c.nodes(),
	})
}

func (c *call) nodes() []Node {
	config := &c.server.config
	if config.Cluster != nil {
		return config.Cluster.Nodes()
	}
	return []Node{{
		Address: peerOf(c.request).LocalAddr().String(), Role: roleLeader, Voter: true, Self: true,
		Version: config.Version, Position: config.Engine.Reached(), Lag: new(uint64),
	}}
}

func health(c *call, _ *struct{}) error {
	_, _ = io.WriteString(c, "ok\n")
	return nil
}

type readyInput struct {
	Role string `query:"role" enum:"leader" doc:"Also check that it takes writes"`
}

var errNotLeader = problem(http.StatusServiceUnavailable, "this node is not the leader")

// ready fails while the server is stopping, refuses reads, or is held up by a script. A server on its own always leads.
func ready(c *call, in *readyInput) error {
	if c.server.stopping.Err() != nil {
		return errStopping
	} else if !c.server.fit() {
		return errUnfit
	} else if in.Role == roleLeader && !c.server.leads() {
		return errNotLeader
	} else if _, err := c.do(say("PING")); err != nil {
		return err
	}
	return health(c, nil)
}
