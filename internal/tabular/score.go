package tabular

import (
	"bytes"
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/text/width"

	"github.com/laurel/laurel/internal/number"
)

// The decimal marks, in the order of their ways.
const marks = ".,"

func isWhole(text []byte) bool {
	if len(text) > 1 && text[0] == '-' {
		text = text[1:]
	}
	return allDigits(text)
}

func allDigits(text []byte) bool {
	for _, c := range text {
		if !isDigit(c) {
			return false
		}
	}
	return len(text) > 0
}

// plainSigns turns full-width and typographic signs into ASCII.
func plainSigns(text string) string { return typographic.Replace(width.Fold.String(text)) }

var typographic = strings.NewReplacer("\u2212", "-", "\u2019", "'", "\u00a0", " ", "\u202f", " ", "\u2009", " ", "\u2007", " ")

// appendNumber appends a number as a board reads it, if it is one with that decimal mark.
func appendNumber(b, text []byte, mark byte) ([]byte, bool) {
	if !isASCII(text) {
		text = []byte(plainSigns(string(text)))
	}
	if bytes.IndexByte(text, ':') >= 0 {
		return appendLap(b, text, mark)
	}
	if len(text) > 0 && text[0] == '-' {
		b, text = append(b, '-'), text[1:]
	} else {
		text = bytes.TrimPrefix(text, []byte("+"))
	}
	text, exponent := cutExponent(text)
	whole, fraction, marked := bytes.Cut(text, []byte{mark})
	ok := len(fraction) == 0 || allDigits(fraction)
	switch {
	case allDigits(whole):
		b = append(b, whole...)
	case len(whole) == 0:
		b, ok = append(b, '0'), allDigits(fraction)
	case ok:
		b, ok = appendGroups(b, whole)
		ok = ok && exponent == nil
	}
	if marked && len(fraction) > 0 {
		b = append(append(b, '.'), fraction...)
	}
	if exponent != nil {
		_, err := strconv.ParseInt(string(exponent), 10, 16)
		b, ok = append(append(b, 'e'), exponent...), ok && err == nil
	}
	return b, ok
}

func cutExponent(text []byte) (mantissa, exponent []byte) {
	for i, c := range text {
		if c == 'e' || c == 'E' {
			return text[:i], text[i+1:]
		}
	}
	return text, nil
}

// appendGroups appends digits that are grouped in threes, or as in India: 12,34,567.
func appendGroups(b, text []byte) ([]byte, bool) {
	first := bytes.IndexAny(text, ".,' ")
	if first < 1 || first > 3 || text[0] == '0' || !allDigits(text[:first]) {
		return b, false
	}
	between, size := text[first], 3
	if between == ',' && first < 3 && len(text) > first+4 && text[first+3] == between {
		size = 2
	}
	b = append(b, text[:first]...)
	for text = text[first:]; len(text) > 0; text = text[1+size:] {
		if len(text) <= 4 {
			size = 3
		} else if len(text) == 1+size {
			return b, false
		}
		if len(text) <= size || text[0] != between || !allDigits(text[1:1+size]) {
			return b, false
		}
		b = append(b, text[1:1+size]...)
	}
	return b, size == 3
}

var lapTime = regexp.MustCompile(`^(?:(\d{1,6}):([0-5]\d)|(\d{1,6})):([0-5]\d)(?:([.,])(\d+))?$`)

// appendLap appends [h:]m:ss[.fff] as seconds.
func appendLap(b, text []byte, mark byte) ([]byte, bool) {
	m := lapTime.FindSubmatch(text)
	if m == nil || m[5] != nil && m[5][0] != mark {
		return b, false
	}
	b = strconv.AppendInt(b, int64(valueOf(m[1])*3600+(valueOf(m[2])+valueOf(m[3]))*60+valueOf(m[4])), 10)
	if m[5] != nil {
		b = append(append(b, '.'), m[6]...)
	}
	return b, true
}

// valueOf reads a few digits. None are zero.
func valueOf[T string | []byte](digits T) (v int) {
	for i := range len(digits) {
		v = v*10 + int(digits[i]-'0')
	}
	return v
}

// A Field is what a new board needs in order to hold a column of scores.
type Field struct {
	Decimals int
	Float    bool // no number of decimals holds them all
	Laps     bool // some are lap times
}

const (
	maxDecimals = 9  // that a board's field may have
	safeDigits  = 18 // any number with as many fits a field
	floatDigits = 17 // a number with more was not a double before, and would lose some as one
)

// An extent is the range of a column's scores so far.
type extent struct {
	needed, written int // decimals, without and with the zeros at the end
	excess          int // of the most decimals, how many would make some score overflow
	laps            bool
	unfit           int // the first line whose score no float holds
}

func (e *extent) add(plain []byte, line int) {
	mantissa, exponent := cutExponent(bytes.TrimPrefix(plain, []byte("-")))
	whole, fraction, _ := bytes.Cut(mantissa, []byte("."))
	significant, shift := len(bytes.TrimRight(fraction, "0")), 0
	if exponent == nil {
		e.written = max(e.written, len(fraction))
	} else if shift, _ = strconv.Atoi(string(exponent)); significant == 0 {
		significant = len(bytes.TrimRight(whole, "0")) - len(whole)
	}
	e.needed = max(e.needed, significant-shift)
	for e.excess <= maxDecimals && len(whole)+shift+maxDecimals-e.excess > safeDigits {
		if _, err := number.ParseScaled(plain, maxDecimals-e.excess); !errors.Is(err, number.ErrRange) {
			break
		}
		e.excess++
	}
	if e.unfit == 0 && (exponent != nil || len(mantissa) >= floatDigits-1) && !fitsFloat(plain, mantissa) {
		e.unfit = line
	}
}

// fitsFloat reports whether a double keeps every digit of a number.
func fitsFloat(plain, mantissa []byte) bool {
	digitsOf := func(b []byte) []byte { return bytes.Trim(bytes.ReplaceAll(b, []byte("."), nil), "0") }
	digits := digitsOf(mantissa)
	v, err := strconv.ParseFloat(string(plain), 64)
	if err != nil || len(digits) > floatDigits {
		return false
	}
	for _, precision := range [...]int{-1, len(digits) - 1} {
		if back, _ := cutExponent(strconv.AppendFloat(nil, math.Abs(v), 'e', precision, 64)); bytes.Equal(digitsOf(back), digits) {
			return true
		}
	}
	return len(digits) == floatDigits && bytes.IndexByte(mantissa, '.') >= 0 // some printers do not round the last
}

// field keeps zeros at the end of scores, as in 83.450, unless a program added them to whole numbers.
func (e *extent) field(exported bool) Field {
	room := maxDecimals - e.excess
	switch {
	case e.needed > room:
		return Field{Float: true, Laps: e.laps}
	case e.needed == 0 && !e.laps && !exported:
		return Field{}
	}
	return Field{Decimals: max(e.needed, min(e.written, room)), Laps: e.laps}
}
