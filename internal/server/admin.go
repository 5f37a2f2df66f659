package server

import (
	"crypto/rand"
	"fmt"
	"slices"
	"time"

	"github.com/laurel/laurel/internal/command"
)

// A Saver takes snapshots.
type Saver interface {
	Save() error
	Request() bool // starts one in the background; false if one is under way
	Status() SaveStatus
}

// SaveStatus is what INFO shows of the data folder.
type SaveStatus struct {
	Saving, Failed                        bool
	Last                                  time.Time
	LogBytes, SnapshotBytes, HistoryBytes int64
	Syncs                                 uint64
}

// Facts are what the server's commands need of the process.
type Facts struct {
	Version     string
	Port        int
	Fsync       string
	Replication func() []any // INFO's names and values, in turn
	Stop        func()       // starts a clean stop, and does not wait for it
	Backups     Backups
}

type admin struct {
	*Server
	Facts
	saver   Saver
	started time.Time
	runID   string // 40 hex digits, as in Redis, which tell this run from any other
	sending sentBackups
}

// AddCommands adds the commands and settings that are about the server.
func (s *Server) AddCommands(facts Facts, saver Saver) {
	a, store := &admin{Server: s, Facts: facts, saver: saver, started: time.Now(), runID: fmt.Sprintf("%x", rand.Text()[:20])}, s.engine.Store
	for name, value := range map[string]any{
		"appendonly": "yes", "appendfsync": facts.Fsync, "save": "", "port": facts.Port, "maxclients": s.limits.Connections, "timeout": 0,
	} {
		store.Settings.Fix(name, fmt.Sprint(value))
	}
	store.Table.Add("Server", []command.Command{
		{Name: "info", Arity: -1, Role: command.RoleReader, Flags: command.AllKeys | command.WhileUnsound, Run: a.info},
		{Name: "save", Arity: 1, Flags: command.Admin | command.NoMulti, Run: a.save},
		{Name: "bgsave", Arity: -1, Flags: command.Admin, Run: a.backgroundSave("Background saving started")},
		{Name: "bgrewriteaof", Arity: 1, Flags: command.Admin, Run: a.backgroundSave("Background append only file rewriting started")},
		{Name: "lb.backup", Arity: 1, Flags: command.Admin | command.NoMulti | command.AllKeys, Run: a.backup},
		{Name: "shutdown", Arity: -1, Flags: command.Admin | command.NoMulti | command.WhileBusy, Run: a.shutDown},
		{Name: "lastsave", Arity: 1, Role: command.RoleReader, Run: a.lastSave},
	}...)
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

func (a *admin) backgroundSave(started string) command.Handler {
	return func(s *command.Session, args [][]byte) error {
		if len(args) > 2 || len(args) == 2 && !command.Is(args[1], "schedule") {
			return command.ErrSyntax
		}
		if !a.saver.Request() {
			return command.Error("ERR Background save already in progress")
		}
		s.Out.Status(started)
		return nil
	}
}

// shutDown takes Redis's options, but every answered write is kept whichever is given.
func (a *admin) shutDown(s *command.Session, args [][]byte) error {
	for _, arg := range args[1:] {
		if command.Is(arg, "abort") {
			return command.Error("ERR No shutdown in progress.")
		} else if !slices.ContainsFunc([]string{"nosave", "save", "now", "force"}, func(word string) bool { return command.Is(arg, word) }) {
			return command.ErrSyntax
		}
	}
	s.Closing = true
	a.Stop()
	return nil
}

func (a *admin) lastSave(s *command.Session, _ [][]byte) error {
	s.Out.Int(int(a.saver.Status().Last.Unix()))
	return nil
}
