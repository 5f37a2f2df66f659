package web

import (
	"slices"
	"strings"
)

// Rows go from RESP to JSON with nothing made in between. These types describe what that writes.

// A Row is one member's place. It has each extra that was asked for.
type Row struct {
	Rank          int                `json:"rank"`
	Member        *string            `json:"member" doc:"Null in a sealed copy, once the member is erased"`
	MemberEncoded string             `json:"member_encoded,omitempty" doc:"The name percent-encoded, if it is not UTF-8"`
	Score         string             `json:"score" doc:"Its fields, joined by commas"`
	Meta          *string            `json:"meta,omitempty" nullable:"true"`
	Profile       nullable[profile]  `json:"profile,omitzero"`
	Tier          *string            `json:"tier,omitempty" nullable:"true"`
	Time          *string            `json:"time,omitempty" nullable:"true" format:"date-time"`
	Percentile    *float64           `json:"percentile,omitempty" nullable:"true" doc:"The share of the rows with a worse score"`
	Change        *int               `json:"change,omitempty" nullable:"true" doc:"Places gained since the latest publication"`
	Segments      map[string]*string `json:"segments,omitempty"`
}

type profile map[string]string

// A Scope is what the answer to a read says of its view.
type Scope struct {
	Total  int     `json:"total" doc:"The rows in the whole view"`
	Period *string `json:"period"`
}

// A List is some rows of a view.
type List struct {
	Scope
	Rows []Row `json:"rows" nullable:"false"`
}

// A Standing is one row of a view.
type Standing struct {
	Scope
	Row
}

// extras are the items that each row gets. Segments come last, as they share an object.
type extras struct{ names, dimensions []string }

var extraNames = []string{"meta", "profile", "tier", "time", "percentile", "change"}

func parseExtras(list string) (e extras, err error) {
	if list == "" {
		return e, nil
	}
	for item := range strings.SplitSeq(list, ",") {
		to := &e.names
		if dimension, ok := strings.CutPrefix(item, "segment:"); ok {
			to, item = &e.dimensions, dimension
		} else if !slices.Contains(extraNames, item) {
			return e, invalid("with has no extra %.64q; it takes %s and segment:DIMENSION", item, strings.Join(extraNames, ", "))
		}
		if !slices.Contains(*to, item) {
			*to = append(*to, item)
		}
	}
	return e, nil
}

func (e *extras) of(read words) words {
	for _, name := range e.names {
		read = read.and("WITH" + name)
	}
	for _, dimension := range e.dimensions {
		read = read.and("WITHSEGMENT", dimension)
	}
	return read
}

// appendScope takes the start of a VERBOSE reply, and opens an object with it.
func (r *reply) appendScope(b []byte) []byte {
	r.Count()
	b = r.appendNumber(append(b, `{"total":`...))
	return append(r.appendString(append(b, `,"period":`...)), ',')
}

// appendRows takes an array of rows, and ends a List with them.
func (r *reply) appendRows(b []byte, with *extras) []byte {
	b = r.appendArray(append(b, `"rows":`...), func(b []byte) []byte { return r.appendRow(append(b, '{'), with) })
	return append(b, '}')
}

// appendRow takes a row, and ends an object with it.
func (r *reply) appendRow(b []byte, with *extras) []byte {
	r.Count()
	b = r.appendNumber(append(b, `"rank":`...))
	b = r.appendName(append(b, ','), "member")
	b = append(append(append(b, `,"score":"`...), r.Text()...), '"')
	for _, name := range with.names {
		switch b = append(append(append(b, `,"`...), name...), `":`...); name {
		case "profile":
			b = r.appendProfile(b)
		case "percentile", "change":
			b = r.appendNumber(b)
		default:
			b = r.appendString(b)
		}
	}
	if len(with.dimensions) > 0 {
		b = append(b, `,"segments":{`...)
		for _, dimension := range with.dimensions {
			b = append(r.appendString(append(appendString(b, []byte(dimension)), ':')), ',')
		}
		b[len(b)-1] = '}'
	}
	return append(b, '}')
}

func (r *reply) appendProfile(b []byte) []byte {
	if r.Null() {
		return append(b, "null"...)
	}
	b = append(b, '{')
	for i := range r.Count() {
		if i > 0 {
			b = append(b, ',')
		}
		b = r.appendString(append(r.appendString(b), ':'))
	}
	return append(b, '}')
}
