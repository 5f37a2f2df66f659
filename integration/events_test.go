//go:build integration

package integration

import (
	"strings"

	"github.com/laurel/laurel/internal/testclient"
)

// An eventFeed gathers the keyspace notifications of both servers. A nil one gathers nothing.
type eventFeed struct {
	publisher, subscriber pair
}

func newEventFeed(publisher, subscriber pair) *eventFeed {
	publisher.do("CONFIG", "SET", "notify-keyspace-events", "KEAnm")
	subscriber.do("PSUBSCRIBE", "*")
	return &eventFeed{publisher: publisher, subscriber: subscriber}
}

// take returns the events that have come since it was last called.
func (f *eventFeed) take() (got, want reply) {
	if f == nil {
		return got, want
	}
	f.publisher.do("PUBLISH", fence, "")
	got, want = f.subscriber.readUpTo(fence)
	return f.lines(got), f.lines(want)
}

// lines puts each event on one line. It leaves out expiry, which comes when a server gets round to it.
func (f *eventFeed) lines(messages reply) reply {
	events := reply{Kind: testclient.Array}
	for _, message := range messages.Items[:len(messages.Items)-1] {
		if len(message.Items) != 4 {
			f.subscriber.t.Fatalf("%s is no message for a pattern", clip(message))
		}
		channel, payload := message.Items[2].Text, message.Items[3].Text
		if payload != "expired" && !strings.HasSuffix(channel, ":expired") {
			events.Items = append(events.Items, reply{Kind: testclient.Bulk, Text: channel + " " + payload})
		}
	}
	return events
}

func (f *eventFeed) compare(args []string, got, want reply) {
	if f == nil {
		return
	}
	if isSort(args) && hasOption(args, "BY") { // weights are missed in the order that a set is walked
		got, want = anyOrder(1)(f.subscriber, args, got, want)
	}
	f.subscriber.compare(with([]string{"events", "of"}, args...), got, want)
}
