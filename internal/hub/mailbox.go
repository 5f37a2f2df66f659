package hub

import (
	"slices"
	"sync"
	"sync/atomic"
)

// MaxUnreadBytes is how far a client may fall behind its messages before it is dropped.
const MaxUnreadBytes = 32 << 20

const messageOverhead = 64

// A Message is shared by all who get it, and never changes.
type Message struct {
	Kind    Kind
	Topic   string // that the mailbox subscribed to
	Channel string // that it was published on
	Body    []byte
}

// A Mailbox holds one client's messages until that client takes them, between
// its replies. So a message can never overtake the reply that it makes stale.
type Mailbox struct {
	waiting  atomic.Bool
	closed   atomic.Bool
	mu       sync.Mutex
	wake     func()
	messages []*Message
	bytes    int
	position uint64
}

// NewMailbox returns one that calls wake, which must not block, when there is something to take.
func NewMailbox(wake func()) *Mailbox { return &Mailbox{wake: wake} }

// Waiting reports whether there is something to take. It takes no lock.
func (m *Mailbox) Waiting() bool { return m.waiting.Load() }

// Take returns the messages, and the position that must be durable before they
// are sent. It is not ok if some were lost because too many were unread.
func (m *Mailbox) Take() (messages []*Message, position uint64, ok bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.bytes > MaxUnreadBytes && m.messages == nil {
		return nil, 0, false
	}
	messages, m.messages, m.bytes = m.messages, nil, 0
	m.waiting.Store(false)
	return messages, m.position, true
}

// Close notes that the client has gone, and lets go of it: a mailbox may be remembered for much longer.
func (m *Mailbox) Close() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.closed.Store(true)
	m.wake, m.messages = nil, nil
}

// Closed reports whether the client has gone.
func (m *Mailbox) Closed() bool { return m.closed.Load() }

func (m *Mailbox) put(message *Message, position uint64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.Closed() {
		return
	}
	if m.bytes > MaxUnreadBytes {
		m.messages = nil
	} else {
		m.messages, m.position = append(m.messages, message), max(m.position, position)
		m.bytes += messageOverhead + len(message.Channel) + len(message.Body)
	}
	if !m.waiting.Swap(true) {
		m.wake()
	}
}

// An Outbox is messages that have been addressed, and not yet delivered.
type Outbox []delivery

type delivery struct {
	to      *Mailbox
	message *Message
}

func (o *Outbox) add(to *Mailbox, message *Message) { *o = append(*o, delivery{to, message}) }

// Has reports whether any message is for that mailbox.
func (o Outbox) Has(m *Mailbox) bool {
	return slices.ContainsFunc(o, func(d delivery) bool { return d.to == m })
}

// Deliver empties the outbox. Its messages are sent once the position is durable.
func (o *Outbox) Deliver(position uint64) {
	for _, d := range *o {
		d.to.put(d.message, position)
	}
	*o = nil
}
