package command

// Replies reads a session's RESP3 in place, for callers in this process.
// The commands wrote it, so it is sound, and the reader knows its shape.
type Replies struct{ Rest []byte }

func (r *Replies) line() (kind byte, text []byte) {
	end := 1
	for r.Rest[end] != '\r' {
		end++
	}
	kind, text, r.Rest = r.Rest[0], r.Rest[1:end], r.Rest[end+2:]
	return kind, text
}

func natural(digits []byte) (n int64) {
	for _, d := range digits {
		n = n*10 + int64(d-'0')
	}
	return n
}

// Refusal takes the next item if it is an error.
func (r *Replies) Refusal() error {
	if len(r.Rest) == 0 || r.Rest[0] != '-' {
		return nil
	}
	_, text := r.line()
	return Error(text)
}

// Null takes the next item if it is a null.
func (r *Replies) Null() bool {
	if r.Rest[0] != '_' {
		return false
	}
	r.line()
	return true
}

// Int takes an integer. A null is zero.
func (r *Replies) Int() int64 {
	_, digits := r.line()
	if len(digits) > 0 && digits[0] == '-' {
		return -natural(digits[1:])
	}
	return natural(digits)
}

// Count is Int for a number of things, or the length at the start of an array or a map.
func (r *Replies) Count() int { return int(r.Int()) }

// Text takes a string, a number's digits, or nil for a null.
func (r *Replies) Text() []byte {
	kind, text := r.line()
	switch kind {
	case '_':
		return nil
	case '$', '=':
		n := natural(text)
		text, r.Rest = r.Rest[:n:n], r.Rest[n+2:]
	}
	return text
}
