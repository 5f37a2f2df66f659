package web_test

import "testing"

func TestAnAnswerNeverTakesThePositionBack(t *testing.T) {
	s := start(t).with("Laurel-Position", "999999")
	for _, request := range []string{"GET /healthz", "GET /nowhere"} {
		if got := s.ask(request).header.Get("Laurel-Position"); got != "999999" {
			t.Errorf("%s gives the position %q", request, got)
		}
	}
}
