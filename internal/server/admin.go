package server

import (
	"fmt"
	"os"
	"runtime"
	"runtime/metrics"
	"slices"
	"strings"
	"time"

	"github.com/laurel/laurel/internal/command"
	"github.com/laurel/laurel/internal/keyspace"
	"github.com/laurel/laurel/internal/page"
)

// A Saver takes snapshots.
type Saver interface {
	Save() error
	Request() bool // starts one in the background; false if one is under way
	Status() SaveStatus
}

// SaveStatus is what INFO shows of the data folder.
type SaveStatus struct {
	Saving, Failed          bool
	Last                    time.Time
	LogBytes, SnapshotBytes int64
	Syncs                   uint64
}

// Facts are what INFO shows that never changes.
type Facts struct {
	Version string
	Port    int
	Fsync   string
}

type admin struct {
	*Server
	Facts
	saver   Saver
	started time.Time
}

// Commands returns the commands that are about the server, for the table.
func (s *Server) Commands(facts Facts, saver Saver) []command.Command {
	a := &admin{s, facts, saver, time.Now()}
	return []command.Command{
		{Name: "info", Arity: -1, Flags: command.AllKeys, Run: a.info},
		{Name: "save", Arity: 1, Flags: command.NoMulti, Run: a.save},
		{Name: "bgsave", Arity: -1, Run: a.backgroundSave},
		{Name: "lastsave", Arity: 1, Run: a.lastSave},
	}
}

func (a *admin) save(s *command.Session, _ [][]byte) error {
	s.Later(func() {
		if err := a.saver.Save(); err != nil {
			s.Out.Error("ERR the snapshot failed, and the log still holds every write: " + err.Error())
		} else {
			s.Out.OK()
		}
	})
	return nil
}

func (a *admin) backgroundSave(s *command.Session, args [][]byte) error {
	if len(args) > 2 || len(args) == 2 && !command.Is(args[1], "schedule") {
		return command.ErrSyntax
	}
	if !a.saver.Request() {
		return command.Error("ERR Background save already in progress")
	}
	s.Out.Status("Background saving started")
	return nil
}

func (a *admin) lastSave(s *command.Session, _ [][]byte) error {
	s.Out.Int(int(a.saver.Status().Last.Unix()))
	return nil
}

func (a *admin) info(s *command.Session, args [][]byte) error {
	asked := func(name string) bool {
		return slices.ContainsFunc(args[1:], func(arg []byte) bool { return command.Is(arg, name) })
	}
	all := len(args) == 1 || asked("all") || asked("default") || asked("everything")
	var sections []string
	for _, section := range a.sections(s) {
		if all || asked(strings.ToLower(section.title)) {
			var text strings.Builder
			fmt.Fprintf(&text, "# %s\r\n", section.title)
			for field := range slices.Chunk(section.fields, 2) {
				fmt.Fprintf(&text, "%s:%v\r\n", field...)
			}
			sections = append(sections, text.String())
		}
	}
	s.Out.Text(strings.Join(sections, "\r\n"))
	return nil
}

type section struct {
	title  string
	fields []any // names and values, in turn
}

func (a *admin) sections(s *command.Session) []section {
	a.mu.Lock()
	clients, accepted, rejected := len(a.conns), a.accepted, a.rejected
	a.mu.Unlock()
	saves, uptime := a.saver.Status(), time.Since(a.started)
	heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(heap)
	used := page.InUse() + int64(heap[0].Value.Uint64())
	var databases []any
	for db := range keyspace.Databases {
		if keys, expiring := s.Size(db); keys > 0 {
			databases = append(databases, fmt.Sprint("db", db), fmt.Sprintf("keys=%d,expires=%d", keys, expiring))
		}
	}
	return []section{
		{"Server", []any{
			"redis_version", command.RedisVersion, "laurel_version", a.Version, "redis_mode", "standalone",
			"os", runtime.GOOS + " " + runtime.GOARCH, "process_id", os.Getpid(), "tcp_port", a.Port,
			"uptime_in_seconds", int(uptime.Seconds()), "uptime_in_days", int(uptime.Hours() / 24),
		}},
		{"Clients", []any{
			"connected_clients", clients, "maxclients", a.limits.Connections, "blocked_clients", a.engine.Store.Blocked(),
		}},
		{"Memory", []any{"used_memory", used, "used_memory_dataset", page.InUse()}},
		{"Persistence", []any{
			"loading", 0, "rdb_bgsave_in_progress", choose(saves.Saving, 1, 0), "rdb_last_save_time", saves.Last.Unix(),
			"rdb_last_bgsave_status", choose(saves.Failed, "err", "ok"), "aof_enabled", 1, "fsync", a.Fsync,
			"fsyncs", saves.Syncs, "log_bytes", saves.LogBytes, "snapshot_bytes", saves.SnapshotBytes,
		}},
		{"Stats", []any{"total_connections_received", accepted, "rejected_connections", rejected}},
		{"Replication", []any{"role", "master", "connected_slaves", 0}},
		{"Cluster", []any{"cluster_enabled", 0}},
		{"Keyspace", databases},
	}
}

func choose[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}
