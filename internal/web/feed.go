package web

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

const (
	minEventGap = 100 * time.Millisecond

	// With many lists each is looked at less often, so that together they look 10,000 times a second at most.
	lookGapEach = 100 * time.Microsecond
)

// A subject is a list that streams may follow.
type subject struct {
	db    int
	watch words // LB.WATCH or its public form, with the version left out
	at    int   // where the version goes
	with  extras

	board, window string
	public        bool // it is followed with no password
}

func (s *subject) command(version string) words {
	return slices.Insert(slices.Clone(s.watch), s.at, []byte(version))
}

// A frame is a list at one moment, and the periods that have closed by then. It never changes.
type frame struct {
	version string
	period  string
	top     []byte    // the event
	taken   time.Time // no later than the list was read
	closed  []byte    // an event for each, since the feed began
	beats   int       // how many keep-alives have been due
	last    bool      // the feed has ended

	stale chan struct{} // is closed when the feed has another
}

// read takes a list as it is now.
func (s *subject) read(do func(words) (*reply, error)) (f frame, err error) {
	f.taken = time.Now()
	r, err := do(s.command("0"))
	if err != nil {
		return f, err
	}
	data := r.appendScope(nil)
	_, f.period, _ = strings.Cut(string(data), `"period":`)
	r.Count()
	f.version = string(r.Text())
	f.top = fmt.Appendf(nil, "event: top\nid: %s\ndata: %s\n\n", f.version, r.appendRows(data, &s.with))
	return f, nil
}

// A feed watches one list for all the streams that follow it. They take its
// latest frame when they are ready for one, so none can hold up another.
type feed struct {
	subject
	server  *Server
	key     string
	streams int // is guarded by the lock of the feeds

	ctx   context.Context // ends with the feed
	end   context.CancelFunc
	ready chan struct{} // is closed once no period can close unseen
	again chan struct{} // asks for a new frame
	anew  chan struct{} // says that the board has been replaced by one with earlier periods

	mu     sync.Mutex // is held to make a frame
	latest atomic.Pointer[frame]
}

// feeds are the lists that are being followed.
type feeds struct {
	sync.Mutex
	byList  map[string]*feed
	public  int // how many of them are followed with no password
	lists   atomic.Int64
	streams atomic.Int64
	running sync.WaitGroup
}

// follow returns a list's feed, which the caller must leave.
func (s *Server) follow(list *subject) (*feed, error) {
	key := fmt.Sprintf("%d %q", list.db, list.watch)
	s.feeds.Lock()
	defer s.feeds.Unlock()
	f := s.feeds.byList[key]
	if f == nil || f.ctx.Err() != nil {
		if len(s.feeds.byList) >= s.config.Limits.Lists {
			return nil, problem(http.StatusServiceUnavailable, "streams follow the %d different lists that they may; let more of them share a view", s.config.Limits.Lists)
		}
		if list.public && s.feeds.public >= s.config.Limits.Lists/2 { // the rest are kept for those with a password
			return nil, problem(http.StatusServiceUnavailable, "streams with no password follow the %d different lists that they may", s.feeds.public)
		} else if list.public {
			s.feeds.public++
		}
		f = &feed{subject: *list, server: s, key: key, ready: make(chan struct{}), again: make(chan struct{}, 1), anew: make(chan struct{}, 1)}
		f.ctx, f.end = context.WithCancel(s.stopping)
		f.latest.Store(&frame{stale: make(chan struct{})})
		s.feeds.byList[key] = f
		s.feeds.lists.Store(int64(len(s.feeds.byList)))
		s.feeds.running.Go(func() { f.run(f.watchTop) })
		s.feeds.running.Go(func() { f.run(f.watchPeriods) })
	}
	f.streams++
	s.feeds.streams.Add(1)
	return f, nil
}

func (f *feed) leave() {
	all := &f.server.feeds
	all.Lock()
	defer all.Unlock()
	all.streams.Add(-1)
	if f.streams--; f.streams == 0 {
		if f.public {
			all.public--
		}
		if f.end(); all.byList[f.key] == f {
			delete(all.byList, f.key)
			all.lists.Store(int64(len(all.byList)))
		}
	}
}

func (all *feeds) endAll() {
	all.Lock()
	defer all.Unlock()
	for _, f := range all.byList {
		f.end()
	}
}

// run ends the feed when a watcher does. Its streams end too, and hear the cause when they come back.
func (f *feed) run(watch func(*session)) {
	if s := f.server.newSession(); s.use(f.db) == nil {
		watch(s)
	}
	f.end()
	f.publish(func(next *frame) { next.last = true })
}

func (f *feed) publish(change func(*frame)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	old := f.latest.Load()
	next := *old
	change(&next)
	next.stale = make(chan struct{})
	f.latest.Store(&next)
	close(old.stale)
}

func (f *feed) watchTop(s *session) {
	keepAlive := f.server.config.Limits.KeepAlive
	for beat := time.Now(); f.ctx.Err() == nil; {
		now, err := f.read(s.do)
		if err != nil {
			return
		}
		if was := f.latest.Load().period; cmp.Or(len(now.period)-len(was), strings.Compare(now.period, was)) < 0 {
			nudge(f.anew)
		}
		f.publish(func(next *frame) {
			if next.version, next.period, next.top, next.taken = now.version, now.period, now.top, now.taken; time.Since(beat) >= keepAlive {
				next.beats, beat = next.beats+1, time.Now()
			}
		})
		f.rest(time.Now())
		wait := max(keepAlive-time.Since(beat), 0).Milliseconds() + 1
		if _, err := f.await(s, f.command(now.version).and("BLOCK", fmt.Sprint(wait)), f.again); err != nil {
			return
		}
	}
}

func (f *feed) watchPeriods(s *session) {
	last, err := f.lastClosed(s)
	close(f.ready)
	for f.ctx.Err() == nil && !isUnavailable(err) { // a period could close unseen meanwhile
		if err != nil { // it is no board now, or another: a sorted set has no periods
			sleep(f.ctx, time.Second)
			last, err = f.lastClosed(s)
			continue
		}
		var r *reply
		if r, err = f.await(s, f.periods().given("AFTER", last).and("BLOCK", "0"), f.anew); r == nil || err != nil {
			last = ""
			continue
		}
		var events []byte
		for _, period := range r.periods() {
			events, last = fmt.Appendf(events, "event: closed\ndata: %s\n\n", appendValue(nil, period)), period.ID
		}
		// A board that is no longer public must tell nothing more.
		if _, err := s.do(f.command("0")); isPrivate(err) {
			return
		}
		f.publish(func(next *frame) { next.closed = append(next.closed, events...) })
	}
}

func (f *feed) periods() words { return say("LB.PERIODS", f.board).given("WINDOW", f.window) }

// lastClosed returns the id of the newest closed period. A window that never closes goes by the board's periods.
func (f *feed) lastClosed(s *session) (id string, err error) {
	r, err := s.do(f.periods())
	if err != nil && f.window != "" && problemOf(err).Code == "ERR" {
		f.window = ""
		r, err = s.do(f.periods())
	}
	if err == nil {
		for _, period := range r.periods() {
			id = period.ID
		}
	}
	return id, err
}

// await runs a command that may block. It gives no reply if it is interrupted.
func (f *feed) await(s *session, w words, interrupt <-chan struct{}) (*reply, error) {
	s.start(w)
	for timeout, waiting := s.Waiting(); waiting; timeout, waiting = s.Waiting() {
		looked := time.Now()
		if !f.wait(s, timeout, interrupt) {
			s.engine.Unblock(s.Session, false)
			return nil, nil
		}
		f.rest(looked) // a busy board changes far more often than its top
		s.engine.Unblock(s.Session, true)
	}
	r, err := s.replies()
	if err != nil {
		return nil, err
	}
	return r, r.Refusal()
}

// wait reports whether a blocked command was roused or timed out, and not interrupted.
func (f *feed) wait(s *session, timeout time.Duration, interrupt <-chan struct{}) bool {
	var timedOut <-chan time.Time
	if timeout > 0 {
		timedOut = time.After(timeout)
	}
	for !s.Served() {
		select {
		case <-s.woken:
		case <-timedOut:
			return true
		case <-interrupt:
			return false
		case <-f.ctx.Done():
			return false
		}
	}
	return true
}

// rest waits until it is time for the next look.
func (f *feed) rest(looked time.Time) {
	sleep(f.ctx, max(minEventGap, time.Duration(f.server.feeds.lists.Load())*lookGapEach)-time.Since(looked))
}

func sleep(ctx context.Context, d time.Duration) {
	if d > 0 {
		select {
		case <-time.After(d):
		case <-ctx.Done():
		}
	}
}
