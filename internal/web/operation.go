package web

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/laurel/laurel/internal/board"
)

// An operation is a route, and what the OpenAPI description says of it besides its input.
type operation struct {
	route, id, summary string
	audience           audience
	takes              any      // the type of a body that the handler decodes itself
	gives              any      // the type of the answer, if it is JSON
	media              []string // the answer's media types, if it is not
	also               int      // another status that it succeeds with
	reads              bool     // it writes nothing, though it is no GET

	plain func(*call, OnBoard) error // if set, it takes the requests that have no query; see shortcut
}

func (s *Server) newAPI() huma.API {
	return humago.New(s.mux, huma.Config{
		OpenAPI: &huma.OpenAPI{
			OpenAPI: "3.1.0",
			Info:    &huma.Info{Title: "Laurel", Version: s.config.Version, Description: "A durable leaderboard server. Names in paths are percent-encoded."},
			Components: &huma.Components{
				Schemas:         newSchemas(),
				SecuritySchemes: map[string]*huma.SecurityScheme{"password": {Type: "http", Scheme: "bearer", Description: "Needed only if the server has one"}},
			},
		},
		// Unlike encoding/json, this refuses text that is not UTF-8, where a silent change would name some other member.
		Formats: map[string]huma.Format{"application/json": jsonFormat, "json": jsonFormat}, DefaultFormat: "application/json",
		Transformers: []huma.Transformer{restate},
	})
}

var jsonFormat = huma.Format{
	Marshal: func(w io.Writer, v any) error {
		_, err := w.Write(append(appendValue(nil, v), '\n'))
		return err
	},
	Unmarshal: func(text []byte, v any) error { return json.Unmarshal(text, v, strictly) }, // huma checks names in any case
}

// errNotJSON returns the problem with a body that is not one JSON value, if it is not.
func errNotJSON(body []byte) error {
	if err := json.Unmarshal(body, new(jsontext.Value)); err != nil {
		return problem(http.StatusBadRequest, "the body is not valid JSON: %.256s", strings.TrimPrefix(err.Error(), "jsontext: "))
	}
	return nil
}

// inDatabase is the input of a route about data.
type inDatabase interface{ database() int }

// register adds a route. Huma fills in and checks the input, and the handler writes the answer or returns an error.
func register[Input any](s *Server, o operation, handle func(*call, *Input) error) {
	method, path, _ := strings.Cut(o.route, " ")
	var known []string
	observe := s.metrics.observer(o.id)
	_, onData := any(new(Input)).(inDatabase)
	writes := method != http.MethodGet && !o.reads
	guard := func(c *call, next func() error) {
		defer observe(c, time.Now())
		switch err := cmp.Or(c.identify(o.audience), c.inspect(known)); {
		case err != nil:
			c.refuse(err)
		case writes && !s.leads():
			c.refuse(c.forward(next))
		case onData:
			c.refuse(c.afterPosition(next))
		default:
			c.refuse(next())
		}
		c.release()
	}
	if o.plain != nil {
		s.addShortcut(method, path, func(c *call, in OnBoard) {
			guard(c, func() error {
				if err := c.session().use(0); err != nil {
					return err
				}
				return o.plain(c, in)
			})
		})
	}
	op := huma.Operation{
		Method: method, Path: path, OperationID: o.id, Summary: o.summary,
		MaxBodyBytes: maxBodyBytes,
		Middlewares: huma.Middlewares{func(ctx huma.Context, next func(huma.Context)) {
			guard(callOf(ctx), func() error {
				next(ctx)
				return nil
			})
		}},
	}
	huma.Register(s.api, op, func(_ context.Context, in *Input) (*huma.StreamResponse, error) {
		return &huma.StreamResponse{Body: func(ctx huma.Context) {
			c, err := callOf(ctx), error(nil)
			if db, ok := any(in).(inDatabase); ok {
				err = c.session().use(db.database())
			}
			if err == nil {
				err = handle(c, in)
			}
			c.refuse(err)
		}}, nil
	})
	item := s.api.OpenAPI().Paths[path]
	added := map[string]*huma.Operation{"GET": item.Get, "PUT": item.Put, "POST": item.Post, "PATCH": item.Patch, "DELETE": item.Delete}[method]
	for _, p := range added.Parameters {
		if p.In == "query" {
			known = append(known, p.Name)
		}
	}
	o.describe(added, s.api.OpenAPI().Components.Schemas)
	describePosition(added, onData)
	if o.audience == public {
		s.handle("OPTIONS "+path, (*call).preflight)
	}
}

func callOf(ctx huma.Context) *call {
	_, w := humago.Unwrap(ctx)
	return w.(*call)
}

// handle adds a route that takes no input, and that the description leaves out.
func (s *Server) handle(pattern string, handle func(*call) error) {
	s.mux.HandleFunc(pattern, func(w http.ResponseWriter, _ *http.Request) {
		c := w.(*call)
		c.refuse(handle(c))
		c.release()
	})
}

// describe completes what huma has found out from the input.
func (o *operation) describe(op *huma.Operation, schemas huma.Registry) {
	content := func(media string, v any) map[string]*huma.MediaType {
		return map[string]*huma.MediaType{media: {Schema: schemas.Schema(reflect.TypeOf(v), true, "")}}
	}
	if o.takes != nil {
		op.RequestBody.Content = content("application/json", o.takes)
		_, defaults := o.takes.(board.Definition)
		op.RequestBody.Required = !defaults
	}
	op.Responses = map[string]*huma.Response{"default": {Description: "A problem", Content: content(problemType, Problem{})}}
	respond := func(status int, content map[string]*huma.MediaType) {
		op.Responses[strconv.Itoa(status)] = &huma.Response{Description: http.StatusText(status), Content: content}
	}
	switch {
	case o.gives != nil:
		respond(http.StatusOK, content("application/json", o.gives))
	case o.media != nil:
		respond(http.StatusOK, map[string]*huma.MediaType{})
		for _, media := range o.media {
			op.Responses["200"].Content[media] = content(media, "")[media]
		}
	default:
		respond(http.StatusNoContent, nil)
	}
	if o.also == http.StatusNotModified {
		respond(o.also, nil)
		op.Responses["200"].Headers = map[string]*huma.Param{"ETag": {Schema: &huma.Schema{Type: huma.TypeString}}}
		op.Parameters = append(op.Parameters, &huma.Param{Name: "If-None-Match", In: "header", Schema: &huma.Schema{Type: huma.TypeString}})
	} else if o.also != 0 {
		respond(o.also, op.Responses["200"].Content)
	}
	if o.audience != everyone {
		op.Security = []map[string][]string{{"password": {}}}
	}
	if o.audience == public {
		op.Security, op.Description = append(op.Security, map[string][]string{}), "A public board needs no password, and answers other origins."
	}
}

// inspect refuses what huma would pass over in silence: a client that misspells a view must not get another.
func (c *call) inspect(known []string) error {
	if c.request.ContentLength > maxBodyBytes {
		return errTooLarge
	} else if c.request.ContentLength != 0 {
		c.request.Header["Content-Type"] = jsonType // curl -d calls it a form
	}
	var seen uint64
	for pair := range strings.SplitSeq(c.request.URL.RawQuery, "&") {
		key, value, _ := strings.Cut(pair, "=")
		_, err := url.QueryUnescape(value)
		switch i := slices.Index(known, key); {
		case pair == "":
		case i < 0:
			return invalid("this route has no query parameter %.64q; it takes %s", key, cmp.Or(strings.Join(known, ", "), "none"))
		case err != nil:
			return problem(http.StatusBadRequest, "%s has a %% that starts no escape; write it as %%25", key)
		case seen&(1<<i) != 0:
			return invalid("%s is given twice; give it once", key)
		default:
			seen |= 1 << i
		}
	}
	return nil
}

// keepEscapes makes a path stay percent-encoded until a name is taken from it.
// The mux would else take "%2F" for the path's end, and ".." for a step back.
func keepEscapes(u *url.URL) {
	if u.RawPath == "" && !strings.Contains(u.Path, "%") && !strings.Contains(u.Path, "/.") {
		return
	}
	u.Path, u.RawPath = strings.ReplaceAll(cmp.Or(u.RawPath, u.EscapedPath()), "/.", "/%2E"), ""
}

// A name is a part of a path. It may hold any bytes.
type name string

// OnParamSet is called by huma once it has filled the name in.
func (n *name) OnParamSet(bool, any) { *n = name(unescape(string(*n))) }

func unescape(part string) string {
	text, _ := url.PathUnescape(part) // net/http has refused a path with a bad escape
	return text
}

// noRoute answers a request that no route matches.
func (c *call) noRoute() error {
	var allowed []string
	for _, method := range []string{"GET", "PUT", "PATCH", "POST", "DELETE"} {
		if _, pattern := c.server.mux.Handler(&http.Request{Method: method, URL: c.request.URL}); strings.HasPrefix(pattern, method) {
			allowed = append(allowed, method)
		}
	}
	if allowed == nil {
		return errNoRoute
	}
	c.Header().Set("Allow", strings.Join(allowed, ", "))
	return problem(http.StatusMethodNotAllowed, "this route does not take %.16s; use %s", c.request.Method, strings.Join(allowed, " or "))
}
