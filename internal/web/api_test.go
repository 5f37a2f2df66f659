package web_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/laurel/laurel"
)

func TestABoardsLife(t *testing.T) {
	s := start(t)
	const described = `{"name":"b","type":"board","rows":0,"definition":{"fields":[{"name":"score","order":"desc","decimals":0}],` +
		`"keep":"sum","ties":"first","ranks":"ordinal","dedupe":"1h","public":false},"period":null}`
	s.expect(`GET b`, 404, `"code":"NOBOARD"`)
	s.expect(`PUT b {"keep":"sum"}`, 201, described)
	s.expect(`PUT b {"keep":"sum"}`, 200, described)
	s.expect(`GET b`, 200, described)
	s.expect(`PUT b`, 409, "differs in keep")
	s.expect(`PUT c {"kep":1}`, 422, "unknown name")
	s.expect(`PUT c {"keep"`, 400, "not valid JSON")
	s.expect(`PATCH b {"ranks":"dense"}`, 200, strings.Replace(described, "ordinal", "dense", 1))
	s.expect(`PATCH b {"keep":"best"}`, 422, "cannot be altered")
	s.expect(`PATCH c {}`, 404, "NOBOARD")
	s.expect(`DELETE b`, 204, "")
	s.expect(`DELETE b`, 404, "NOBOARD")

	s.do("SET", "text", "x")
	s.expect(`DELETE text`, 409, "is a string")
	s.expect(`GET text/top`, 409, "WRONGTYPE")
	s.fill("m", 3)
	s.expect(`GET z`, 200, `{"name":"z","type":"zset","rows":3,"definition":null,"period":null}`)
	s.expect(`GET z/top?count=1`, 200, `{"total":3,"period":null,"rows":[{"rank":1,"member":"m2","score":"2"}]}`)
	s.expect(`GET missing/top`, 200, `{"total":0,"period":null,"rows":[]}`)
}

func TestListsBoardsAmongOtherKeys(t *testing.T) {
	s := start(t)
	s.expect(`GET /v1/boards`, 200, `{"boards":[]}`)
	set := []string{"MSET"}
	for i := range 10_000 { // too many to look through under a lock
		set = append(set, fmt.Sprint("b", i), "x")
	}
	s.do(set...)
	var want []string
	for i := range 300 {
		want = append(want, fmt.Sprintf("b%03d!", i))
		if i%2 == 0 {
			s.do("LB.CREATE", want[i])
		} else {
			s.do("ZADD", want[i], "1", "m")
		}
	}
	s.do("ZADD", "a", "1", "m")
	s.do("ZADD", "bx", "1", "m")
	s.do("PEXPIRE", "bx", "1")
	s.do("LB.CLOCK", "2027-01-02T12:00:01Z")
	var got []string
	for after, full := "", true; full; {
		page := decode[struct{ Boards []struct{ Name string } }](t, s.ask("GET /v1/boards?prefix=b&count=70&after="+after).body).Boards
		for _, b := range page {
			got, after = append(got, b.Name), b.Name
		}
		full = len(page) == 70
	}
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("the pages hold %v", got)
	}
	s.expect(`GET /v1/boards?count=2`, 200, `{"boards":[{"name":"a","type":"zset","rows":1},{"name":"b000!","type":"board","rows":0}]}`)
	s.expect(`GET /v1/boards?prefix=a&after=z`, 200, `{"boards":[]}`)
	s.expect(`GET /v1/boards?count=10001`, 422, "from 0 to 10000")
}

func result(rank int, score string) string {
	return fmt.Sprintf(`{"rank":%d,"score":%q,"old_rank":null,"old_score":null,"period":null,"changed":true}`, rank, score)
}

func TestScoresAreReadExactly(t *testing.T) {
	s := start(t)
	s.do("LB.CREATE", "b")
	s.do("LB.CREATE", "two", `{"fields":[{"name":"a"},{"name":"b","decimals":2}]}`)
	s.expect(`POST b/scores {"member":"a","score":9007199254740993}`, 200, result(1, "9007199254740993"))
	s.expect(`POST b/scores {"member":"b","score":"1e3"}`, 200, result(2, "1000"))
	s.expect(`POST b/scores {"member":"b","score":7,"meta":null,"id":null}`, 200, `{"rank":2,"score":"1000","old_rank":2,"old_score":"1000","period":null,"changed":false}`)
	s.expect(`POST two/scores {"member":"a","score":[1,"0.1"]}`, 200, result(1, "1,0.10"))
	s.expect(`POST b/scores {"member":"c","score":1.0000000000000000001}`, 422, "BADSCORE")
	for body, cause := range map[string]string{
		`{"member":"c","score":["1,2"]}`:          "score must be",
		`{"member":"c","score":[1,null]}`:         "score must be",
		`{"member":"c","score":[]}`:               "score must be",
		`{"member":"c","score":true}`:             "score must be",
		`{"member":"c"}`:                          "needs a member and a score",
		`{"member":"","score":[1,2]}`:             "name",
		`{"member":"c","score":[1,2],"Meta":"x"}`: "unknown name",
		`{"member":"c","score":1,"backfill":1}`:   "true or false",
		`7`:                                       "expected a JSON object",
	} {
		s.expect("POST two/scores "+body, 422, cause)
	}
	for _, body := range []string{`{"member":"c","score":1,"score":2}`, "{\"member\":\"\xff\",\"score\":1}", `{"member":"\ud800","score":1}`, `{} {}`, `[{"member":"c","score":1},`} {
		s.expect("POST b/scores "+body, 400, "not valid JSON")
	}
	s.expect("POST b/scores", 400, "body")
	s.expect(`GET b/members/c`, 404, "has no row")
	s.expect(`POST none/scores {"member":"c","score":1}`, 404, "NOBOARD")
}

func TestArraysAndRetries(t *testing.T) {
	s := start(t)
	s.do("LB.CREATE", "b", `{"keep":"sum"}`)
	s.expect(`POST b/scores []`, 200, `[]`)
	const batch = `POST b/scores [{"member":"a","score":1},{"member":"a","score":0.5},null,{"member":"a","score":2}]`
	for range 2 {
		var got []any
		for _, item := range decode[[]map[string]any](t, s.with("Idempotency-Key", "k").ask(batch).body) {
			got = append(got, item["status"])
		}
		if fmt.Sprint(got) != "[<nil> 422 422 <nil>]" {
			t.Errorf("the items' statuses are %v", got)
		}
	}
	s.with("Idempotency-Key", `"one"`).ask(`POST b/scores {"member":"a","score":10}`)
	s.expect(`POST b/scores {"member":"a","score":10,"id":"one"}`, 200, `{"rank":1,"score":"13","old_rank":1,"old_score":"13","period":null,"changed":false}`)

	for _, n := range []int{1024, 2500} {
		s.do("LB.REMOVE", "b", "many")
		items := decode[[]struct{ Score string }](t, s.ask("POST b/scores ["+strings.Repeat(`{"member":"many","score":1},`, n-1)+`{"member":"many","score":1}]`).body)
		if len(items) != n || items[n-1].Score != fmt.Sprint(n) {
			t.Errorf("%d items give %d results, and the last is %v", n, len(items), items[len(items)-1])
		}
	}
}

func TestViewsAndExtras(t *testing.T) {
	s := start(t)
	s.do("LB.CREATE", "b", `{"keep":"sum","period":{"every":"day"},"windows":{"w":{"last":2}},"segments":["country"],
		"tiers":[{"name":"gold","top":1},{"name":"rest"}],"profile":"user:{member}"}`)
	s.do("HSET", "user:ann", "name", `"Ann"`)
	s.do("SADD", "friends", "cy", "nobody")
	s.ask(`POST b/scores {"member":"bo","score":50}`)
	s.do("LB.CLOCK", "2027-01-03T12:00:00Z")
	s.ask(`POST b/scores [{"member":"ann","score":30,"meta":"r","segments":{"country":"K:R"},"at":1798970400000},{"member":"bo","score":20},{"member":"cy","score":10}]`)
	const (
		today       = `{"total":3,"period":"2027-01-03",`
		ann, bo, cy = `{"rank":1,"member":"ann","score":"30"}`, `{"rank":2,"member":"bo","score":"20"}`, `{"rank":3,"member":"cy","score":"10"}`
	)
	for request, want := range map[string]string{
		`GET b/top?count=1&offset=1`:      today + `"rows":[` + bo + `]}`,
		`GET b/top?count=0`:               today + `"rows":[]}`,
		`GET b/top?period=previous`:       `{"total":1,"period":"2027-01-02","rows":[{"rank":1,"member":"bo","score":"50"}]}`,
		`GET b/top?segment=country:K:R`:   `{"total":1,"period":"2027-01-03","rows":[` + ann + `]}`,
		`GET b/top?tier=gold`:             `{"total":1,"period":"2027-01-03","rows":[` + ann + `]}`,
		`GET b/members/bo?window=w`:       `{"total":3,"period":null,"rank":1,"member":"bo","score":"70"}`,
		`GET b/members/cy/around?count=2`: today + `"rows":[` + bo + "," + cy + `]}`,
		`GET b/quantiles?n=1`:             today + `"rows":[` + cy + `]}`,
		`GET b/rankof?score=25`:           today + `"rank":2}`,
		`GET b/segments/country`:          today + `"segments":[{"value":"K:R","rows":1}]}`,
		`GET b/periods`:                   `{"periods":[{"id":"2027-01-02","start":"2027-01-02T00:00:00Z","end":"2027-01-03T00:00:00Z","rows":1}]}`,
		`GET b/periods?after=2027-01-02`:  `{"periods":[]}`,

		`POST b/among {"set":"friends","self":"ann"}`:            today + `"rows":[` + ann + `,{"rank":2,"member":"cy","score":"10"}]}`,
		`POST b/among?count=1&offset=1 {"members":["bo","ann"]}`: today + `"rows":[` + bo + `]}`,
		`POST b/among {"members":[]}`:                            today + `"rows":[]}`,

		`GET b/members/ann?with=segment:country,meta,profile,tier,time,percentile,meta`: today + `"rank":1,"member":"ann","score":"30","meta":"r",` +
			`"profile":{"name":"\"Ann\""},"tier":"gold","time":"2027-01-03T10:00:00Z","percentile":66.66,"segments":{"country":"K:R"}}`,
	} {
		s.expect(request, 200, want)
	}
	s.expect(`POST b/among {}`, 422, "needs either")
	s.expect(`POST b/scores {"member":"x","score":1,"at":"2027-01-02T00:00:00Z"}`, 409, `"code":"CLOSED"`)
	s.expect(`POST b/scores {"member":"x","score":1,"at":"2027-01-02T00:00:00Z","backfill":true}`, 200, strings.Replace(result(2, "1"), `"period":null`, `"period":"2027-01-02"`, 1))
	s.expect(`PUT b/members/x?period=previous {"score":99}`, 200, `{"rank":1,"score":"99","old_rank":2,"old_score":"1","period":"2027-01-02","changed":true}`)
	s.expect(`DELETE b/members/x`, 404, "has no row")
	s.expect(`DELETE b/members/x?period=previous`, 204, "")
	s.expect(`POST b/members/bo/move {"dimension":"country","value":"SE"}`, 200, `{"changed":true}`)
	s.expect(`GET b/segments/country?after=K:R`, 200, today+`"segments":[{"value":"SE","rows":1}]}`)
}

func TestRefusesWhatItWouldIgnore(t *testing.T) {
	s := start(t)
	s.do("LB.CREATE", "b")
	s.expect(`GET b/top?perod=previous`, 422, "it takes db, period")
	s.expect(`GET b/top?count=1&count=2`, 422, "given twice")
	s.expect(`GET b/top?tier=%zz`, 400, "starts no escape")
	s.expect(`GET b/top?count=ten`, 422, "query.count")
	s.expect(`GET b/top?offset=-1`, 422, "OFFSET")
	s.expect(`GET b/top?with=mta`, 422, "no extra")
	s.expect(`GET b/top?segment=KR`, 422, "dimension:value")
	s.expect(`GET b/top?db=16`, 422, "query.db")
	s.expect(`GET b/rankof`, 422, "query.score")
	s.expect(`POST b/among {"member":["a"]}`, 422, "body.member")
	s.expect(`GET b/tops`, 404, "no such route")
	s.expect(`DELETE b//`, 404, "no such route")
	if allow := s.expect(`POST b/members/a`, 405, "does not take POST").header.Get("Allow"); allow != "GET, PUT, DELETE" {
		t.Errorf("Allow is %q", allow)
	}
}

func TestNamesHoldAnyBytes(t *testing.T) {
	s := start(t)
	for _, name := range []string{"/", "a/b", "a//b/", ".", "..", "../x", "%2F", "100%", "a b+c?#", "é{}", "top"} {
		path := url.PathEscape(name) + "/members/" + url.PathEscape(name)
		s.do("LB.CREATE", name)
		s.expect("PUT "+path+` {"score":1}`, 200, result(1, "1"))
		s.expect("GET "+path, 200, `{"total":1,"period":null,"rank":1,"member":"`+name+`","score":"1"}`)
		if s.expect("DELETE "+path, 204, ""); s.do("EXISTS", name) != "1" {
			t.Errorf("removing the member %q removed the board", name)
		}
	}
	s.do("ZADD", "\xfe z", "1", "a\xff/")
	s.expect("GET %FE%20z/members/a%FF%2F", 200, `{"total":1,"period":null,"rank":1,"member":"a�/","member_encoded":"a%FF%2F","score":"1"}`)
	s.expect("GET /v1/boards?prefix=%FE", 200, `{"boards":[{"name":"� z","name_encoded":"%FE%20z","type":"zset","rows":1}]}`)
}

func TestEachRequestHasItsOwnDatabase(t *testing.T) {
	s := start(t)
	s.ask("PUT b?db=3")
	s.expect(`POST b/scores?db=3 {"member":"a","score":1}`, 200, result(1, "1"))
	s.expect(`POST b/scores {"member":"a","score":1}`, 404, "NOBOARD")
	s.ask("GET b?db=3")
	s.expect("GET b/top", 200, `{"total":0,"period":null,"rows":[]}`)
	if s.do("SELECT", "3"); s.do("LB.COUNT", "b") != "1" {
		t.Error("the score is not in database 3")
	}
	if clients := s.do("CLIENT", "LIST"); strings.Count(clients, "id=") != 1 {
		t.Errorf("the clients are %s", clients)
	}
}

func TestETagFollowsTheWholeList(t *testing.T) {
	s := start(t)
	s.fill("m", 3)
	held := s.with("If-None-Match", `"other", W/`+s.ask("GET z/top?count=1").header.Get("ETag"))
	held.expect("GET z/top?count=1", http.StatusNotModified, "")
	s.do("ZADD", "z", "-1", "last")
	held.expect("GET z/top?count=1", 200, `{"total":4,"period":null,"rows":[{"rank":1,"member":"m2","score":"2"}]}`)
}

func TestSaysWhenToRetry(t *testing.T) {
	s := start(t, func(c *laurel.Config) { c.MaxMemory = 1 << 40 })
	s.do("LB.CREATE", "b", `{"rate":{"max":1,"per":"1m30s"}}`)
	const submit = `POST b/scores {"member":"a","score":1}`
	s.ask(submit)
	if wait := s.expect(submit, 429, "RATELIMIT").header.Get("Retry-After"); wait != "90" {
		t.Errorf("Retry-After is %q", wait)
	}
	s.do("CONFIG", "SET", "maxmemory", "1")
	if s.expect(submit, 503, "OOM").header.Get("Retry-After") == "" {
		t.Error("a 503 has no Retry-After")
	}
}

func TestDescribesTheServer(t *testing.T) {
	s := start(t, func(c *laurel.Config) { c.Fsync = laurel.FsyncAlways })
	s.do("LB.CREATE", "b")
	for range 3 {
		s.ask(`POST b/scores {"member":"a","score":1}`)
	}
	s.expect("GET /healthz", 200, "ok")
	s.expect("GET /readyz?role=leader", 200, "ok")
	s.expect("GET /readyz?role=chief", 422, "query.role")
	status := decode[map[string]any](t, s.ask("GET /v1/server").body)
	if status["version"] != laurel.Version || status["role"] != "admin" || status["clients"] != 1.0 || status["commands"].(float64) < 4 || status["memory_bytes"] == 0.0 {
		t.Errorf("the status is %v", status)
	}
	for name, least := range map[string]float64{
		`laurel_commands_total{command="lb.submit"}`: 3, `laurel_http_request_duration_seconds_count{operation="submit",status="200"}`: 3,
		"laurel_fsyncs_total": 1, "laurel_memory_bytes": 1,
	} {
		if got := s.metric(name); got < least {
			t.Errorf("%s is %v, want at least %v", name, got, least)
		}
	}
	eventually(t, "a stripe has been seen busy", func() bool {
		s.fill("m", 1000)
		return s.metric("laurel_busiest_stripe_ratio") > 0
	})
}
