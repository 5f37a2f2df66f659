package web

import (
	"fmt"
	"net/http"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/danielgtaylor/huma/v2"

	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/command"
)

// A Summary is a board, or a sorted set, in a list of them.
type Summary struct {
	Name        string `json:"name"`
	NameEncoded string `json:"name_encoded,omitempty" doc:"The name percent-encoded, if it is not UTF-8"`
	Type        string `json:"type" enum:"board,zset"`
	Rows        int    `json:"rows" doc:"In the current period"`
}

func summarize(name []byte, kind string) Summary {
	return Summary{Name: string(name), NameEncoded: encoded(name), Type: kind}
}

// Boards are a page of boards and sorted sets. One that is not full is the last.
type Boards struct {
	Boards []Summary `json:"boards" nullable:"false"`
}

type listInput struct {
	InDatabase
	Prefix string `query:"prefix"`
	After  string `query:"after" doc:"The last name of the page before"`
	Count  int    `query:"count" default:"100" doc:"At most 10,000"`
}

func listBoards(c *call, in *listInput) error {
	r, err := c.do(say("LB.LIST", "COUNT", strconv.Itoa(in.Count)).given("PREFIX", in.Prefix).given("AFTER", in.After))
	if err != nil {
		return err
	}
	boards, counts := make([]Summary, r.Count()), []words(nil)
	for i := range boards {
		r.Count()
		boards[i] = summarize(r.Text(), string(r.Text()))
		counts = append(counts, say("LB.COUNT", boards[i].Name))
	}
	c.session().start(counts...)
	if r, err = c.session().replies(); err != nil {
		return err
	}
	for i := range boards {
		if err := r.Refusal(); err == nil {
			boards[i].Rows = r.Count()
		} else if problemOf(err).Code != "WRONGTYPE" { // else it was replaced meanwhile, and has no rows
			return err
		}
	}
	return c.sendValue(http.StatusOK, Boards{boards})
}

// A Board is a board's description. A sorted set has no definition.
type Board struct {
	Summary
	Definition verbatim[board.Definition] `json:"definition"`
	Period     verbatim[Period]           `json:"period"`
}

// A Period is the one that a board is in.
type Period struct {
	ID    string  `json:"id"`
	Start string  `json:"start" format:"date-time"`
	End   *string `json:"end" format:"date-time" doc:"Null for a manual period"`
}

// verbatim is a T, or a null, as a command wrote it.
type verbatim[T any] struct{ jsontext.Value }

func (verbatim[T]) Schema(r huma.Registry) *huma.Schema { return nullable[T]{}.Schema(r) }

// typeOf returns whether a key is a board or a sorted set, or else an error.
func (c *call) typeOf(in *OnBoard) (string, error) {
	r, err := c.do(in.say("TYPE"))
	if err != nil {
		return "", err
	}
	switch kind := string(r.Text()); kind {
	case "board", "zset":
		return kind, nil
	case "none":
		return "", command.Error(fmt.Sprintf("NOBOARD there is no board %.128q; check the name, or create it with PUT", in.Board))
	default:
		return "", command.Error(fmt.Sprintf("WRONGTYPE %.128q is a %s, not a board or a sorted set; check the name", in.Board, kind))
	}
}

func (c *call) describe(in *OnBoard) (*Board, error) {
	kind, err := c.typeOf(in)
	if err != nil {
		return nil, err
	}
	b := &Board{Summary: summarize([]byte(in.Board), kind)}
	r, err := c.do(in.say(map[string]string{"board": "LB.INFO", "zset": "LB.COUNT"}[kind]))
	if err != nil {
		return nil, err
	} else if kind == "zset" {
		b.Rows = r.Count()
		return b, nil
	}
	return b, json.Unmarshal(r.Text(), b)
}

func (c *call) sendBoard(status int, in *OnBoard) error {
	b, err := c.describe(in)
	if err != nil {
		return err
	}
	return c.sendValue(status, b)
}

func describeBoard(c *call, in *OnBoard) error { return c.sendBoard(http.StatusOK, in) }

type definitionInput struct {
	OnBoard
	RawBody []byte
}

// define runs a command that takes a definition, or a patch of one.
func (c *call) define(command string, in *definitionInput, status int) error {
	if len(in.RawBody) == 0 {
		in.RawBody = []byte("{}")
	}
	if err := errNotJSON(in.RawBody); err != nil {
		return err
	} else if _, err := c.do(append(in.say(command), in.RawBody)); err != nil {
		return err
	}
	return c.sendBoard(status, &in.OnBoard)
}

func createBoard(c *call, in *definitionInput) error {
	if _, err := c.typeOf(&in.OnBoard); err != nil {
		return c.define("LB.CREATE", in, http.StatusCreated)
	}
	return c.define("LB.CREATE", in, http.StatusOK)
}

func alterBoard(c *call, in *definitionInput) error { return c.define("LB.ALTER", in, http.StatusOK) }

func deleteBoard(c *call, in *OnBoard) error {
	if _, err := c.typeOf(in); err != nil {
		return err
	} else if _, err := c.do(in.say("DEL")); err != nil {
		return err
	}
	return c.done()
}
