package command

import (
	"fmt"
	"strings"

	"github.com/laurel/laurel/internal/hub"
	"github.com/laurel/laurel/internal/keyspace"
)

// An eventClass is a set of the letters of notify-keyspace-events.
type eventClass uint32

const eventLetters = "g$lshzxetdnKEm"

const (
	genericEvent eventClass = 1 << iota
	stringEvent
	listEvent
	setEvent
	hashEvent
	zsetEvent
	expiredEvent
	_ // evictions, streams and modules, which Laurel does not have
	_
	_
	newEvent
	toKeyspace
	toKeyevent
	missEvent

	letterA = newEvent - 1
)

var typeEvents = [...]eventClass{
	keyspace.String: stringEvent, keyspace.ZSet: zsetEvent, keyspace.Hash: hashEvent, keyspace.Set: setEvent, keyspace.List: listEvent,
	keyspace.Board: zsetEvent,
}

func parseEventClass(letters string) (c eventClass, ok bool) {
	for _, letter := range []byte(letters) {
		if i := strings.IndexByte(eventLetters, letter); i >= 0 {
			c |= 1 << i
		} else if letter == 'A' {
			c |= letterA
		} else {
			return 0, false
		}
	}
	return c, true
}

func (c eventClass) String() string {
	var letters []byte
	if c&letterA == letterA {
		letters, c = append(letters, 'A'), c&^(letterA|newEvent) // Redis leaves n out here too
	}
	for i := range eventLetters {
		if c&(1<<i) != 0 {
			letters = append(letters, eventLetters[i])
		}
	}
	return string(letters)
}

// announce publishes a keyspace notification, if its class is wanted.
func (s *Session) announce(e *entry, class eventClass, event string) {
	if wanted := eventClass(s.store.Settings.events.Load()); wanted&class != 0 && event != "" {
		s.publishEvent(wanted, e.db, e.key, event)
	}
}

func (s *Session) publishEvent(wanted eventClass, db int, key []byte, event string) {
	if wanted&toKeyspace != 0 {
		s.store.Hub.Publish(&s.Outbox, hub.Channel, fmt.Appendf(nil, "__keyspace@%d__:%s", db, key), []byte(event))
	}
	if wanted&toKeyevent != 0 {
		s.store.Hub.Publish(&s.Outbox, hub.Channel, fmt.Appendf(nil, "__keyevent@%d__:%s", db, event), key)
	}
}
