package tabular

import (
	"bytes"
	"regexp"
	"strings"
)

// A board's limits.
const (
	maxNameBytes = 1024
	maxMetaBytes = 4096
)

// Only so many rows are searched for names that look alike. Nobody types a longer file, and memory must not grow.
const maxComparedRows = 20_000

type likeness struct {
	column int
	name   string
}

func (r *reader) readText(column, most int) []byte {
	text := r.wanted[column]
	if !r.exported && !r.o.Verbatim {
		written := text
		if text = trim(text); !r.ascii || r.json {
			text = tidy(text)
		}
		if len(text) > 0 && !bytes.Equal(text, written) {
			r.note(column, "%+.64q is read as %+.64q. --verbatim keeps spaces and accents as they are stored.", written, text)
		}
	}
	if !r.json {
		text = unguard(text)
	}
	if len(text) > most {
		r.fail(column, "%.32q… has %d bytes, but may have at most %d", text, len(text), most)
	}
	return text
}

// readName reads a member or a segment.
func (r *reader) readName(column int) []byte {
	name := r.readText(column, maxNameBytes)
	if r.checked || r.exported || len(name) == 0 || r.rows+r.faults.count >= maxComparedRows {
		return name
	}
	like := likeness{column, strings.TrimSuffix(strings.ToLower(plainSigns(string(name))), ".")}
	if first, ok := r.alike[like]; !ok {
		r.alike[like] = string(name)
	} else if first != string(name) {
		r.note(column, "%.64q and %.64q count as two. If they are one, spell them alike.", name, first)
	}
	return name
}

var roundedID = regexp.MustCompile(`^\d[.,]\d+E\+\d\d$`)

func (r *reader) checkMember(member []byte) {
	r.noteTotals(member)
	switch {
	case len(member) == 0:
		r.fail(0, "the row has a score but no member; name one, or leave the row out with --lines")
	case r.exported:
	case len(member) > 4 && member[len(member)-3] == '+' && roundedID.Match(member):
		r.note(0, "a spreadsheet seems to have rounded long ids to such as %s, so several members may now be one. Format the column as text.", member)
	case bytes.IndexByte(member, '\n') >= 0 || bytes.IndexByte(member, '\r') >= 0:
		r.note(0, "a name runs over several lines. If it should not, look for a stray quote.")
	}
}
