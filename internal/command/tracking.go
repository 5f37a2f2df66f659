package command

import (
	"bytes"
	"slices"
	"strings"

	"github.com/laurel/laurel/internal/hub"
)

var trackingCommands = []Command{
	{Name: "client|tracking", Arity: -3, Role: RoleReader, Flags: NoScript, Run: clientTracking},
	{Name: "client|caching", Arity: 3, Role: RoleReader, Flags: NoScript, Run: clientCaching},
	{Name: "client|getredir", Arity: 2, Role: RoleReader, Flags: NoScript, Run: clientGetRedir},
	{Name: "client|trackinginfo", Arity: 2, Role: RoleReader, Flags: NoScript, Run: clientTrackingInfo},
}

// A tracker is how a session that caches keys wants to hear of changes.
type tracker struct {
	hub.Tracker
	redirect            int
	wide, optIn, optOut bool
}

func (s *Session) parseTracker(args [][]byte) (t *tracker, err error) {
	t = &tracker{Tracker: hub.Tracker{Own: s.Mailbox}}
	for i := 0; i < len(args); i++ {
		switch arg, more := args[i], i+1 < len(args); {
		case Is(arg, "redirect") && more:
			if i++; t.redirect != 0 {
				return nil, Error("ERR A client can only redirect to a single other client")
			} else if t.redirect, err = parseInt(args[i]); err != nil {
				return nil, err
			}
			target := s.store.session(t.redirect)
			if target == nil {
				return nil, Error("ERR The client ID you want redirect to does not exist")
			} else if s.role != RoleAdmin && target.status().role != s.role {
				return nil, errAdminOnly("REDIRECT to a client with another role") // it could be flooded until it is dropped
			}
			t.Redirect = target.Mailbox
		case Is(arg, "prefix") && more:
			t.Prefixes, i = append(t.Prefixes, string(args[i+1])), i+1
		case Is(arg, "bcast"):
			t.wide = true
		case Is(arg, "optin"):
			t.optIn = true
		case Is(arg, "optout"):
			t.optOut = true
		case Is(arg, "noloop"):
			t.NoLoop = true
		default:
			return nil, ErrSyntax
		}
	}
	return t, nil
}

// follow checks that a tracker can take over from the one before, and adds that one's prefixes.
func (t *tracker) follow(old *tracker) error {
	const first = "before disabling tracking for this client, and then re-enabling it with a different mode."
	switch {
	case !t.wide && len(t.Prefixes) > 0:
		return Error("ERR PREFIX option requires BCAST mode to be enabled")
	case old != nil && old.wide != t.wide:
		return Error("ERR You can't switch BCAST mode on/off " + first)
	case t.wide && (t.optIn || t.optOut):
		return Error("ERR OPTIN and OPTOUT are not compatible with BCAST")
	case t.optIn && t.optOut:
		return Error("ERR You can't specify both OPTIN mode and OPTOUT mode")
	case old != nil && (t.optIn && old.optOut || t.optOut && old.optIn):
		return Error("ERR You can't switch OPTIN/OPTOUT mode " + first)
	case old == nil:
		old = new(tracker)
	}
	for i, prefix := range t.Prefixes {
		overlaps := func(other string) bool { return strings.HasPrefix(prefix, other) || strings.HasPrefix(other, prefix) }
		const rule = "Prefixes for a single client must not overlap."
		if j := slices.IndexFunc(old.Prefixes, overlaps); j >= 0 {
			return errorf("Prefix '%s' overlaps with an existing prefix '%s'. %s", prefix, old.Prefixes[j], rule)
		} else if j := slices.IndexFunc(t.Prefixes[i+1:], overlaps); j >= 0 {
			return errorf("Prefix '%s' overlaps with another provided prefix '%s'. %s", prefix, t.Prefixes[i+1+j], rule)
		}
	}
	if t.wide && len(t.Prefixes) == 0 {
		t.Prefixes = []string{""}
	}
	t.Prefixes = slices.Compact(slices.Sorted(slices.Values(append(t.Prefixes, old.Prefixes...))))
	return nil
}

func clientTracking(s *Session, args [][]byte) error {
	t, err := s.parseTracker(args[3:])
	switch {
	case err != nil:
		return err
	case Is(args[2], "off"):
		s.stopTracking()
	case !Is(args[2], "on"):
		return ErrSyntax
	default:
		if err := t.follow(s.tracker); err != nil {
			return err
		}
		s.tracker = t
		s.store.Hub.Track(t.Tracker)
	}
	s.Out.OK()
	return nil
}

func (s *Session) stopTracking() {
	if s.tracker != nil {
		s.store.Hub.Untrack(s.Mailbox)
		s.tracker, s.caching = nil, false
	}
}

func clientCaching(s *Session, args [][]byte) error {
	switch yes := Is(args[2], "yes"); {
	case s.tracker == nil:
		return Error("ERR CLIENT CACHING can be called only when the client is in tracking mode with OPTIN or OPTOUT mode enabled")
	case !yes && !Is(args[2], "no"):
		return ErrSyntax
	case yes && !s.tracker.optIn:
		return Error("ERR CLIENT CACHING YES is only valid when tracking is enabled in OPTIN mode.")
	case !yes && !s.tracker.optOut:
		return Error("ERR CLIENT CACHING NO is only valid when tracking is enabled in OPTOUT mode.")
	}
	s.caching = true
	s.Out.OK()
	return nil
}

func (s *Session) redirect() int {
	if s.tracker == nil {
		return -1
	}
	return s.tracker.redirect
}

func clientGetRedir(s *Session, _ [][]byte) error {
	s.Out.Int(s.redirect())
	return nil
}

func clientTrackingInfo(s *Session, _ [][]byte) error {
	flags, t := []string{"on"}, s.tracker
	if t == nil {
		flags, t = []string{"off"}, new(tracker)
	}
	flags = append(flags, chosen(
		choice{t.wide, "bcast"}, choice{t.optIn, "optin"}, choice{t.optIn && s.caching, "caching-yes"},
		choice{t.optOut, "optout"}, choice{t.optOut && s.caching, "caching-no"}, choice{t.NoLoop, "noloop"},
		choice{t.Redirect != nil && t.Redirect.Closed(), "broken_redirect"},
	)...)
	s.Out.Map(3)
	s.Out.String("flags")
	s.Out.Set(len(flags))
	for _, flag := range flags {
		s.Out.String(flag)
	}
	s.Out.String("redirect")
	s.Out.Int(s.redirect())
	s.Out.String("prefixes")
	s.Out.Strings(t.Prefixes)
	return nil
}

// remember notes the keys that a command has read, if the session may cache them.
func (s *Session) remember(c *Command, args [][]byte) {
	for key := range c.Keys.In(args) {
		s.rememberKey(key)
	}
}

func (s *Session) rememberKey(key []byte) {
	if t := s.tracker; t != nil && !t.wide && (!t.optIn || s.caching) && (!t.optOut || !s.caching) {
		s.store.Hub.Remember(&s.Outbox, s.Mailbox, key)
	}
}

// writeInvalidation writes the first message, with any that it can be merged with, and returns how many that took.
func (s *Session) writeInvalidation(messages []*hub.Message) (taken int) {
	m := messages[0]
	keys := [][]byte{m.Body}
	for taken = 1; m.Kind == hub.Broadcast && taken < len(messages); taken++ {
		if next := messages[taken]; next.Kind != m.Kind || next.Topic != m.Topic {
			break
		}
		keys = append(keys, messages[taken].Body)
	}
	switch {
	case m.Kind == hub.Broken && s.Out.RESP3:
		s.Out.Push(2)
		s.Out.String("tracking-redir-broken")
		s.Out.Int(s.redirect())
		return taken
	case s.Out.RESP3:
		s.Out.Push(2)
		s.Out.String("invalidate")
	case m.Kind != hub.Broken && s.subscriptions > 0:
		s.Out.Push(3)
		s.Out.String("message")
		s.Out.String("__redis__:invalidate")
	default:
		return taken // RESP2 has no other way to say it
	}
	if m.Body == nil {
		s.Out.Null()
		return taken
	}
	slices.SortFunc(keys, bytes.Compare)
	keys = slices.CompactFunc(keys, bytes.Equal)
	s.Out.Array(len(keys))
	for _, key := range keys {
		s.Out.Bulk(key)
	}
	return taken
}

// groupBroadcasts brings together those for one prefix, among each run of them.
func groupBroadcasts(messages []*hub.Message) {
	for len(messages) > 0 {
		n := 0
		for n < len(messages) && messages[n].Kind == hub.Broadcast {
			n++
		}
		slices.SortStableFunc(messages[:n], func(a, b *hub.Message) int { return strings.Compare(a.Topic, b.Topic) })
		messages = messages[max(n, 1):]
	}
}
