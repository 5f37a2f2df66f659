package web_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/danielgtaylor/huma/v2"
)

// Callers, in rising order. A visitor has no password, and asks for a public board.
var callers = []string{"nobody", "visitor", "reader", "writer", "admin"}

// routes has every route, the least caller who may use it, and the end of a request that works on the fixture.
var routes = map[string]struct{ least, request string }{
	"GET /healthz":      {"nobody", ""},
	"GET /readyz":       {"nobody", ""},
	"GET /openapi.json": {"nobody", ""},

	"GET /v1/boards/{board}/top":                     {"visitor", "?with=meta,profile,tier,time,percentile,change,segment:country"},
	"GET /v1/boards/{board}/members/{member}":        {"visitor", "?with=profile"},
	"GET /v1/boards/{board}/members/{member}/around": {"visitor", ""},
	"GET /v1/boards/{board}/events":                  {"visitor", ""},

	"GET /metrics":                                {"reader", ""},
	"GET /v1/server":                              {"reader", ""},
	"GET /v1/boards":                              {"reader", ""},
	"GET /v1/boards/{board}":                      {"reader", ""},
	"POST /v1/boards/{board}/among":               {"reader", ` {"members":["ann"]}`},
	"GET /v1/boards/{board}/rankof":               {"reader", "?score=1"},
	"GET /v1/boards/{board}/quantiles":            {"reader", ""},
	"GET /v1/boards/{board}/periods":              {"reader", ""},
	"GET /v1/boards/{board}/segments/{dimension}": {"reader", ""},
	"GET /v1/boards/{board}/export":               {"reader", ""},

	"PUT /v1/boards/{board}":                        {"writer", " " + fixture},
	"POST /v1/boards/{board}/scores":                {"writer", ` {"member":"bo","score":[1],"id":"x","segments":{"country":"SE"},"meta":"m"}`},
	"DELETE /v1/boards/{board}/members/{member}":    {"writer", ""},
	"POST /v1/boards/{board}/members/{member}/move": {"writer", ` {"dimension":"country","value":"SE"}`},

	"PATCH /v1/boards/{board}":                  {"admin", ` {"ranks":"dense"}`},
	"DELETE /v1/boards/{board}":                 {"admin", ""},
	"PUT /v1/boards/{board}/members/{member}":   {"admin", ` {"score":"7"}`},
	"POST /v1/boards/{board}/close":             {"admin", ` {"period":"2"}`},
	"POST /v1/boards/{board}/seal":              {"admin", ` {"period":"1"}`},
	"POST /v1/boards/{board}/load":              {"admin", ` {"key":"old"}`},
	"GET /v1/boards/{board}/hidden":             {"admin", ""},
	"PUT /v1/boards/{board}/hidden/{member}":    {"admin", ""},
	"DELETE /v1/boards/{board}/hidden/{member}": {"admin", ""},
	"GET /v1/members/{member}":                  {"admin", ""},
	"DELETE /v1/members/{member}":               {"admin", ""},
}

const fixture = `{"period":{"every":"manual"},"segments":["country"],"tiers":[{"name":"gold","top":"10%"},{"name":"ok","top":5}],` +
	`"bounds":{"min":0},"profile":"user:{member}","profile_fields":["name"],"public":true}`

// arrange makes the boards "open" and "shut", which differ only in being public.
func (s site) arrange() {
	s.do("FLUSHALL")
	s.do("ZADD", "old", "5", "cy")
	s.do("HSET", "user:ann", "name", "Ann", "email", "secret")
	for name, definition := range map[string]string{"open": fixture, "shut": strings.Replace(fixture, "true", "false", 1)} {
		s.do("LB.CREATE", name, definition)
		s.do("LB.SUBMIT", name, "ann", "1")
		s.do("LB.CLOSE", name, "1")
		s.do("LB.SUBMIT", name, "ann", "2", "SEGMENT", "country", "KR")
	}
}

func requestFor(route, board string) string {
	return strings.NewReplacer("{board}", board, "{member}", "ann", "{dimension}", "country").Replace(route) + routes[route].request
}

// A description is what a client makes of /openapi.json.
type description struct {
	Paths map[string]map[string]struct {
		Security    []map[string]any
		RequestBody struct{ Content content }
		Responses   map[string]struct{ Content content }
	}
	Components struct{ Schemas map[string]*schema }
}

type content map[string]struct{ Schema *schema }

// A schema is read into huma's, so that huma can check a value against it.
type schema struct{ huma.Schema }

func (s *schema) UnmarshalJSON(text []byte) error {
	var v struct {
		Ref                  string `json:"$ref"`
		Type                 any
		Properties           map[string]*schema
		AdditionalProperties json.RawMessage
		Items                *schema
		OneOf                []*schema
		Required             []string
		Enum                 []any
		Pattern, Format      string
	}
	if err := json.Unmarshal(text, &v); err != nil {
		return err
	}
	s.Schema = huma.Schema{Ref: v.Ref, Required: v.Required, Enum: v.Enum, Pattern: v.Pattern, Format: v.Format, Properties: map[string]*huma.Schema{}}
	if types, ok := v.Type.([]any); ok {
		v.Type, s.Nullable = types[0], true
	}
	s.Type, _ = v.Type.(string)
	for name, p := range v.Properties {
		s.Properties[name] = &p.Schema
	}
	for _, choice := range v.OneOf {
		s.OneOf = append(s.OneOf, &choice.Schema)
	}
	if v.Items != nil {
		s.Items = &v.Items.Schema
	}
	if more := new(schema); string(v.AdditionalProperties) == "false" {
		s.AdditionalProperties = false
	} else if json.Unmarshal(v.AdditionalProperties, more) == nil {
		s.AdditionalProperties = &more.Schema
	}
	s.PrecomputeMessages()
	return nil
}

// faults returns the ways in which a body is not as described.
func (d *description) faults(t *testing.T, described content, media, body string) []error {
	media, _, _ = strings.Cut(media, ";")
	entry, ok := described[media]
	if !ok && (body != "" || described != nil) {
		return []error{fmt.Errorf("the media type %q is not described", media)}
	} else if !strings.HasSuffix(media, "json") {
		return nil
	}
	registry := huma.NewMapRegistry("#/components/schemas/", func(reflect.Type, string) string { return "" })
	for name, s := range d.Components.Schemas {
		registry.Map()[name] = &s.Schema
	}
	var result huma.ValidateResult
	huma.Validate(registry, &entry.Schema.Schema, huma.NewPathBuffer(nil, 0), huma.ModeReadFromServer, decode[any](t, body), &result)
	return result.Errors
}

func TestEveryRouteForEveryCaller(t *testing.T) {
	s := start(t, withPasswords)
	d := decode[description](t, s.ask("GET /openapi.json").body)
	unseen := maps.Clone(routes)
	for path, operations := range d.Paths {
		for method, op := range operations {
			route := strings.ToUpper(method) + " " + path
			listed, ok := routes[route]
			if delete(unseen, route); !ok {
				t.Errorf("%s is not in routes: decide who may use it", route)
				continue
			}
			least := slices.Index(callers, listed.least)
			if want := cmp.Or(map[string]int{"visitor": 2}[listed.least], min(least, 1)); len(op.Security) != want {
				t.Errorf("%s is described with the security %v", route, op.Security)
			}
			if body, ok := strings.CutPrefix(listed.request, " "); ok {
				if faults := d.faults(t, op.RequestBody.Content, "application/json", body); faults != nil {
					t.Errorf("%s takes a body that is not as described: %v", route, faults)
				}
			}
			for rank, name := range callers {
				s.arrange()
				caller, board, refusal := s, "open", 401
				if name == "nobody" {
					board = "shut"
				} else if name != "visitor" {
					caller, refusal = s.as(name), 403
				}
				a := caller.ask(requestFor(route, board))
				if rank >= least && a.status/100 != 2 || rank < least && a.status != refusal {
					t.Errorf("%s gives %s %d %.200s, and the least caller is %s", route, name, a.status, a.body, listed.least)
				}
				if strings.Contains(a.body, "secret") && name != "admin" {
					t.Errorf("%s shows %s a profile field that is not listed", route, name)
				}
				response, ok := op.Responses[fmt.Sprint(a.status)]
				if !ok {
					response = op.Responses["default"]
				}
				if faults := d.faults(t, response.Content, a.header.Get("Content-Type"), a.body); faults != nil {
					t.Errorf("%s gives %d %.300s, which is not as described: %v", route, a.status, a.body, faults)
				}
			}
		}
	}
	for route := range unseen {
		t.Errorf("%s is not described", route)
	}
}

func TestAWriterCannotRewriteHistory(t *testing.T) {
	s := start(t, withPasswords).as("writer")
	s.arrange()
	s.expect(`POST shut/scores {"member":"a","score":1,"backfill":true}`, 403, "NOPERM")
	s.expect(`DELETE shut/members/ann?period=1`, 403, "NOPERM")
}

func TestAWrongPasswordIsNotNone(t *testing.T) {
	s := start(t, withPasswords)
	s.arrange()
	for _, header := range []string{"Bearer nonsense", "Basic admin"} {
		if s.with("Authorization", header).expect("GET open/top", 401, "is wrong").header.Get("WWW-Authenticate") == "" {
			t.Error("a 401 does not say how to authenticate")
		}
	}
	if a := s.with("Authorization", "bearer admin").ask("GET shut/hidden"); a.status != 200 {
		t.Errorf("the scheme in lower case gives %s", a.body)
	}
}

func TestPrivateBoardsLookMissing(t *testing.T) {
	s := start(t, withPasswords)
	s.arrange()
	requests := []string{"GET %s/top?window=none", "GET %s/members/nobody", "GET %s/top?count=99999", "OPTIONS %s/top"}
	for route := range routes {
		if strings.Contains(route, "{board}") {
			requests = append(requests, strings.Replace(requestFor(route, "\x00"), "\x00", "%s", 1))
		}
	}
	for _, request := range requests {
		show := func(board string) string {
			a := s.ask(strings.Replace(request, "%s", board, 1))
			a.header.Del("Date")
			return fmt.Sprint(a.status, a.header, a.body)
		}
		for _, key := range []string{"shut", "old", "user:ann"} {
			if got, want := show(key), show("missing"); got != want || !strings.HasPrefix(got, "401") {
				t.Errorf("%s gives for %s\n%s\nand for a missing key\n%s", request, key, got, want)
			}
		}
	}
}

// Even a server with no password, where everyone else is an admin, gives another site only what is public.
func TestOtherSitesGetOnlyWhatIsPublic(t *testing.T) {
	s := start(t)
	s.arrange()
	for _, headers := range [][]string{{"Origin", "https://other.example"}, {"Sec-Fetch-Site", "cross-site"}, {"Sec-Fetch-Site", "same-site"}} {
		for route, listed := range routes {
			for _, board := range []string{"open", "shut"} {
				a := s.with(headers...).ask(requestFor(route, board))
				public := listed.least == "visitor" && board == "open"
				if shared := a.header.Get("Access-Control-Allow-Origin") == "*"; shared != public || (a.status == 403) == (public || listed.least == "nobody") {
					t.Errorf("%s on %s with %v gives %d %v", route, board, headers, a.status, a.header)
				}
			}
		}
	}
	other := s.with("Origin", "https://other.example")
	if a := other.expect("OPTIONS open/events", 204, ""); !strings.Contains(a.header.Get("Access-Control-Allow-Headers"), "Last-Event-ID") {
		t.Errorf("a preflight gives %v", a.header)
	}
	other.expect("OPTIONS shut/events", 403, "only read a public board")
	if a := other.expect("GET open/members/nobody", 404, "has no row"); a.header.Get("Access-Control-Allow-Origin") != "*" {
		t.Error("another site cannot see that a member has no row")
	}
	s.with("Origin", "http://"+s.address).expect("DELETE shut", 204, "")
}

func TestWithNoPasswordOnlyLoopbackNamesAreAnswered(t *testing.T) {
	s := start(t)
	for _, host := range []string{"other.example", "localhost.other.example:80", "127.0.0.1.other.example", "192.0.2.1:8379"} {
		for _, path := range []string{"/v1/boards", "/", "/healthz"} {
			s.with("Host", host).expect("GET "+path, 403, "loopback")
		}
	}
	for _, host := range []string{"localhost", "LOCALHOST:8379", "[::1]:8379", "127.0.0.2"} {
		s.with("Host", host).expect("GET /healthz", 200, "ok")
	}
	start(t, withPasswords).with("Host", "other.example").expect("GET /healthz", 200, "ok")
}
