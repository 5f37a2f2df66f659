package tabular

import (
	"bytes"
	"errors"
	"math/bits"
	"regexp"
	"slices"

	"github.com/laurel/laurel/internal/number"
)

// errEdited ends a reading that took a file for an export. People write that header too, and edit exports.
var errEdited = errors.New("the file is not as an export is written")

const jsonString = `"(?:[^"\\]|\\.)*"`

var exportedJSON = regexp.MustCompile(`^\{"rank":(\d+),"member":(?:null|` + jsonString + `),` + jsonString + `:([^,}]+)`)

// An audit follows the rows of what starts as an export.
type audit struct {
	rank  int64
	field []byte // the score's first
	trend trend
	spelt []byte

	decimals uint64 // a bit for each count of them that the field has had
	padded   bool   // some ended in a zero
}

// asExported reports whether a Writer could have written a row of standings so, after those before it.
func (r *records) asExported() bool {
	a, cells := &r.audit, r.cells
	var field []byte
	if r.json {
		m := exportedJSON.FindSubmatch(r.raw)
		if m == nil {
			return false
		}
		field = m[2]
	} else {
		a.spelt = a.spelt[:0]
		for i, cell := range cells {
			if i != 1 && isPlain(cell) {
				a.spelt = append(append(a.spelt, cell...), ',')
			} else {
				a.spelt = append(appendCSV(a.spelt, unguard(cell)), ',')
			}
		}
		if len(cells) != len(r.names) || !bytes.Equal(a.spelt[:len(a.spelt)-1], bytes.TrimRight(r.raw, "\r\n")) {
			return false
		}
		field = cells[2]
	}
	for i := 1; i <= len(r.o.Scores); i++ {
		if len(r.wanted[i]) > 0 && (!isPlain(r.wanted[i]) || r.json && !r.literal[i]) {
			return false
		}
	}
	rank, ok := number.ParseInt(r.rank)
	if !ok || rank < max(a.rank, 1) || !isPlain(field) {
		return false
	} else if a.field != nil {
		a.trend.add(compareNumbers(field, a.field), r.line)
	}
	a.rank, a.field = rank, append(a.field[:0], field...)
	// An exact field always has as many decimals, and a float has no zeros at its end.
	mantissa, _ := cutExponent(field)
	_, fraction, _ := bytes.Cut(mantissa, []byte("."))
	a.decimals, a.padded = a.decimals|1<<len(fraction), a.padded || bytes.HasSuffix(fraction, []byte("0"))
	return !a.trend.mixed() && (!a.padded || bits.OnesCount64(a.decimals) == 1)
}

// mayBeGrouped reports whether the floats are such as 1.234 and 950, where a person would mean thousands.
func (a *audit) mayBeGrouped() bool { return a.decimals == 1<<0|1<<3 }

// isPlain reports whether a number is spelt as a board spells it.
func isPlain(text []byte) bool {
	mantissa, exponent := cutExponent(bytes.TrimPrefix(text, []byte("-")))
	whole, fraction, marked := bytes.Cut(mantissa, []byte("."))
	return allDigits(whole) && (whole[0] != '0' || len(whole) == 1) && (!marked || allDigits(fraction)) &&
		(exponent == nil || !slices.Contains(text, 'E') && isWhole(bytes.TrimPrefix(exponent, []byte("+"))))
}
