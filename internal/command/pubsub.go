package command

import (
	"maps"
	"slices"

	"github.com/laurel/laurel/internal/glob"
	"github.com/laurel/laurel/internal/hub"
)

const subscribing = NoScript | WhileSubscribed

var pubsubCommands = []Command{
	{Name: "subscribe", Arity: -2, Role: RoleReader, Flags: subscribing, Run: subscribe(hub.Channel)},
	{Name: "psubscribe", Arity: -2, Role: RoleReader, Flags: subscribing, Run: subscribe(hub.Pattern)},
	{Name: "ssubscribe", Arity: -2, Role: RoleReader, Flags: subscribing, Run: subscribe(hub.ShardChannel)},
	{Name: "unsubscribe", Arity: -1, Role: RoleReader, Flags: subscribing, Run: unsubscribe(hub.Channel)},
	{Name: "punsubscribe", Arity: -1, Role: RoleReader, Flags: subscribing, Run: unsubscribe(hub.Pattern)},
	{Name: "sunsubscribe", Arity: -1, Role: RoleReader, Flags: subscribing, Run: unsubscribe(hub.ShardChannel)},
	{Name: "publish", Arity: 3, Role: RoleWriter, Flags: Publishes, Run: publish(hub.Channel)},
	{Name: "spublish", Arity: 3, Role: RoleWriter, Flags: Publishes, Run: publish(hub.ShardChannel)},
	{Name: "pubsub|channels", Arity: -2, Role: RoleReader, Run: listChannels(hub.Channel)},
	{Name: "pubsub|shardchannels", Arity: -2, Role: RoleReader, Run: listChannels(hub.ShardChannel)},
	{Name: "pubsub|numsub", Arity: -2, Role: RoleReader, Run: countSubscribers(hub.Channel)},
	{Name: "pubsub|shardnumsub", Arity: -2, Role: RoleReader, Run: countSubscribers(hub.ShardChannel)},
	{Name: "pubsub|numpat", Arity: 2, Role: RoleReader, Run: countPatterns},
}

// The words of each kind's messages start with these.
var kindLetters = [...]string{hub.Channel: "", hub.Pattern: "p", hub.ShardChannel: "s"}

// LeaderChannel is where Sentinel's clients hear of a new leader.
const LeaderChannel = "+switch-master"

// subscriber is a session's subscriptions.
type subscriber struct {
	topics        [len(kindLetters)]map[string]struct{}
	subscriptions int
	monitoring    bool
}

func (s *Session) confirm(kind hub.Kind, verb string, topic []byte) {
	s.Out.Push(3)
	s.Out.String(kindLetters[kind] + verb)
	s.writeOptional(topic, topic != nil)
	if shards := len(s.topics[hub.ShardChannel]); kind == hub.ShardChannel {
		s.Out.Int(shards)
	} else {
		s.Out.Int(s.subscriptions - shards)
	}
}

func subscribe(kind hub.Kind) Handler {
	return func(s *Session, args [][]byte) error {
		if kind == hub.ShardChannel && s.inPlace {
			return Error("ERR SSUBSCRIBE isn't allowed for a DENY BLOCKING client")
		}
		for i := 1; i < len(args) && kind == hub.Pattern; i++ {
			if err := glob.Check(args[i]); err != nil {
				return err
			}
		}
		if s.topics[kind] == nil {
			s.topics[kind] = map[string]struct{}{}
		}
		for _, topic := range args[1:] {
			if _, ok := s.topics[kind][string(topic)]; !ok {
				s.topics[kind][string(topic)] = struct{}{}
				s.store.Hub.Subscribe(s.Mailbox, kind, string(topic))
				s.subscriptions++
			}
			if string(topic) == LeaderChannel {
				s.Steer()
			}
			s.confirm(kind, "subscribe", topic)
		}
		return nil
	}
}

func (s *Session) leave(kind hub.Kind, topic string) {
	if _, ok := s.topics[kind][topic]; ok {
		delete(s.topics[kind], topic)
		s.store.Hub.Unsubscribe(s.Mailbox, kind, topic)
		s.subscriptions--
	}
}

func (s *Session) leaveAll() {
	for kind, topics := range s.topics {
		for topic := range topics {
			s.leave(hub.Kind(kind), topic)
		}
	}
	if s.monitoring {
		s.store.Hub.Unsubscribe(s.Mailbox, hub.Monitor, "")
		s.monitoring = false
	}
}

func unsubscribe(kind hub.Kind) Handler {
	return func(s *Session, args [][]byte) error {
		topics := args[1:]
		if len(topics) == 0 {
			for _, topic := range slices.Sorted(maps.Keys(s.topics[kind])) {
				topics = append(topics, []byte(topic))
			}
		}
		for _, topic := range topics {
			s.leave(kind, string(topic))
			s.confirm(kind, "unsubscribe", topic)
		}
		if len(topics) == 0 {
			s.confirm(kind, "unsubscribe", nil)
		}
		return nil
	}
}

func publish(kind hub.Kind) Handler {
	return func(s *Session, args [][]byte) error {
		s.Out.Int(s.store.Hub.Publish(&s.Outbox, kind, args[1], args[2]))
		return nil
	}
}

func listChannels(kind hub.Kind) Handler {
	return func(s *Session, args [][]byte) error {
		if len(args) > 3 {
			return errSubcommandSyntax(args)
		} else if err := glob.Check(args[len(args)-1]); err != nil {
			return err
		}
		s.Out.Strings(slices.DeleteFunc(s.store.Hub.Topics(kind), func(topic string) bool {
			return len(args) == 3 && !glob.Match(args[2], []byte(topic))
		}))
		return nil
	}
}

func countSubscribers(kind hub.Kind) Handler {
	return func(s *Session, args [][]byte) error {
		s.Out.Array(2 * len(args[2:]))
		for _, topic := range args[2:] {
			s.Out.Bulk(topic)
			s.Out.Int(s.store.Hub.Subscribers(kind, topic))
		}
		return nil
	}
}

func countPatterns(s *Session, _ [][]byte) error {
	s.Out.Int(s.store.Hub.Count(hub.Pattern))
	return nil
}

// Collect writes the session's waiting messages to Out, between two replies. It
// is not ok if the client has fallen so far behind that it must be dropped.
func (s *Session) Collect() (ok bool) {
	messages, position, ok := s.Mailbox.Take()
	s.Position = max(s.Position, position)
	groupBroadcasts(messages)
	for len(messages) > 0 {
		m, taken := messages[0], 1
		switch m.Kind {
		case hub.Monitor:
			if s.monitoring {
				s.Out.Status(string(m.Body))
			}
		case hub.Invalidation, hub.Broadcast, hub.Broken:
			taken = s.writeInvalidation(messages)
		default:
			s.writeMessage(m)
		}
		messages = messages[taken:]
	}
	return ok
}

func (s *Session) writeMessage(m *hub.Message) {
	// It may have been addressed just before the session unsubscribed. In RESP2 it would then pass for a reply.
	if _, ok := s.topics[m.Kind][m.Topic]; !ok && !s.Out.RESP3 {
		return
	}
	if m.Kind == hub.Pattern {
		s.Out.Push(4)
		s.Out.String("pmessage")
		s.Out.String(m.Topic)
	} else {
		s.Out.Push(3)
		s.Out.String(kindLetters[m.Kind] + "message")
	}
	s.Out.String(m.Channel)
	s.Out.Bulk(m.Body)
}

// Listening reports whether the session is sent messages that it did not ask for one by one.
func (s *Session) Listening() bool { return s.subscriptions > 0 || s.monitoring }
