package command

import (
	"errors"
	"math"
	"math/big"
	"slices"
	"sync/atomic"
	"time"

	"github.com/laurel/laurel/internal/keyspace"
	"github.com/laurel/laurel/internal/number"
	"github.com/laurel/laurel/internal/resp"
)

// errWouldBlock is answered with a null, as a timeout is.
var errWouldBlock = errors.New("the command would block")

// A waiter is a blocked command. The session that fills one of its keys runs it
// again, in the same turn, so no third can come between.
type waiter struct {
	session *Session
	call    Call
	db      int
	keys    []dbKey
	wants   keyspace.Type
	timeout time.Duration

	// Those of a command that looks again for itself.
	since, until time.Time
	nothing      func(*resp.Writer)
	roused       bool

	out    resp.Writer
	muted  bool
	served atomic.Bool
}

func (w *waiter) timeOut() {
	switch {
	case w.nothing != nil:
		w.nothing(&w.out)
	case w.wants == keyspace.None:
		w.out.Int(0) // WAIT, which no replica answered
	default:
		w.out.NullArray()
	}
}

func (w *waiter) wake() {
	w.served.Store(true)
	w.session.Wake()
}

// No wait is longer, as a Duration holds under three.
const century = 100 * 365 * 24 * time.Hour

func parseTimeout(s *Session, arg []byte) (time.Duration, error) {
	seconds, ok := number.ParseFloat(arg)
	if !ok {
		var long *big.Float
		if long, ok = number.ParseLong(arg); ok {
			seconds, _ = long.Float64()
			seconds += float64(long.Sign()) * math.SmallestNonzeroFloat64 // a tiny wait is not an endless one
		}
	}
	// Decimal fractions are not exact, and 0.1 s must not round up to 101 ms.
	switch ms := math.Ceil(seconds*1000 - 1e-9); {
	case !ok:
		return 0, Error("ERR timeout is not a float or out of range")
	case ms < 0:
		return 0, Error("ERR timeout is negative")
	case ms >= float64(math.MaxInt64-s.Now):
		return 0, Error("ERR timeout is out of range")
	case seconds > 0:
		return time.Duration(min(max(ms, 1), float64(century.Milliseconds()))) * time.Millisecond, nil
	}
	return 0, nil
}

// block makes the running command wait until one of the keys holds that type.
func (s *Session) block(args, keys [][]byte, wants keyspace.Type, timeout time.Duration) error {
	if s.inPlace {
		return errWouldBlock
	}
	w := &waiter{session: s, call: Call{Args: args}, db: s.db, wants: wants, timeout: timeout}
	s.Plan(&w.call, nil)
	if w.out.RESP3 = s.Out.RESP3; len(keys) == 0 {
		w.call.Stripes = 1 // one lock, to guard it
	}
	for _, key := range keys {
		k := dbKey{s.db, string(key)}
		if in := s.store.interestIn(k); len(in.waiters) == 0 || in.waiters[len(in.waiters)-1] != w {
			in.waiters, w.keys = append(in.waiters, w), append(w.keys, k)
		}
	}
	s.store.count(w, 1)
	s.waiter = w
	return nil
}

func (st *Store) count(w *waiter, delta int32) {
	st.blocked.Add(int64(delta))
	st.mu.Lock()
	if st.waiters[w.session.id] = w; delta < 0 {
		delete(st.waiters, w.session.id)
	}
	st.mu.Unlock()
	for i := range w.call.Stripes.Each() {
		all := &st.interests[i]
		for j := range w.call.Stripes.Each() {
			if all.reaches[j] += delta; all.reaches[j] > 0 {
				all.reach |= 1 << j
			} else {
				all.reach &^= 1 << j
			}
		}
	}
}

func (st *Store) waiterOf(session int) *waiter {
	st.mu.Lock()
	defer st.mu.Unlock()
	return st.waiters[session]
}

func (st *Store) removeWaiter(w *waiter) {
	for _, k := range w.keys {
		in := st.interestIn(k)
		same := func(other *waiter) bool { return other == w }
		in.waiters, in.lookers = slices.DeleteFunc(in.waiters, same), slices.DeleteFunc(in.lookers, same)
		st.dropIfIdle(in)
	}
	st.count(w, -1)
}

func (s *Session) awaited(e *entry, t keyspace.Type) bool {
	in := s.store.interests[e.stripe].keys[dbKey{e.db, string(e.key)}]
	return in != nil && slices.ContainsFunc(in.waiters, func(w *waiter) bool { return w.wants == t })
}

// serveWaiters runs blocked commands for as long as the keys that changed can serve them.
func (s *Session) serveWaiters() {
	for done := 0; done < len(s.ready) && !s.Following(); { // serving may add to it
		k := s.ready[done]
		done++
		in := s.store.interests[k.stripe()].keys[k]
		for next := 0; in != nil && next < len(in.waiters); {
			e := s.findIn(k.db, []byte(k.key))
			if !e.exists() {
				break
			}
			if w := in.waiters[next]; w.wants == e.Type && !w.session.Mailbox.Closed() { // one that was killed must take nothing
				s.serve(w)
			} else {
				next++
			}
		}
	}
	s.ready = s.ready[:0]
}

func (s *Session) serve(w *waiter) {
	s.store.removeWaiter(w)
	db, out := s.db, s.Out
	s.db, s.Out, s.inPlace, s.serving = w.db, w.out, true, w.session
	start := time.Now()
	s.answer(w.call.command, w.call.Args)
	w.session.noteIfSlow(w.call.command, w.call.Args, time.Since(start))
	w.out = s.Out
	s.db, s.Out, s.inPlace, s.serving = db, out, false, nil
	w.wake()
}

// Waiting reports whether the session's last call blocked, and for how long it
// may wait; zero is for ever. Its arguments must stay valid until Unblock.
func (s *Session) Waiting() (timeout time.Duration, waiting bool) {
	if s.waiter == nil {
		return 0, false
	}
	return s.waiter.timeout, true
}

// Served reports whether a waiting session's command has been answered.
func (s *Session) Served() bool { return s.waiter.served.Load() }

// WaitingOn returns the stripes that Unblock needs.
func (s *Session) WaitingOn() keyspace.Stripes { return s.waiter.call.Stripes }

// Unblock ends a wait, and writes the command's reply, or else that of a timeout. Or
// it returns the command, which is to be run again after a pause.
func (s *Session) Unblock(timedOut bool) (again []Call, pause time.Duration) {
	w := s.waiter
	if !s.Served() {
		s.store.removeWaiter(w)
		w.timeOut()
		w.muted = w.muted || !timedOut
	}
	if !w.muted {
		s.Out.Buf = append(s.Out.Buf, w.out.Buf...)
	}
	s.waiter = nil
	s.show(w.call.command)
	if w.roused && timedOut && !w.muted {
		return s.resume(w)
	}
	return nil, 0
}
