package resp

import (
	"encoding/binary"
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

// room returns n or more bytes past the end of Buf.
func (w *Writer) room(n int) []byte {
	if cap(w.Buf)-len(w.Buf) < n {
		w.Buf = slices.Grow(w.Buf, max(n, len(w.Buf)))
	}
	return w.Buf[len(w.Buf):cap(w.Buf)]
}

// end closes the line that fills room up to i, and takes it into Buf.
func (w *Writer) end(room []byte, i int) {
	w.Buf = w.Buf[:len(w.Buf)+putLineEnd(room, i)]
}

// putLine writes a kind and a number, and returns their length.
func putLine(b []byte, kind byte, v int64) int {
	b[0] = kind
	switch u := uint64(v); {
	case u < 10:
		b[1] = '0' + byte(u)
		return 2
	case u < 100:
		b[2], b[1] = '0'+byte(u)%10, '0'+byte(u)/10
		return 3
	}
	return 1 + number.PutInt(b[1:], v)
}

func (w *Writer) line(kind byte, v int64) {
	b := w.room(lineRoom)
	w.end(b, putLine(b, kind, v))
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
func (w *Writer) Int(v int) { w.line(':', int64(v)) }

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
	b := w.room(lineRoom + len(v))
	w.end(b, putBulk(b, v))
}

func putLineEnd(b []byte, i int) int {
	binary.LittleEndian.PutUint16(b[i:], '\r'|'\n'<<8)
	return i + 2
}

func putBulk(b, v []byte) int {
	i := putLineEnd(b, putLine(b, '$', int64(len(v))))
	return i + copy(b[i:], v)
}

// String is Bulk for a string.
func (w *Writer) String(v string) { w.Bulk([]byte(v)) }

// Text writes lines for a person to read.
func (w *Writer) Text(v string) {
	if !w.RESP3 {
		w.String(v)
		return
	}
	w.line('=', int64(len("txt:")+len(v)))
	w.Buf = append(append(append(w.Buf, "txt:"...), v...), "\r\n"...)
}

// Float writes a score.
func (w *Writer) Float(f float64) {
	b := w.room(lineRoom)
	w.end(b, putFloat(b, f, w.RESP3))
}

// FloatBulk writes a score as a string, in either protocol.
func (w *Writer) FloatBulk(f float64) {
	b := w.room(lineRoom)
	w.end(b, putFloat(b, f, false))
}

// Scored writes a name and a score, as an array or not. Lists of them are most of what a leaderboard sends.
func (w *Writer) Scored(name []byte, score float64, array bool) {
	b, i := w.room(3*lineRoom+len(name)), 0
	if array {
		i = copy(b, "*2\r\n")
	}
	i = putLineEnd(b, i+putBulk(b[i:], name))
	w.end(b, i+putFloat(b[i:], score, w.RESP3))
}

func putFloat(b []byte, f float64, resp3 bool) int {
	if resp3 {
		b[0] = ','
		return 1 + number.PutFloat(b[1:], f)
	}
	// The digits go straight to where a length of one digit leaves them.
	n := number.PutFloat(b[4:], f)
	if n < 10 {
		binary.LittleEndian.PutUint32(b, '$'|('0'+uint32(n))<<8|'\r'<<16|'\n'<<24)
		return 4 + n
	}
	copy(b[5:], b[4:4+n])
	return putLineEnd(b, putLine(b, '$', int64(n))) + n
}

// Null writes the absence of a string.
func (w *Writer) Null() { w.either("$-1\r\n", "_\r\n") }

// NullArray writes the absence of an array.
func (w *Writer) NullArray() { w.either("*-1\r\n", "_\r\n") }

// Array starts a list of n replies.
func (w *Writer) Array(n int) { w.line('*', int64(n)) }

// Map starts n pairs of a name and a value.
func (w *Writer) Map(n int) {
	if w.RESP3 {
		w.line('%', int64(n))
	} else {
		w.Array(2 * n)
	}
}

// Set starts n replies in no order.
func (w *Writer) Set(n int) {
	if w.RESP3 {
		w.line('~', int64(n))
	} else {
		w.Array(n)
	}
}
