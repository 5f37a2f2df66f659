package web_test

import (
	"fmt"
	"strings"
	"testing"
)

// top takes a stream's next event, which must be a list, and returns its id and its data.
func (s site) top(a answer) (id, data string) {
	s.Helper()
	event := s.event(a)
	lines := strings.Split(event, "\n")
	if len(lines) != 3 || lines[0] != "event: top" {
		s.Fatalf("got %.300q, want a top event", event)
	}
	return strings.TrimPrefix(lines[1], "id: "), strings.TrimPrefix(lines[2], "data: ")
}

func (s site) expectTop(a answer, request string) (id string) {
	s.Helper()
	id, data := s.top(a)
	if want := s.ask(request).body; data != want {
		s.Fatalf("the event holds %.300s, want %.300s", data, want)
	}
	return id
}

func TestEventsFollowTheTop(t *testing.T) {
	s := start(t)
	stream := s.open("GET b/events?count=1&with=meta")
	const same = "GET b/top?count=1&with=meta"
	s.expectTop(stream, same)
	s.do("LB.CREATE", "b")
	s.do("LB.SUBMIT", "b", "x\n\nevent: closed\rdata: {}", "5", "META", "\r\n\r\nid: 1")
	id := s.expectTop(stream, same)

	s.do("LB.SUBMIT", "b", "below", "1")
	resumed := s.with("Last-Event-ID", id).open("GET b/events?count=1&with=meta")
	if event := s.event(resumed); event != ":" {
		t.Errorf("a client that has the list gets %q", event)
	}
	s.expectTop(s.with("Last-Event-ID", "1").open("GET b/events?count=1&with=meta"), same) // with the total as it is now

	s.do("LB.SUBMIT", "b", "above", "9")
	s.expectTop(stream, same)
	s.expectTop(resumed, same)
	s.expect("GET b/events?window=none", 422, "window")
}

func TestStreamsShareOneWatcher(t *testing.T) {
	s := start(t)
	s.do("LB.CREATE", "b")
	var streams []answer
	for range 100 {
		streams = append(streams, s.open("GET b/events"))
		s.top(streams[len(streams)-1])
	}
	const looks = `laurel_commands_total{command="lb.watch"}`
	before := s.metric(looks)
	s.do("LB.SUBMIT", "b", "ann", "1")
	for _, stream := range streams {
		s.expectTop(stream, "GET b/top")
	}
	if n, lists := s.metric(looks)-before, s.metric("laurel_event_lists"); n > 10 || lists != 1 {
		t.Errorf("one change took %v looks at %v lists", n, lists)
	}
	for _, stream := range streams {
		stream.Close()
	}
	eventually(t, "the watcher has gone", func() bool {
		return s.metric("laurel_event_lists") == 0 && strings.Contains(s.do("INFO", "clients"), "blocked_clients:0")
	})
}

func TestEveryClosedPeriodIsAnnounced(t *testing.T) {
	s := start(t)
	s.do("LB.CREATE", "b", `{"keep":"sum","period":{"every":"manual"},"windows":{"w":{"last":2}}}`)
	end := func(period int) {
		s.do("LB.SUBMIT", "b", "ann", "1")
		s.do("LB.CLOSE", "b", fmt.Sprint(period))
	}
	end(1)
	streams := []answer{s.open("GET b/events"), s.open("GET b/events?window=w")}
	end(2)
	end(3)
	for _, stream := range streams {
		for period := 2; period <= 3; {
			if event := s.event(stream); strings.HasPrefix(event, fmt.Sprintf("event: closed\ndata: {\"id\":\"%d\",", period)) {
				period++
			} else if !strings.HasPrefix(event, "event: top") {
				t.Fatalf("got %q, and period %d was next", event, period)
			}
		}
	}
}

func TestStreamsEnd(t *testing.T) {
	s := start(t, withPasswords)
	s.arrange()
	visitor, reader := s.open("GET open/events"), s.as("reader").open("GET open/events")
	s.top(visitor)
	s.top(reader)
	s.do("LB.ALTER", "open", `{"public":false}`)
	s.do("LB.SUBMIT", "open", "unseen", "99")
	if event := s.event(visitor); event != "" {
		t.Errorf("a board that is no longer public sends %q", event)
	}
	s.as("reader").expectTop(reader, "GET open/top")
	if err := s.server.Close(); err != nil {
		t.Fatal(err)
	}
	if event := s.event(reader); event != "" {
		t.Errorf("a server that has stopped sends %q", event)
	}
}

func TestABoardThatIsMadeAgainHasItsPeriodsAnnounced(t *testing.T) {
	s := start(t)
	stream := s.open("GET b/events")
	for _, periods := range []int{3, 1} {
		s.do("DEL", "b")
		s.do("LB.CREATE", "b", `{"period":{"every":"manual"}}`)
		for period := 1; period <= periods; period++ {
			s.do("LB.SUBMIT", "b", "ann", "1")
			s.do("LB.CLOSE", "b", fmt.Sprint(period))
		}
		for closed, shown := false, false; !closed || !shown; {
			event := s.event(stream)
			if event == "" {
				t.Fatal("the stream has ended")
			}
			closed = closed || strings.HasPrefix(event, fmt.Sprintf("event: closed\ndata: {\"id\":\"%d\",", periods))
			shown = shown || strings.Contains(event, fmt.Sprintf(`"period":"%d"`, periods+1))
		}
	}
}

func TestAPreflightReadsItsOwnDatabase(t *testing.T) {
	s := start(t, withPasswords)
	s.arrange()
	other := s.with("Origin", "https://other.example")
	for range 20 {
		s.as("reader").ask("GET open/top?db=1")
		other.expect("OPTIONS open/top", 204, "")
	}
	other.expect("OPTIONS open/top?db=1", 403, "")
}
