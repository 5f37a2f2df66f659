package command

import (
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/laurel/laurel/internal/hub"
	"github.com/laurel/laurel/internal/keyspace"
)

// A Store is what all sessions share. Each stripe's lock guards its part of the
// keys and of the interests in them. The rest guard themselves.
type Store struct {
	Table    *Table
	Keys     keyspace.Keyspace
	Hub      hub.Hub
	Settings Settings
	Scripts  Scripts
	Memory   Memory
	Clock    Clock
	Access   Access

	Erasures atomic.Int64 // so far; the data folder has the members' bytes until the next snapshot

	// TryLock is the engine's. It locks a stripe for the calling session's turn, unless that would wait.
	TryLock func(stripe int) bool

	// Replicas is a cluster's, for WAIT. Under no lock, it waits until so many other nodes have the session's writes, and counts them.
	Replicas func(s *Session, wanted int, timeout time.Duration) int

	interests [keyspace.StripeCount]interests
	slowLog   slowLog
	scratch   sync.Mutex // see borrow

	mu       sync.Mutex
	sessions map[int]*Session
	waiters  map[int]*waiter // by session
	lastID   int

	blocked atomic.Int64
	exports atomic.Int64
	tallies [tallyCount]tally
}

// NewStore returns an empty store with this package's commands, and no limit on memory.
func NewStore(logger *slog.Logger) *Store {
	st := &Store{Table: newTable(), sessions: map[int]*Session{}, waiters: map[int]*waiter{}}
	st.Settings.init()
	st.Memory.Sample(0)
	st.Scripts.init(&st.Settings, logger)
	return st
}
