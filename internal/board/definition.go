package board

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"reflect"
	"strconv"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"github.com/laurel/laurel/internal/calendar"
)

// A Definition is a board's rules, as docs/boards.md describes them. One that has been parsed never changes.
type Definition struct {
	Fields        []Field            `json:"fields,omitzero"`
	Keep          string             `json:"keep,omitzero"`
	Ties          string             `json:"ties,omitzero"`
	Ranks         string             `json:"ranks,omitzero"`
	Period        *Period            `json:"period,omitzero"`
	Windows       map[string]*Window `json:"windows,omitempty"`
	HalfLife      *Duration          `json:"half_life,omitzero"`
	DropBelow     *Text              `json:"drop_below,omitzero"`
	Segments      []string           `json:"segments,omitempty"`
	Cohorts       *Cohorts           `json:"cohorts,omitzero"`
	Tiers         []Tier             `json:"tiers,omitempty"`
	TiersWithin   *string            `json:"tiers_within,omitzero"`
	Bounds        *Bounds            `json:"bounds,omitzero"`
	Rate          *Rate              `json:"rate,omitzero"`
	MaxSize       *int               `json:"max_size,omitzero"`
	Dedupe        *Duration          `json:"dedupe,omitzero"`
	Publish       *Duration          `json:"publish,omitzero"`
	Profile       *string            `json:"profile,omitzero"`
	ProfileFields []string           `json:"profile_fields,omitzero"`
	Public        bool               `json:"public"`
	Mirror        *Mirror            `json:"mirror,omitzero"`

	// What was given, without defaults: a default may follow from what a patch changes.
	given []byte

	scoreBytes, keyBytes int
	whole                bool
	dropBelow            []byte // as a first field is stored
}

// A Field is one part of a score.
type Field struct {
	Name     string `json:"name"`
	Order    string `json:"order,omitzero"`
	Decimals int    `json:"decimals"`
	Type     string `json:"type,omitzero"`
}

// A Period says when a board starts afresh.
type Period struct {
	Every     string   `json:"every"`
	Zone      string   `json:"zone,omitzero"`
	Start     string   `json:"start,omitzero"`
	WeekStart string   `json:"week_start,omitzero"`
	Grace     Duration `json:"grace"`
	History   *int64   `json:"history,omitzero"`

	calendar calendar.Calendar
}

// A Window is a live total over periods.
type Window struct {
	Last       *int64  `json:"last,omitzero"`
	Calendar   string  `json:"calendar,omitzero"`
	Combine    string  `json:"combine,omitzero"`
	Weights    []int64 `json:"weights,omitzero"`
	RequireAll bool    `json:"require_all,omitzero"`
}

// Cohorts are leagues that fill in order of arrival.
type Cohorts struct {
	Size   int64  `json:"size"`
	Within string `json:"within,omitzero"`
}

// A Tier is a named band of rows.
type Tier struct {
	Name  string `json:"name"`
	Top   *Top   `json:"top,omitzero"`
	Score *Text  `json:"score,omitzero"`

	score []byte // as a first field is stored
}

// Bounds limit a submission's first field.
type Bounds struct {
	Min *Text `json:"min,omitzero"`
	Max *Text `json:"max,omitzero"`

	min, max []byte // as a first field is stored
}

// A Rate limits how often each member may submit.
type Rate struct {
	Max int      `json:"max"`
	Per Duration `json:"per"`
}

// A Mirror says how much of each open list the server's mirrors hold, and how often they are brought up to date.
type Mirror struct {
	Top   *int      `json:"top,omitzero"`
	Every *Duration `json:"every,omitzero"`
}

// The words of a definition that the rules act on.
const (
	best, last, sum, worst = "best", "last", "sum", "worst"
	first, byName          = "first", "name"
	ordinal, competition   = "ordinal", "competition"
	dense                  = "dense"
	desc, asc, float       = "desc", "asc", "float"
	manual, all            = "manual", "all"
)

const (
	maxDefinitionBytes = 256 << 10
	errLongDefinition  = Error("ERR a definition may have at most 256 KiB, where each of <, > and & counts as six bytes")
)

// Parse reads and checks a definition, and fills in its defaults.
func Parse(text []byte) (*Definition, error) {
	d := new(Definition)
	if err := decode(text, d); err != nil {
		return nil, err
	}
	// What is kept must be readable again, and its escapes may have made it longer.
	if d.given, _ = json.Marshal(d); len(d.given) > maxDefinitionBytes {
		return nil, errLongDefinition
	}
	return d, d.complete()
}

func decode(text []byte, d *Definition) error {
	if len(text) > maxDefinitionBytes {
		return errLongDefinition
	} else if !bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) {
		return errorf(`a definition is a JSON object, such as {"keep":"sum"}; in a shell, put it in single quotes`)
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	var tree any
	err := cmp.Or(json.Unmarshal(text, &tree), decoder.Decode(d))
	if name := capitalised(tree, false); err == nil && name != "" {
		err = errors.New(strconv.Quote(name))
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return errorf("%s must be %s, not %.64s", wrong.Field, kindOf(wrong.Type), strings.TrimPrefix(wrong.Value, "number "))
	} else if _, ok := errors.AsType[*json.SyntaxError](err); ok {
		return errorf("the definition is not valid JSON: %v", err)
	} else if err != nil {
		return errorf("the definition has an unknown name, %.64s; %s", strings.TrimPrefix(err.Error(), "json: unknown field "), knownNames)
	}
	return nil
}

// capitalised finds a name that the decoder takes in any case. A patch would not, and would then change nothing.
func capitalised(tree any, ownNames bool) (found string) {
	switch tree := tree.(type) {
	case []any:
		for _, item := range tree {
			found = cmp.Or(found, capitalised(item, false))
		}
	case map[string]any:
		for name, value := range tree {
			if found = cmp.Or(found, capitalised(value, name == "windows" && !ownNames)); !ownNames && name != strings.ToLower(name) {
				return name
			}
		}
	}
	return found
}

// kindOf says what JSON a type is read from.
func kindOf(t reflect.Type) string {
	if spelt, ok := reflect.New(t).Interface().(interface{ spelling() string }); ok {
		return spelt.spelling()
	}
	switch t.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice:
		return "an array"
	case reflect.Struct, reflect.Map:
		return "an object"
	}
	return "a whole number"
}

var knownNames = "the names are " + namesIn(reflect.TypeFor[Definition]())

func namesIn(t reflect.Type) string {
	var names []string
	for field := range t.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		inner := field.Type
		for inner.Kind() == reflect.Pointer || inner.Kind() == reflect.Slice || inner.Kind() == reflect.Map {
			inner = inner.Elem()
		}
		if name == "" {
			continue
		} else if inner.Kind() == reflect.Struct && namesIn(inner) != "" {
			name += " (" + namesIn(inner) + ")"
		}
		names = append(names, name)
	}
	return strings.Join(names, ", ")
}

// Patch returns the definition that a merge patch (RFC 7386) makes of this one.
func (d *Definition) Patch(patch []byte) (*Definition, error) {
	// Decoding the patch itself finds an unknown name even where its value is null.
	if err := decode(patch, new(Definition)); err != nil {
		return nil, err
	}
	merged, err := jsonpatch.MergePatch(d.given, patch)
	if err != nil {
		return nil, errorf("the patch cannot be applied: %v", err)
	}
	patched, err := Parse(merged)
	if err != nil {
		return nil, err
	}
	return patched, d.CanBecome(patched)
}

// CanBecome refuses another definition that would reorder a board's stored scores.
func (d *Definition) CanBecome(other *Definition) error {
	if name := d.fixed().Difference(other.fixed()); name != "" {
		return errorf("%s cannot be altered, as stored scores depend on it%s; create another board", name, fixedParts[name])
	}
	return nil
}

var fixedParts = map[string]string{"period": " (only its grace and history can)"}

// fixed returns the parts that no patch may change.
func (d *Definition) fixed() *Definition {
	fixed := &Definition{Fields: d.Fields, Keep: d.Keep, Ties: d.Ties, HalfLife: d.HalfLife, Cohorts: d.Cohorts}
	if p := d.Period; p != nil {
		fixed.Period = &Period{Every: p.Every, Zone: p.Zone, Start: p.Start, WeekStart: p.WeekStart}
	}
	return fixed
}

// Difference returns the first name whose value differs in two definitions, if there is one.
func (d *Definition) Difference(other *Definition) string {
	var values [2]map[string]json.RawMessage
	for i, each := range [...]*Definition{d, other} {
		text, _ := json.Marshal(each)
		_ = json.Unmarshal(text, &values[i])
	}
	for field := range reflect.TypeFor[Definition]().Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); !bytes.Equal(values[0][name], values[1][name]) {
			return name
		}
	}
	return ""
}

func (d *Definition) fades() bool  { return d.HalfLife != nil }
func (d *Definition) manual() bool { return d.Period != nil && d.Period.Every == manual }

// dimensions returns the names of the segments' dimensions, after that of the cohorts.
func (d *Definition) dimensions() []string {
	if d.Cohorts == nil {
		return d.Segments
	}
	return append([]string{cohortName}, d.Segments...)
}

func (w *Window) rolling() bool { return w.Last != nil }

// closes reports whether the window is one of many, which end.
func (w *Window) closes() bool { return !w.rolling() && w.Calendar != all }
