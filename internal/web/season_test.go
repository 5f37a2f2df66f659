package web_test

import (
	"strings"
	"testing"
)

func TestASeason(t *testing.T) {
	s := start(t)
	const yes, no = `{"changed":true}`, `{"changed":false}`
	s.do("LB.CREATE", "b", `{"period":{"every":"manual"}}`)
	s.do("ZADD", "old", "3", "cheat", "2", "ann", "1", "bo")
	s.expect(`POST b/load {"key":"old"}`, 200, `{"rows":3}`)
	s.expect(`GET b/hidden`, 200, `{"members":[]}`)
	s.expect(`PUT b/hidden/cheat`, 200, yes)
	s.expect(`PUT b/hidden/cheat`, 200, no)
	s.expect(`PUT b/hidden/x%FF`, 200, yes)
	s.expect(`GET b/hidden`, 200, `{"members":["cheat","x�"],"members_encoded":["cheat","x%FF"]}`)
	s.expect(`DELETE b/hidden/x%FF`, 200, yes)
	s.expect(`POST b/scores {"member":"cheat","score":9}`, 200, `{"rank":null,"score":"9","old_rank":null,"old_score":"3","period":"1","changed":true}`)
	s.expect(`POST b/close {"period":"1"}`, 200, yes)
	s.expect(`POST b/close {"period":"1"}`, 200, no)
	s.expect(`GET b/top?period=1&sealed=true`, 422, "seal")
	s.expect(`POST b/seal {"period":"1"}`, 200, yes)
	if held := s.ask(`GET /v1/members/ann`).body; held != s.do("LB.MEMBER", "ann") || !strings.Contains(held, `"b"`) {
		t.Errorf("the boards are said to hold %s", held)
	}
	s.expect(`DELETE /v1/members/ann`, 200, `{"boards":1}`)
	s.expect(`GET b/top?period=1&sealed`, 200, `{"total":2,"period":"1","rows":[{"rank":1,"member":null,"score":"2"},{"rank":2,"member":"bo","score":"1"}]}`)
	s.expect(`GET b/export?period=1&sealed=true`, 200, "rank,member,score\n1,,2\n2,bo,1")
}

func TestCohortsAndPublications(t *testing.T) {
	s := start(t)
	s.do("LB.CREATE", "b", `{"cohorts":{"size":2},"publish":"1h"}`)
	s.ask(`POST b/scores [{"member":"ann","score":3},{"member":"bo","score":2},{"member":"cy","score":1}]`)
	s.expect(`GET b/top?cohort=cy&with=segment:cohort`, 200, `{"total":1,"period":null,"rows":[{"rank":1,"member":"cy","score":"1","segments":{"cohort":"2"}}]}`)
	s.do("LB.CLOCK", "2027-01-02T13:00:01Z")
	s.do("LB.SUBMIT", "b", "bo", "9")
	s.expect(`GET b/top?published=true&count=1`, 200, `{"total":3,"period":null,"rows":[{"rank":1,"member":"ann","score":"3"}]}`)
	s.expect(`GET b/members/ann?with=change`, 200, `{"total":3,"period":null,"rank":2,"member":"ann","score":"3","change":-1}`)
}

func TestANameInAnotherCaseIsRefused(t *testing.T) {
	s := start(t)
	s.do("LB.CREATE", "b", `{"period":{"every":"manual"}}`)
	s.do("ZADD", "z", "1", "ann")
	s.do("LB.CLOSE", "b", "1")
	for _, request := range []string{`POST b/load {"key":"z","Period":"1"}`, `POST b/seal {"period":"1","Window":"w"}`, `POST b/among {"members":[],"Self":"ann"}`} {
		if a := s.ask(request); a.status != 422 {
			t.Errorf("%s gives %d %s", request, a.status, a.body)
		}
	}
}
