package hub

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// Past this, keys are invalidated early, so that the table of who has read what stays bounded.
const (
	maxTrackedBytes = 128 << 20
	trackedOverhead = 100 // for each key, or each further reader of it
)

// A Tracker is a client that caches keys, and must hear when they change.
type Tracker struct {
	Own      *Mailbox
	Redirect *Mailbox // if set, gets the invalidations instead
	NoLoop   bool     // not of its own changes
	Prefixes []string // if set, of every key that has one, and not of those that it has read
}

type tracking struct {
	mu       sync.Mutex
	trackers map[*Mailbox]Tracker
	wide     []*Mailbox            // those with prefixes
	readers  map[string][]*Mailbox // whether or not they still track
	bytes    int
	count    atomic.Int64
}

// Trackers returns how many clients are tracking. It takes no lock.
func (t *tracking) Trackers() int { return int(t.count.Load()) }

// Track starts tracking for a client, or changes how.
func (t *tracking) Track(tracker Tracker) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.trackers == nil {
		t.trackers, t.readers = map[*Mailbox]Tracker{}, map[string][]*Mailbox{}
	}
	if len(tracker.Prefixes) > 0 && !slices.Contains(t.wide, tracker.Own) {
		t.wide = append(t.wide, tracker.Own)
	}
	t.trackers[tracker.Own] = tracker
	t.count.Store(int64(len(t.trackers)))
}

// Untrack ends tracking for a client.
func (t *tracking) Untrack(own *Mailbox) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.wide = slices.DeleteFunc(t.wide, func(m *Mailbox) bool { return m == own })
	if delete(t.trackers, own); len(t.trackers) == 0 {
		t.trackers, t.readers, t.bytes = nil, nil, 0
	}
	t.count.Store(int64(len(t.trackers)))
}

// Remember notes that a tracking client has read a key. The caller still holds the key's lock.
func (t *tracking) Remember(out *Outbox, own *Mailbox, key []byte) {
	t.mu.Lock()
	defer t.mu.Unlock()
	readers := t.readers[string(key)]
	if slices.Contains(readers, own) {
		return
	}
	before := len(readers)
	readers = append(slices.DeleteFunc(readers, (*Mailbox).Closed), own)
	t.readers[string(key)] = readers
	t.bytes += (len(readers) - before) * (trackedOverhead + len(key))
	for other := range t.readers {
		if t.bytes <= maxTrackedBytes {
			break
		}
		t.forget(out, []byte(other), nil)
	}
}

// Invalidate tells of a change to a key, made by the client with that mailbox.
func (t *tracking) Invalidate(out *Outbox, key []byte, by *Mailbox) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.forget(out, key, by)
	for _, own := range t.wide {
		for _, prefix := range t.trackers[own].Prefixes {
			if strings.HasPrefix(string(key), prefix) {
				t.tell(out, own, by, &Message{Kind: Broadcast, Topic: prefix, Body: append([]byte{}, key...)})
			}
		}
	}
}

func (t *tracking) forget(out *Outbox, key []byte, by *Mailbox) {
	readers := t.readers[string(key)]
	if len(readers) == 0 {
		return
	}
	message := &Message{Kind: Invalidation, Body: append([]byte{}, key...)}
	for _, own := range readers {
		if len(t.trackers[own].Prefixes) == 0 {
			t.tell(out, own, by, message)
		}
	}
	t.bytes -= len(readers) * (trackedOverhead + len(key))
	delete(t.readers, string(key))
}

// InvalidateAll tells every tracking client to empty its cache.
func (t *tracking) InvalidateAll(out *Outbox) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for own := range t.trackers {
		t.tell(out, own, nil, &Message{Kind: Invalidation})
	}
	clear(t.readers)
	t.bytes = 0
}

func (t *tracking) tell(out *Outbox, own, by *Mailbox, message *Message) {
	switch tracker, ok := t.trackers[own]; {
	case !ok || tracker.NoLoop && own == by:
	case tracker.Redirect == nil:
		out.add(own, message)
	case tracker.Redirect.Closed():
		out.add(own, &Message{Kind: Broken})
	default:
		out.add(tracker.Redirect, message)
	}
}
