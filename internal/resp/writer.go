package resp

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/laurel/laurel/internal/number"
)

// lineRoom holds a line with any number, and a short length before it.
const lineRoom = number.MaxLen + 8

// A Writer gathers replies in Buf, in RESP2 unless RESP3 is set.
type Writer struct {
	Buf   []byte
	RESP3 bool
}

// room returns Buf's length, and Buf with n or more bytes past that. The put
// functions write there from an offset, and return the next.
func (w *Writer) room(n int) (b []byte, i int) {
	if cap(w.Buf)-len(w.Buf) < n {
		w.Buf = slices.Grow(w.Buf, max(n, len(w.Buf)))
	}
	return w.Buf[:cap(w.Buf)], len(w.Buf)
}

func putEnd(b []byte, i int) int {
	binary.LittleEndian.PutUint16(b[i:], '\r'|'\n'<<8)
	return i + 2
}

func putLine(b []byte, i int, kind byte, v int) int {
	b[i] = kind
	return putEnd(b, i+1+number.PutInt(b[i+1:], int64(v)))
}

// shortHeads has the first four bytes of the line that starts each short string.
var shortHeads = func() (heads [100]uint32) {
	for n := range heads {
		heads[n] = binary.LittleEndian.Uint32(fmt.Appendf(nil, "$%d\r\n", n))
	}
	return heads
}()

func (w *Writer) line(kind byte, v int) {
	b, i := w.room(lineRoom)
	w.Buf = w.Buf[:putLine(b, i, kind, v)]
}

func (w *Writer) either(resp2, resp3 string) {
	if w.RESP3 {
		resp2 = resp3
	}
	w.Buf = append(w.Buf, resp2...)
}

// OK writes the status OK.
func (w *Writer) OK() { w.Buf = append(w.Buf, "+OK\r\n"...) }

// Status writes a word or two of the server's own.
func (w *Writer) Status(text string) { w.text('+', text) }

// Error writes an error, whose first word is its code.
func (w *Writer) Error(text string) { w.text('-', text) }

// An error may quote a user's text, where a line end would forge a reply.
var oneLine = strings.NewReplacer("\r", " ", "\n", " ")

func (w *Writer) text(kind byte, text string) {
	w.Buf = append(append(append(w.Buf, kind), oneLine.Replace(text)...), "\r\n"...)
}

// Int writes a whole number.
func (w *Writer) Int(v int) { w.line(':', v) }

// Flag writes 1 for true and 0 for false.
func (w *Writer) Flag(v bool) {
	if v {
		w.Int(1)
	} else {
		w.Int(0)
	}
}

// Bulk writes any bytes.
func (w *Writer) Bulk(v []byte) {
	b, i := w.room(lineRoom + len(v))
	switch n := len(v); {
	case n < 10:
		binary.LittleEndian.PutUint32(b[i:], shortHeads[n])
		i += 4
	case n < len(shortHeads):
		binary.LittleEndian.PutUint64(b[i:], uint64(shortHeads[n])|'\n'<<32)
		i += 5
	default:
		i = putLine(b, i, '$', n)
	}
	w.Buf = w.Buf[:putEnd(b, i+len(v))]
	copy(b[i:], v)
}

// String is Bulk for a string.
func (w *Writer) String(v string) { w.Bulk([]byte(v)) }

// Text writes lines for a person to read.
func (w *Writer) Text(v string) {
	if !w.RESP3 {
		w.String(v)
		return
	}
	w.line('=', len("txt:")+len(v))
	w.Buf = append(append(append(w.Buf, "txt:"...), v...), "\r\n"...)
}

// Float writes a score. Lists of them are most of what a leaderboard sends, so
// the digits of a whole one go straight to their place, with its length put in before.
func (w *Writer) Float(f float64) {
	v, whole := number.Whole(f)
	b, i := w.room(lineRoom)
	switch {
	case w.RESP3:
		b[i] = ','
		i += 1 + number.PutFloat(b[i+1:], f)
	case !whole:
		w.FloatBulk(f)
		return
	case v < 1e9:
		n := number.PutUint(b[i+4:], v)
		binary.LittleEndian.PutUint32(b[i:], shortHeads[n])
		i += 4 + n
	default:
		n := number.PutUint(b[i+5:], v)
		binary.LittleEndian.PutUint32(b[i:], shortHeads[n])
		b[i+4] = '\n'
		i += 5 + n
	}
	w.Buf = w.Buf[:putEnd(b, i)]
}

// IntBulk writes a whole number as a string.
func (w *Writer) IntBulk(v int64) {
	if v >= 0 && v < 1e9 {
		b, i := w.room(lineRoom)
		n := number.PutUint(b[i+4:], uint64(v))
		binary.LittleEndian.PutUint32(b[i:], shortHeads[n])
		w.Buf = w.Buf[:putEnd(b, i+4+n)]
		return
	}
	var digits [number.MaxLen]byte
	w.Bulk(digits[:number.PutInt(digits[:], v)])
}

// Ranked starts a list of n replies, and writes the first, which is a rank.
func (w *Writer) Ranked(n, rank int) {
	if n > 9 {
		w.Array(n)
		w.Int(rank)
		return
	}
	b, i := w.room(lineRoom)
	binary.LittleEndian.PutUint64(b[i:], '*'|uint64('0'+n)<<8|'\r'<<16|'\n'<<24|':'<<32)
	w.Buf = w.Buf[:putEnd(b, i+5+number.PutUint(b[i+5:], uint64(rank)))]
}

// FloatBulk writes a score as a string, in either protocol.
func (w *Writer) FloatBulk(f float64) {
	var digits [number.MaxLen]byte
	w.Bulk(digits[:number.PutFloat(digits[:], f)])
}

// Null writes the absence of a string.
func (w *Writer) Null() { w.either("$-1\r\n", "_\r\n") }

// NullArray writes the absence of an array.
func (w *Writer) NullArray() { w.either("*-1\r\n", "_\r\n") }

// Array starts a list of n replies.
func (w *Writer) Array(n int) { w.line('*', n) }

// Pair starts a list of two replies.
func (w *Writer) Pair() { w.Buf = append(w.Buf, "*2\r\n"...) }

// Map starts n pairs of a name and a value.
func (w *Writer) Map(n int) {
	if w.RESP3 {
		w.line('%', n)
	} else {
		w.Array(2 * n)
	}
}

// Set starts n replies in no order.
func (w *Writer) Set(n int) { w.aggregate('~', n) }

// Push starts a message of n parts that answers no request.
func (w *Writer) Push(n int) { w.aggregate('>', n) }

func (w *Writer) aggregate(resp3 byte, n int) {
	if w.RESP3 {
		w.line(resp3, n)
	} else {
		w.Array(n)
	}
}

// Strings writes a list of strings.
func (w *Writer) Strings(list []string) {
	w.Array(len(list))
	for _, s := range list {
		w.String(s)
	}
}
