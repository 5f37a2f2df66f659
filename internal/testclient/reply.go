package testclient

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
)

// Kind is the byte that opens a reply on the wire.
type Kind byte

// The kinds of RESP2, then those that RESP3 adds.
const (
	Status  Kind = '+'
	Error   Kind = '-'
	Integer Kind = ':'
	Bulk    Kind = '$'
	Array   Kind = '*'

	Null      Kind = '_'
	Double    Kind = ','
	Boolean   Kind = '#'
	BigNumber Kind = '('
	BulkError Kind = '!'
	Verbatim  Kind = '='
	Map       Kind = '%'
	Set       Kind = '~'
	Push      Kind = '>'
)

// Reply is one reply, with nothing interpreted away.
type Reply struct {
	Kind  Kind
	Nil   bool    // true for all three nulls: $-1, *-1 and _
	Text  string  // a scalar as it was spelled, numbers included
	Items []Reply // an aggregate's parts; a map's keys and values alternate
}

// Equal reports whether two replies were the same bytes on the wire.
func (r Reply) Equal(other Reply) bool {
	return r.Kind == other.Kind && r.Nil == other.Nil && r.Text == other.Text &&
		slices.EqualFunc(r.Items, other.Items, Reply.Equal)
}

// String prints a reply on one line, keeping the mark of its kind:
//
//	+OK   -ERR syntax error   :1   ,1.5   "bulk"   $-1   *-1   _   ["a" :1]   %["key" "value"]
func (r Reply) String() string {
	mark := string(r.Kind)
	switch {
	case r.Nil && r.Kind != Null:
		return mark + "-1"
	case r.Kind == Bulk:
		return strconv.Quote(r.Text)
	case r.Kind.isBulk():
		return mark + strconv.Quote(r.Text)
	case !r.Kind.isAggregate():
		return mark + r.Text
	case r.Kind == Array:
		mark = ""
	}
	items := make([]string, len(r.Items))
	for i, item := range r.Items {
		items[i] = item.String()
	}
	return mark + "[" + strings.Join(items, " ") + "]"
}

// MarshalJSON gives the form that transcripts use: null, a number for an integer,
// {"error": text}, an array for any aggregate, and a string for all the rest.
func (r Reply) MarshalJSON() ([]byte, error) {
	switch {
	case r.Nil:
		return []byte("null"), nil
	case r.Kind == Integer:
		return []byte(r.Text), nil
	case r.Kind == Error || r.Kind == BulkError:
		return json.Marshal(map[string]string{"error": r.Text})
	case r.Kind.isAggregate():
		return json.Marshal(append([]Reply{}, r.Items...)) // empty is [], not null
	default:
		return json.Marshal(r.Text)
	}
}

func (k Kind) isBulk() bool {
	return k == Bulk || k == BulkError || k == Verbatim
}

func (k Kind) isAggregate() bool {
	return k == Array || k == Map || k == Set || k == Push
}
