// Package hub knows who is told of what: subscribers, monitors, and clients that
// cache keys. It touches no socket, and leaves the wire format to its callers.
//
// A sender first gathers messages in an Outbox, and delivers them once it knows
// the log position that they must wait for.
package hub

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/laurel/laurel/internal/glob"
)

// A Kind is what a mailbox can subscribe to, and so what a message comes from.
type Kind int

// The kinds. A monitor's topic is the empty name.
const (
	Channel Kind = iota
	Pattern
	ShardChannel
	Monitor
	Invalidation // of the key in Body, or of all keys if that is nil
	Broadcast    // an invalidation for the prefix in Topic
	Broken       // the mailbox that invalidations were redirected to has closed

	subscribable = Monitor + 1
)

// A Hub is safe for concurrent use. Its zero value is ready.
type Hub struct {
	mu     sync.RWMutex
	topics [subscribable]map[string]map[*Mailbox]struct{}
	counts [subscribable]atomic.Int64

	tracking
}

// Subscribe adds a mailbox to a topic that it is not in.
func (h *Hub) Subscribe(m *Mailbox, kind Kind, topic string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.topics[kind] == nil {
		h.topics[kind] = map[string]map[*Mailbox]struct{}{}
	}
	if h.topics[kind][topic] == nil {
		h.topics[kind][topic] = map[*Mailbox]struct{}{}
		h.counts[kind].Add(1)
	}
	h.topics[kind][topic][m] = struct{}{}
}

// Unsubscribe removes a mailbox from a topic that it is in.
func (h *Hub) Unsubscribe(m *Mailbox, kind Kind, topic string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if delete(h.topics[kind][topic], m); len(h.topics[kind][topic]) == 0 {
		delete(h.topics[kind], topic)
		h.counts[kind].Add(-1)
	}
}

// Count returns how many topics of a kind have subscribers. It takes no lock.
func (h *Hub) Count(kind Kind) int { return int(h.counts[kind].Load()) }

// Topics returns those of a kind that have subscribers.
func (h *Hub) Topics(kind Kind) []string {
	h.mu.RLock()
	defer h.mu.RUnlock()
	return slices.Sorted(maps.Keys(h.topics[kind]))
}

// Subscribers returns how many a topic has.
func (h *Hub) Subscribers(kind Kind, topic []byte) int {
	h.mu.RLock()
	defer h.mu.RUnlock()
	return len(h.topics[kind][string(topic)])
}

// Publish addresses a copy of body to a topic's subscribers, and for a channel
// also to those of matching patterns. It returns how many that makes.
func (h *Hub) Publish(out *Outbox, kind Kind, topic, body []byte) int {
	h.mu.RLock()
	defer h.mu.RUnlock()
	before := len(*out)
	var sent Message
	send := func(to map[*Mailbox]struct{}, kind Kind, through string) {
		if len(to) > 0 && sent.Body == nil {
			sent = Message{Channel: string(topic), Body: append([]byte{}, body...)}
		}
		message := &Message{kind, through, sent.Channel, sent.Body}
		for m := range to {
			out.add(m, message)
		}
	}
	if to := h.topics[kind][string(topic)]; to != nil {
		send(to, kind, string(topic))
	}
	if kind == Channel {
		for pattern, to := range h.topics[Pattern] {
			if glob.Match([]byte(pattern), topic) {
				send(to, Pattern, pattern)
			}
		}
	}
	return len(*out) - before
}
