package web

import "net/http"

// A Change says whether a write did anything. One that is sent again does not.
type Change struct {
	Changed bool `json:"changed"`
}

func (c *call) change(write words) error {
	r, err := c.do(write)
	if err != nil {
		return err
	}
	return c.sendValue(http.StatusOK, Change{r.Count() == 1})
}

// A Move names a member's new segment.
type Move struct {
	Dimension string `json:"dimension"`
	Value     string `json:"value"`
}

type moveInput struct {
	OnMember
	Body Move
}

func move(c *call, in *moveInput) error {
	return c.change(in.say("LB.MOVE", string(in.Member), in.Body.Dimension, in.Body.Value))
}

// A Close names the manual period to end.
type Close struct {
	Period string `json:"period" doc:"Its id"`
}

type closeInput struct {
	OnBoard
	Body Close
}

func closePeriod(c *call, in *closeInput) error { return c.change(in.say("LB.CLOSE", in.Body.Period)) }

// A Seal names the closed period, or calendar window, to copy for good.
type Seal struct {
	Period string  `json:"period" doc:"Its id"`
	Window *string `json:"window,omitempty"`
}

type sealInput struct {
	OnBoard
	Body Seal
}

func seal(c *call, in *sealInput) error {
	return c.change(in.say("LB.SEAL", in.Body.Period).optional("WINDOW", in.Body.Window))
}

// A Load names the sorted set whose members to set.
type Load struct {
	Key    string  `json:"key"`
	Period *string `json:"period,omitempty"`
}

// Loaded is how many members a sorted set had.
type Loaded struct {
	Rows int `json:"rows"`
}

type loadInput struct {
	OnBoard
	Body Load
}

func loadSet(c *call, in *loadInput) error {
	r, err := c.do(in.say("LB.LOAD", in.Body.Key).optional("PERIOD", in.Body.Period))
	if err != nil {
		return err
	}
	return c.sendValue(http.StatusOK, Loaded{r.Count()})
}

// Hidden are a board's hidden members, by name.
type Hidden struct {
	Members        []string `json:"members" nullable:"false"`
	MembersEncoded []string `json:"members_encoded,omitempty" doc:"Every name percent-encoded, if any is not UTF-8"`
}

func hidden(c *call, in *OnBoard) error {
	r, err := c.do(in.say("LB.HIDDEN"))
	if err != nil {
		return err
	}
	h, exact := Hidden{Members: make([]string, r.Count())}, true
	for i := range h.Members {
		name := r.Text()
		h.Members[i], exact = string(name), exact && encoded(name) == ""
	}
	for i := 0; !exact && i < len(h.Members); i++ {
		h.MembersEncoded = append(h.MembersEncoded, string(escape([]byte(h.Members[i]))))
	}
	return c.sendValue(http.StatusOK, h)
}

func conceal(command string) func(*call, *OnMember) error {
	return func(c *call, in *OnMember) error { return c.change(in.say(command, string(in.Member))) }
}

type personInput struct {
	InDatabase
	Member name `path:"member"`
}

func disclose(c *call, in *personInput) error {
	r, err := c.do(say("LB.MEMBER", string(in.Member)))
	if err != nil {
		return err
	}
	return c.send(http.StatusOK, append(c.room(), r.Text()...))
}

// Erased is how many boards held any trace of a member.
type Erased struct {
	Boards int `json:"boards"`
}

func erase(c *call, in *personInput) error {
	r, err := c.do(say("LB.ERASE", string(in.Member)))
	if err != nil {
		return err
	}
	return c.sendValue(http.StatusOK, Erased{r.Count()})
}
