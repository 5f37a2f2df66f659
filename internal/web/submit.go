package web

import (
	"bytes"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/go-json-experiment/json/jsontext"
)

// A Submission is one score.
type Submission struct {
	Member   scalar            `json:"member"`
	Score    score             `json:"score"`
	ID       scalar            `json:"id,omitempty" doc:"One that this member has used counts nothing, so a retry is safe"`
	At       scalar            `json:"at,omitempty" doc:"RFC 3339, or Unix milliseconds"`
	Segments map[string]scalar `json:"segments,omitempty"`
	Meta     *string           `json:"meta,omitempty"`
	Backfill bool              `json:"backfill,omitempty" doc:"Take it even for a closed period"`
}

// A Result is a member's standing after a score, and before it. A hidden member has no rank.
type Result struct {
	Rank     *int    `json:"rank"`
	Score    *string `json:"score"`
	OldRank  *int    `json:"old_rank"`
	OldScore *string `json:"old_score"`
	Period   *string `json:"period"`
	Changed  bool    `json:"changed"`
}

func (r *reply) appendResult(b []byte) []byte {
	r.Count()
	b = r.appendNumber(append(b, `{"rank":`...))
	b = r.appendString(append(b, `,"score":`...))
	b = r.appendNumber(append(b, `,"old_rank":`...))
	b = r.appendString(append(b, `,"old_score":`...))
	b = r.appendString(append(b, `,"period":`...))
	return append(strconv.AppendBool(append(b, `,"changed":`...), r.Count() == 1), '}')
}

func (c *call) sendResult(write words) error {
	r, err := c.do(write.and("VERBOSE"))
	if err != nil {
		return err
	}
	return c.send(http.StatusOK, r.appendResult(c.room()))
}

type submissions struct{}

func (submissions) Schema(r huma.Registry) *huma.Schema {
	return oneOf(schemaOf[Submission](r), arrayOf(schemaOf[Submission](r)))
}

type results struct{}

func (results) Schema(r huma.Registry) *huma.Schema {
	return oneOf(schemaOf[Result](r), arrayOf(oneOf(schemaOf[Result](r), schemaOf[Problem](r))))
}

type submitInput struct {
	OnBoard
	Key     string `header:"Idempotency-Key" doc:"The id of a submission that has none. In an array, KEY/0 for the first, and so on"`
	RawBody []byte
}

// parse turns one submission into a command.
func (in *submitInput) parse(text []byte, id string) (words, error) {
	var sub Submission
	if err := decode(text, &sub); err != nil {
		return nil, err
	} else if sub.Member == nil || sub.Score == nil {
		return nil, invalid(`a submission needs a member and a score, such as {"member":"ann","score":900}`)
	}
	write := append(in.say("LB.SUBMIT"), sub.Member, sub.Score)
	if sub.ID != nil {
		write = append(write.and("ID"), sub.ID)
	} else {
		write = write.given("ID", id)
	}
	if sub.At != nil {
		write = append(write.and("AT"), sub.At)
	}
	if len(sub.Segments) > 0 {
		for _, dimension := range slices.Sorted(maps.Keys(sub.Segments)) {
			if value := sub.Segments[dimension]; value != nil {
				write = append(write.and("SEGMENT", dimension), value)
			}
		}
	}
	return write.optional("META", sub.Meta).when(sub.Backfill, "BACKFILL"), nil
}

func plainSubmit(c *call, on OnBoard) (err error) {
	in := submitInput{OnBoard: on, Key: c.request.Header.Get("Idempotency-Key")}
	if in.RawBody, err = c.body(); err != nil {
		return err
	}
	return submit(c, &in)
}

func submit(c *call, in *submitInput) error {
	in.Key = strings.Trim(in.Key, `"`) // the header's standard has quotes, and most clients leave them out
	if jsontext.Value(in.RawBody).Kind() == '[' {
		return c.submitArray(in)
	}
	write, err := in.parse(in.RawBody, in.Key)
	if err != nil {
		return err
	}
	return c.sendResult(write)
}

// An array is run and answered in batches. So it waits for the disk once for many
// items, and a body full of bad ones does not make an answer that fills memory.
const maxBatchItems = 1024

// items yields the place and the text of each item of an array that is valid JSON.
func (in *submitInput) items(yield func(int, []byte) bool) {
	array := jsontext.NewDecoder(bytes.NewBuffer(in.RawBody))
	_, _ = array.ReadToken()
	for n := 0; array.PeekKind() != ']'; n++ {
		if text, _ := array.ReadValue(); !yield(n, text) {
			return
		}
	}
}

func (in *submitInput) parseItem(n int, text []byte) (words, error) {
	if in.Key == "" {
		return in.parse(text, "")
	}
	return in.parse(text, in.Key+"/"+strconv.Itoa(n))
}

// submitArray runs all the items before it answers any, as the answer's position must cover the last.
func (c *call) submitArray(in *submitInput) error {
	if err := errNotJSON(in.RawBody); err != nil { // before any of it counts
		return err
	}
	ran, r, err := c.runItems(in)
	if err != nil {
		return err
	}
	c.Header()["Content-Type"] = jsonType
	out, body := c.stream(), append(c.room(), '[')
	for n, text := range in.items {
		if n > 0 {
			body = append(body, ',')
		}
		if !ran[n] {
			_, err := in.parseItem(n, text)
			body = appendValue(body, problemOf(err))
		} else if err := r.Refusal(); err != nil {
			body = appendValue(body, problemOf(err))
		} else {
			body = r.appendResult(body)
		}
		if (n+1)%maxBatchItems == 0 {
			if _, err := out.Write(body); err != nil {
				return out.fail(err)
			}
			body = body[:0]
		}
	}
	_, _ = out.Write(append(body, "]\n"...))
	return nil
}

// runItems returns which items could be run, and the replies to those.
func (c *call) runItems(in *submitInput) (ran []bool, all reply, err error) {
	var writes []words
	flush := func() error {
		c.session().start(writes...)
		r, err := c.session().replies()
		if err == nil {
			all.Rest, writes = append(all.Rest, r.Rest...), writes[:0]
		}
		return err
	}
	for n, text := range in.items {
		write, fault := in.parseItem(n, text)
		if ran = append(ran, fault == nil); fault == nil {
			writes = append(writes, write.and("VERBOSE"))
		}
		if len(writes) == maxBatchItems {
			if err := flush(); err != nil {
				return nil, all, err
			}
		}
	}
	err = flush()
	return ran, all, err
}

// A Correction is a score that stands, whatever the board's rules say.
type Correction struct {
	Score score   `json:"score"`
	Meta  *string `json:"meta,omitempty"`
}

// InPeriod is the input of a write to one member's row.
type InPeriod struct {
	OnMember
	Period string `query:"period" doc:"An id, current, previous, or -n for n periods back"`
}

type correctionInput struct {
	InPeriod
	RawBody []byte
}

func correct(c *call, in *correctionInput) error {
	var fix Correction
	if err := decode(in.RawBody, &fix); err != nil {
		return err
	} else if fix.Score == nil {
		return invalid(`a correction needs a score, such as {"score":900}`)
	}
	return c.sendResult(in.say("LB.SET", string(in.Member), string(fix.Score)).given("PERIOD", in.Period).optional("META", fix.Meta))
}

func remove(c *call, in *InPeriod) error {
	r, err := c.do(in.say("LB.REMOVE", string(in.Member)).given("PERIOD", in.Period))
	if err != nil {
		return err
	} else if r.Count() == 0 {
		return errNoRow(in.Member)
	}
	return c.done()
}
