package server

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/laurel/laurel/internal/command"
	"github.com/laurel/laurel/internal/hub"
	"github.com/laurel/laurel/internal/keyspace"
	"github.com/laurel/laurel/internal/page"
)

func (a *admin) info(s *command.Session, args [][]byte) error {
	asked := func(name string) bool {
		return slices.ContainsFunc(args[1:], func(arg []byte) bool { return command.Is(arg, name) })
	}
	all, usual := asked("all") || asked("everything"), len(args) == 1 || asked("default")
	var sections []string
	for _, section := range a.sections(s) {
		if all || usual && section.title != "Commandstats" || asked(strings.ToLower(section.title)) {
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
	store := a.engine.Store
	stats := store.Stats()
	var commands, databases []any
	for _, c := range stats.Commands {
		micros := c.Time.Microseconds()
		commands = append(commands, "cmdstat_"+c.Name, fmt.Sprintf("calls=%d,usec=%d,usec_per_call=%.2f", c.Calls, micros, float64(micros)/float64(c.Calls)))
	}
	for db := range keyspace.Databases {
		if keys, expiring := s.Size(db); keys > 0 {
			databases = append(databases, fmt.Sprint("db", db), fmt.Sprintf("keys=%d,expires=%d", keys, expiring))
		}
	}
	return []section{
		{"Server", []any{
			"redis_version", command.RedisVersion, "laurel_version", a.Version, "redis_mode", "standalone",
			"os", runtime.GOOS + " " + runtime.GOARCH, "process_id", os.Getpid(), "run_id", a.runID, "tcp_port", a.Port,
			"uptime_in_seconds", int(uptime.Seconds()), "uptime_in_days", int(uptime.Hours() / 24),
		}},
		{"Clients", []any{
			"connected_clients", clients, "maxclients", a.limits.Connections, "blocked_clients", stats.Blocked,
			"tracking_clients", store.Hub.Trackers(),
		}},
		{"Memory", []any{
			"used_memory", store.Memory.Used(), "used_memory_human", fmt.Sprintf("%.2fM", float64(store.Memory.Used())/(1<<20)),
			"used_memory_dataset", page.InUse(), "maxmemory", store.Settings.MaxMemory.Load(), "maxmemory_policy", "noeviction",
		}},
		{"Persistence", []any{
			"loading", 0, "rdb_bgsave_in_progress", choose(saves.Saving, 1, 0), "rdb_last_save_time", saves.Last.Unix(),
			"rdb_last_bgsave_status", choose(saves.Failed, "err", "ok"), "aof_enabled", 1, "fsync", a.Fsync,
			"fsyncs", saves.Syncs, "log_bytes", saves.LogBytes, "snapshot_bytes", saves.SnapshotBytes,
			"history_bytes", saves.HistoryBytes,
		}},
		{"Backups", a.backupFields()},
		{"Stats", []any{
			"total_connections_received", accepted, "total_commands_processed", stats.Calls, "rejected_connections", rejected,
			"total_net_input_bytes", a.received.Load(), "total_net_output_bytes", a.sent.Load(), "keyspace_hits", stats.Hits, "keyspace_misses", stats.Misses,
			"expired_keys", stats.Expired, "evicted_keys", 0, "pubsub_channels", store.Hub.Count(hub.Channel),
			"pubsub_patterns", store.Hub.Count(hub.Pattern), "pubsubshard_channels", store.Hub.Count(hub.ShardChannel),
		}},
		{"Replication", a.Replication()},
		{"Commandstats", commands},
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
