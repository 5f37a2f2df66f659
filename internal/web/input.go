package web

import (
	"errors"
	"net/http"
	"reflect"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Huma reads only exported fields, so the parts that inputs embed are exported too.

// InDatabase is the input that every route about data has.
type InDatabase struct {
	DB int `query:"db" minimum:"0" maximum:"15" doc:"The database"`
}

func (in *InDatabase) database() int { return in.DB }

// OnBoard is the input of a route under a board.
type OnBoard struct {
	InDatabase
	Board name `path:"board"`
}

func (in *OnBoard) say(command string, args ...string) words {
	return say(command, string(in.Board)).and(args...)
}

// OnMember is the input of a route about one of a board's members.
type OnMember struct {
	OnBoard
	Member name `path:"member"`
}

// A View says which rows to read.
type View struct {
	Period    string `query:"period" doc:"An id, current, previous, or -n for n periods back"`
	Window    string `query:"window"`
	Segment   string `query:"segment" doc:"dimension:value"`
	Cohort    string `query:"cohort" doc:"The member whose cohort to read"`
	Tier      string `query:"tier"`
	Published bool   `query:"published" doc:"Read the latest publication"`
	Sealed    bool   `query:"sealed" doc:"Read the sealed copy"`
}

// of adds the view to a read, whose reply then starts with the view's size and period.
func (v *View) of(read words) (words, error) {
	if v.Segment != "" {
		dimension, value, ok := strings.Cut(v.Segment, ":")
		if !ok {
			return nil, invalid("segment is %.64q; write it as dimension:value, such as country:KR", v.Segment)
		}
		read = read.and("SEGMENT", dimension, value)
	}
	read = read.given("PERIOD", v.Period).given("WINDOW", v.Window).given("COHORT", v.Cohort).given("TIER", v.Tier)
	return read.when(v.Published, "PUBLISHED").when(v.Sealed, "SEALED").and("VERBOSE"), nil
}

// ForRows is the input of a read of rows.
type ForRows struct {
	View
	With string `query:"with" doc:"Extras, joined by commas: meta, profile, tier, time, percentile, change, segment:dimension"`
}

func (in *ForRows) of(read words) (words, extras, error) {
	with, err := parseExtras(in.With)
	if err == nil {
		read, err = in.View.of(with.of(read))
	}
	return read, with, err
}

// A scalar is a JSON string, or a number as it was written. It is nil if it is absent or null.
type scalar []byte

func (scalar) Schema(huma.Registry) *huma.Schema {
	return oneOf(&huma.Schema{Type: huma.TypeString}, &huma.Schema{Type: huma.TypeNumber})
}

var errScalar = errors.New("must be a string or a number")

func (s *scalar) UnmarshalJSON(raw []byte) (err error) {
	switch jsontext.Value(raw).Kind() {
	case '"':
		*s, err = jsontext.AppendUnquote(make(scalar, 0, len(raw)), raw)
	case '0':
		*s = append(*s, raw...)
	case 'n':
	default:
		return errScalar
	}
	return err
}

// A score is a scalar, or an array with one for each field.
type score []byte

func (score) Schema(r huma.Registry) *huma.Schema {
	field := schemaOf[scalar](r)
	return oneOf(append(field.OneOf, arrayOf(field))...)
}

var errScore = errors.New("must be a string, a number, or an array with one of those for each field")

func (s *score) UnmarshalJSON(raw []byte) error {
	var fields []scalar
	if raw[0] != '[' {
		if (*scalar)(s).UnmarshalJSON(raw) != nil {
			return errScore
		}
		return nil
	} else if json.Unmarshal(raw, &fields) != nil || len(fields) == 0 {
		return errScore
	}
	for _, field := range fields {
		if field == nil || strings.Contains(string(field), ",") {
			return errScore
		}
		*s = append(append(*s, field...), ',')
	}
	*s = (*s)[:len(*s)-1]
	return nil
}

var strictly = json.RejectUnknownMembers(true)

// decode reads a body that holds scores. Huma would read it twice, and once with its numbers as doubles.
func decode[T any](body []byte, v *T) error {
	err := json.Unmarshal(body, v, strictly)
	if err == nil {
		return nil
	} else if err := errNotJSON(body); err != nil {
		return err
	}
	wrong, ok := errors.AsType[*json.SemanticError](err)
	switch {
	case !ok:
		return problem(http.StatusBadRequest, "%.256s", err)
	case errors.Is(err, json.ErrUnknownName):
		return invalid("the body has an unknown name, %.64q; the names are %s", wrong.JSONPointer.LastToken(), namesIn[T]())
	case wrong.JSONPointer == "":
		return invalid("expected a JSON object; its names are %s", namesIn[T]())
	case wrong.Err != nil:
		return invalid("%.64s %v", wrong.JSONPointer[1:], wrong.Err)
	}
	kind := map[reflect.Kind]string{reflect.Bool: "true or false", reflect.String: "a string", reflect.Map: "an object"}[wrong.GoType.Kind()]
	return invalid("%s must be %s", strconv.Quote(wrong.JSONPointer.LastToken()), kind)
}

func namesIn[T any]() string {
	var names []string
	for field := range reflect.TypeFor[T]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		names = append(names, name)
	}
	return strings.Join(names, ", ")
}
