package command

import (
	"slices"
	"time"

	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/keyspace"
	"github.com/laurel/laurel/internal/resp"
)

// errAgain ends the turn, and has the command run from its start in another. It
// is never needed where work is done in place, which has every lock and any time.
var errAgain = board.ErrUnready

// Again reports whether the turn ended at a call that has to be run again.
func (s *Session) Again() bool { return s.again }

// Wanted returns the stripes that such a call has found that it needs.
func (s *Session) Wanted() keyspace.Stripes { return s.wanted }

// Held returns the stripes that the turn has locked, to which a call may have added.
func (s *Session) Held() keyspace.Stripes { return s.held }

// roams reports whether a call of a command that Roams may really do so.
func roams(args [][]byte) bool {
	return slices.ContainsFunc(args[2:], func(arg []byte) bool { return Is(arg, "set") || Is(arg, "withprofile") })
}

// reach makes a key that the command did not name safe to read. Even after an
// error it should be given the other keys, so that the next turn has them all.
func (s *Session) reach(key []byte) error {
	stripe := keyspace.StripeOf(key)
	s.wanted |= 1 << stripe
	if s.held&(1<<stripe) == 0 && !s.store.TryLock(stripe) {
		return errAgain
	}
	s.held |= 1 << stripe
	if keyspace.AnyPromised() && !s.inPlace {
		s.store.Keys[stripe].Settle()
		if v := s.shard(stripe).Peek(key); v.Promised() {
			promise := v.Promise()
			s.Later(func() { promise.Wait() })
			return errAgain
		}
	}
	s.rememberKey(key)
	return nil
}

// A wait is how long a command may look for a change.
type wait struct {
	blocks  bool
	timeout time.Duration // zero is for ever
}

func parseWait(arg []byte) (wait, error) {
	ms, err := parseAtLeast(arg, 0, "ERR BLOCK takes a whole number of milliseconds, where 0 waits for ever")
	return wait{true, min(time.Duration(ms), century/time.Millisecond) * time.Millisecond}, err
}

// await has a read, which found nothing new, run again when its key changes. Unlike a blocked pop
// it is only roused by the writer, and looks for itself, so watchers cost a write next to nothing.
func (s *Session) await(args [][]byte, how wait, nothing func(*resp.Writer)) {
	now := time.Now()
	until := now.Add(how.timeout)
	if s.resumed != nil && how.timeout > 0 {
		until = s.resumed.until
		how.timeout = until.Sub(now)
		how.blocks = how.timeout > 0
	}
	if !how.blocks || s.inPlace {
		nothing(&s.Out)
		return
	}
	k := dbKey{s.db, string(args[1])}
	w := &waiter{session: s, call: Call{Args: args}, keys: []dbKey{k}, timeout: how.timeout, since: now, until: until, nothing: nothing}
	s.Plan(&w.call, nil)
	in := s.store.interestIn(k)
	in.lookers, w.out.RESP3, s.waiter = append(in.lookers, w), s.Out.RESP3, w
	s.store.count(w, 1)
}

func (st *Store) rouse(in *interest) {
	for _, w := range in.lookers {
		st.count(w, -1)
		w.roused = true
		w.wake()
	}
	in.lookers = nil
	st.dropIfIdle(in)
}

// A busy board changes far more often than its top does. So a watcher looks at most once
// in this time, and less often in a crowd, which together may look 20,000 times a second.
const (
	minLookInterval  = 2 * time.Millisecond
	lookIntervalEach = 50 * time.Microsecond
)

// crowd returns how many watchers there may be. Those who pause are not blocked, so it counts clients.
func (st *Store) crowd() int {
	st.mu.Lock()
	defer st.mu.Unlock()
	return len(st.sessions)
}

func (s *Session) resume(w *waiter) (again []Call, pause time.Duration) {
	s.resumed = w
	interval := max(minLookInterval, time.Duration(s.store.crowd())*lookIntervalEach)
	if pause = interval - time.Since(w.since); w.timeout > 0 {
		pause = min(pause, time.Until(w.until))
	}
	return []Call{w.call}, pause
}
