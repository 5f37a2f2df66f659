package web

import (
	"reflect"

	"github.com/danielgtaylor/huma/v2"

	"github.com/laurel/laurel/internal/board"
)

// newSchemas returns a registry that describes a definition from its own Go type, so that the two cannot part.
func newSchemas() huma.Registry {
	r := huma.NewMapRegistry("#/components/schemas/", func(t reflect.Type, hint string) string {
		if t == reflect.TypeFor[*board.Period]() { // Period is the one that a board is in
			return "PeriodRule"
		}
		return huma.DefaultSchemaNamer(t, hint)
	})
	r.RegisterTypeAlias(reflect.TypeFor[board.Duration](), reflect.TypeFor[duration]())
	r.RegisterTypeAlias(reflect.TypeFor[board.Text](), reflect.TypeFor[scalar]())
	r.RegisterTypeAlias(reflect.TypeFor[board.Top](), reflect.TypeFor[scalar]())
	r.Schema(reflect.TypeFor[board.Definition](), true, "")
	schemas := r.Map()
	for name, required := range map[string][]string{"Definition": nil, "Field": nil, "PeriodRule": {"every"}} {
		schemas[name].Required = required // the rest have defaults, which a description shows
	}
	for _, choice := range []struct {
		schema, property string
		among            []any
	}{
		{"Definition", "keep", []any{"best", "last", "sum"}},
		{"Definition", "ties", []any{"first", "last", "name"}},
		{"Definition", "ranks", []any{"ordinal", "competition", "dense"}},
		{"Field", "order", []any{"desc", "asc"}},
		{"PeriodRule", "every", []any{"hour", "day", "week", "month", "year", "manual"}},
		{"Window", "calendar", []any{"day", "week", "month", "year", "all"}},
		{"Window", "combine", []any{"sum", "best", "worst", "last"}},
	} {
		schemas[choice.schema].Properties[choice.property].Enum = choice.among
	}
	for _, schema := range schemas {
		schema.PrecomputeMessages()
	}
	return r
}

func oneOf(choices ...*huma.Schema) *huma.Schema { return &huma.Schema{OneOf: choices} }
func arrayOf(item *huma.Schema) *huma.Schema {
	return &huma.Schema{Type: huma.TypeArray, Items: item}
}
func schemaOf[T any](r huma.Registry) *huma.Schema { return r.Schema(reflect.TypeFor[T](), true, "") }

type duration string

func (duration) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{Type: huma.TypeString, Pattern: `^(\d+d)?(\d+h)?(\d+m)?(\d+s)?(\d+ms)?$`, Examples: []any{"1h30m"}}
}

// nullable stands for a T or a null, which huma has no tag for where T is an object.
type nullable[T any] struct{}

func (nullable[T]) Schema(r huma.Registry) *huma.Schema {
	return oneOf(schemaOf[T](r), &huma.Schema{Enum: []any{nil}})
}

// object stands for any JSON object.
type object struct{}

func (object) Schema(huma.Registry) *huma.Schema { return &huma.Schema{Type: huma.TypeObject} }

type definitionPatch struct{}

func (definitionPatch) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{Type: huma.TypeObject, Description: "A merge patch (RFC 7386) of a Definition: null removes a name"}
}
