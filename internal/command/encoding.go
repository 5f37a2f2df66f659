package command

import (
	"math/bits"

	"github.com/laurel/laurel/internal/keyspace"
	"github.com/laurel/laurel/internal/number"
	"github.com/laurel/laurel/internal/ordered"
)

// Laurel stores every collection alike, but keeps track of the form that Redis
// would have given it. OBJECT ENCODING shows that, and it decides a set's order.
const (
	formCompact = iota // of a set: only integers, in order of number
	formListed         // of a set: few members, in order of arrival
	formGrown
)

// Redis's default thresholds.
const (
	maxCompactBytes    = 64
	maxCompactMembers  = 128
	maxCompactFields   = 512
	maxCompactIntegers = 512
	maxCompactList     = 8 << 10
	maxEmbeddedString  = 44
)

// formWith returns a collection's form once it has n rows, this one among them.
func formWith(t keyspace.Type, form uint8, n int, name, value []byte) uint8 {
	most := maxCompactMembers
	switch {
	case form == formGrown || t == keyspace.List:
		return form
	case t == keyspace.Hash:
		most = maxCompactFields
	case t == keyspace.Set && form == formCompact && isInteger(name):
		most = maxCompactIntegers
	case t == keyspace.Set:
		form = formListed
	}
	if n > most || max(len(name), len(value)) > maxCompactBytes {
		return formGrown
	}
	return form
}

func formOf(t keyspace.Type, rows *ordered.Rows) (form uint8) {
	if rows.Len() > maxCompactFields {
		return formGrown
	}
	for row := range rows.All() {
		form = formWith(t, form, rows.Len(), row.Name, row.Value)
	}
	return form
}

func isInteger(b []byte) bool {
	_, ok := number.ParseInt(b)
	return ok
}

func (s *Session) encoding(e *entry) string {
	if e.Type == keyspace.Board {
		return "board"
	}
	if e.Type == keyspace.String {
		switch {
		case e.Form == formCompact && isInteger(e.Bytes):
			return "int"
		case e.Form != formGrown && len(e.Bytes) <= maxEmbeddedString:
			return "embstr"
		}
		return "raw"
	}
	rows := &e.Rows(&s.scratch).Rows
	switch form := max(e.Form, formOf(e.Type, rows)); {
	case e.Type == keyspace.List && listBytes(rows) > maxCompactList:
		return "quicklist"
	case e.Type == keyspace.Set && form == formCompact:
		return "intset"
	case e.Type == keyspace.List || form != formGrown:
		return "listpack"
	case e.Type == keyspace.ZSet:
		return "skiplist"
	}
	return "hashtable"
}

// listBytes returns about what Redis would pack a list into, and stops counting once that is too much.
func listBytes(rows *ordered.Rows) (n int) {
	for row := range rows.All() {
		size := 1 + len(row.Name)
		if v, ok := number.ParseInt(row.Name); ok {
			size = 1 + (bits.Len64(uint64(max(v, ^v)))+3)/8
		} else if len(row.Name) >= maxCompactBytes {
			size++
		}
		if n += size + 1 + min(size/128, 1); n > maxCompactList {
			break
		}
	}
	return n
}
