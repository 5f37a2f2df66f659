// Package resp is Redis's wire format: requests in, RESP2 or RESP3 replies out.
// It works on buffers, and leaves sockets and commands to its callers.
package resp

import (
	"bytes"
	"encoding/binary"
	"io"

	"github.com/laurel/laurel/internal/number"
)

// Limits on one request.
const (
	MaxValueBytes   = 512 << 20
	MaxRequestBytes = 1 << 30
	MaxArguments    = 16 << 20
	MaxInlineBytes  = 64 << 10 // a line with no end must not exhaust memory
	MaxShortBytes   = 16 << 10 // for a client that has given no password
)

const (
	minBufferBytes  = 4 << 10   // all that a quiet connection holds
	busyBufferBytes = 128 << 10 // what a busy one grows to, and keeps
	keptArguments   = busyBufferBytes / 6
)

// A ProtocolError means that the stream cannot be followed any further.
type ProtocolError string

func (e ProtocolError) Error() string { return "Protocol error: " + string(e) }

const errRequestTooLong = ProtocolError("a request may have at most 1 GiB in all")

// A Reader cuts a stream into requests. Its buffer grows only as bytes arrive.
type Reader struct {
	buf     []byte
	start   int // of the first request not yet returned
	args    [][]byte
	full    bool // the last read took all the room that it was given
	checked int  // bytes of an unfinished request that are known to be sound
	missing int  // arguments of it that are still to come
}

// Fill reads once from src. Requests that Next returned stay valid.
func (r *Reader) Fill(src io.Reader) (int, error) {
	if len(r.buf) == cap(r.buf) {
		unread := r.buf[r.start:]
		if len(unread) >= MaxRequestBytes {
			return 0, errRequestTooLong
		}
		size := min(max(2*len(unread), minBufferBytes), MaxRequestBytes)
		r.buf, r.start = append(make([]byte, 0, size), unread...), 0
	}
	n, err := src.Read(r.buf[len(r.buf):cap(r.buf)])
	r.buf = r.buf[:len(r.buf)+n]
	r.full = len(r.buf) == cap(r.buf)
	return n, err
}

// Size returns the size of the buffer.
func (r *Reader) Size() int { return cap(r.buf) }

// Full reports whether the last read may have left bytes waiting.
func (r *Reader) Full() bool { return r.full }

// Release lets go of the requests returned so far, and reuses their room.
func (r *Reader) Release() {
	if r.start == 0 {
		return
	}
	unread, size := r.buf[r.start:], cap(r.buf)
	if r.full && size < busyBufferBytes {
		size *= 2
	} else if size > busyBufferBytes && len(unread) < busyBufferBytes/2 {
		size = busyBufferBytes
	}
	if size != cap(r.buf) || cap(r.args) > keptArguments {
		r.buf, r.args = make([]byte, 0, size), nil
	}
	r.buf, r.start, r.args = append(r.buf[:0], unread...), 0, r.args[:0]
}

// Next returns the next request's arguments, or nil if it has not all arrived.
func (r *Reader) Next() ([][]byte, error) {
	for r.start < len(r.buf) {
		b, first := r.buf[r.start:], len(r.args)
		var n int
		var err error
		if b[0] == '*' {
			n, err = r.array(b)
		} else {
			n, err = r.inline(b)
		}
		if n == 0 || err != nil {
			r.args = r.args[:first]
			return nil, err
		}
		if r.start += n; len(r.args) > first {
			return r.args[first:len(r.args):len(r.args)], nil
		}
	}
	return nil, nil
}

// NextShort is Next with a limit of MaxShortBytes. It refuses a request as soon as its lengths show that it is longer.
func (r *Reader) NextShort() ([][]byte, error) {
	start := r.start
	args, err := r.Next()
	size := r.start - start
	if args == nil && err == nil {
		rest := r.buf[r.start:]
		if size = len(rest); r.missing > 0 {
			next, _, _ := length(rest, r.checked)
			size = max(size, r.checked+min(next, MaxRequestBytes)+r.missing*len("$0\r\n\r\n"))
		}
	}
	if size > MaxShortBytes {
		return nil, ProtocolError("unauthenticated request: before AUTH, one may have at most 16 KiB")
	}
	return args, err
}

// array reads a request of bulk strings and returns its length, or 0 if it is unfinished.
func (r *Reader) array(b []byte) (int, error) {
	// A long request arrives in many reads. Each checks only what is new.
	if r.missing > 0 {
		if n, err := r.bulks(b, r.checked, r.missing); n == 0 {
			return 0, err
		}
		r.args, r.missing = r.args[:len(r.args)-r.missing], 0
	}
	count, at, ok := shortLength(b, 0)
	if !ok {
		count, at, ok = length(b, 0)
	}
	switch {
	case at == 0 && len(b) > MaxInlineBytes:
		return 0, ProtocolError("too big mbulk count string")
	case at == 0:
		return 0, nil
	case !ok:
		return 0, ProtocolError("invalid multibulk length")
	case count > MaxArguments:
		return 0, ProtocolError("invalid multibulk length: a request may have at most 16,777,216 arguments")
	}
	return r.bulks(b, at, count)
}

// bulks reads count strings from b[at:], and returns where they end, or 0.
func (r *Reader) bulks(b []byte, at, count int) (int, error) {
	args := r.args
	for ; count > 0 && at < len(b); count-- {
		size, from, ok := shortLength(b, at)
		if !ok {
			if size, from, ok = length(b, at); from == 0 && len(b)-at <= MaxInlineBytes {
				break
			}
		}
		end := from + size
		if !ok || b[at] != '$' || uint(size) > MaxValueBytes || end+2 > MaxRequestBytes {
			return 0, bulkError(b[at], size, from, ok)
		}
		if end+2 > len(b) {
			break
		}
		if b[end] != '\r' || b[end+1] != '\n' {
			return 0, ProtocolError("a bulk string is longer than its length says")
		}
		args, at = append(args, b[from:end:end]), end+2
	}
	if r.args = args; count > 0 {
		r.checked, r.missing = at, count
		return 0, nil
	}
	return at, nil
}

func bulkError(kind byte, size, from int, ok bool) error {
	switch {
	case from == 0:
		return ProtocolError("too big bulk count string")
	case kind != '$':
		return ProtocolError("expected '$', got '" + string([]byte{kind}) + "'")
	case !ok || size < 0:
		return ProtocolError("invalid bulk length")
	case size > MaxValueBytes:
		return ProtocolError("invalid bulk length: a value may have at most 512 MiB")
	}
	return errRequestTooLong
}

// length reads the number on the line at b[at], after its first byte. It
// returns where the next line starts, or 0 if this one is unfinished.
func length(b []byte, at int) (n, next int, ok bool) {
	b = b[at:]
	end := bytes.IndexByte(b, '\r')
	if end < 0 || end+1 == len(b) {
		return 0, 0, false
	}
	v, ok := number.ParseInt(b[min(1, end):end])
	return int(v), at + end + 2, ok && b[end+1] == '\n'
}

// shortLength is length for one or two digits, and small enough to be inlined.
func shortLength(b []byte, at int) (n, next int, ok bool) {
	if len(b)-at < 5 {
		return
	}
	x := binary.LittleEndian.Uint32(b[at+1:]) ^ '0'
	if n = int(byte(x)); uint16(x>>8) == '\r'|'\n'<<8 {
		return n, at + 4, n <= 9
	}
	x = x>>8 ^ ('0' | '\r'<<8 | '\n'<<16)
	return n*10 + int(x), at + 5, uint(n-1) < 9 && x <= 9
}
