package web

import (
	"net/http"
	"strconv"
)

// list answers with the rows of a read.
func (c *call) list(in *ForRows, read words) error {
	read, with, err := in.of(read)
	if err != nil {
		return err
	}
	r, err := c.read(c.asPublic(read))
	if err != nil {
		return err
	}
	body := r.appendRows(r.appendScope(c.room()), &with)
	if c.request.Method == http.MethodPost {
		return c.send(http.StatusOK, body)
	}
	return c.sendTagged(body)
}

type topInput struct {
	OnBoard
	ForRows
	Count  int `query:"count" default:"10" doc:"At most 10,000"`
	Offset int `query:"offset"`
}

func top(c *call, in *topInput) error {
	return c.list(&in.ForRows, in.say("LB.TOP").and("COUNT", strconv.Itoa(in.Count)).unless(0, "OFFSET", in.Offset))
}

func plainTop(c *call, in OnBoard) error { return c.list(&ForRows{}, in.say("LB.TOP")) }

type aroundInput struct {
	OnMember
	ForRows
	Count int `query:"count" default:"11" doc:"At most 10,000"`
}

func around(c *call, in *aroundInput) error {
	return c.list(&in.ForRows, in.say("LB.AROUND", string(in.Member), "COUNT", strconv.Itoa(in.Count)))
}

type quantilesInput struct {
	OnBoard
	ForRows
	N int `query:"n" default:"10" doc:"The number of buckets"`
}

func quantiles(c *call, in *quantilesInput) error {
	return c.list(&in.ForRows, in.say("LB.QUANTILES", strconv.Itoa(in.N)))
}

// A Group is the members to rank among themselves.
type Group struct {
	Members []string `json:"members,omitempty" doc:"At most 100,000"`
	Set     *string  `json:"set,omitempty" doc:"The key of a set, instead of members"`
	Self    *string  `json:"self,omitempty" doc:"One more member"`
}

type amongInput struct {
	OnBoard
	ForRows
	Count  int `query:"count" default:"-1" doc:"At most 10,000, or -1 for all"`
	Offset int `query:"offset"`
	Body   Group
}

func among(c *call, in *amongInput) error {
	read := in.say("LB.AMONG", "OFFSET", strconv.Itoa(in.Offset)).unless(-1, "COUNT", in.Count)
	if members := in.Body.Members; members != nil {
		read = read.and("MEMBERS", strconv.Itoa(len(members))).and(members...)
	}
	return c.list(&in.ForRows, read.optional("SET", in.Body.Set).optional("SELF", in.Body.Self))
}

type rankInput struct {
	OnMember
	ForRows
}

func rank(c *call, in *rankInput) error {
	read, with, err := in.of(in.say("LB.RANK", string(in.Member)))
	if err != nil {
		return err
	}
	r, err := c.read(c.asPublic(read))
	if err != nil {
		return err
	}
	body := r.appendScope(c.room())
	if r.Null() {
		return errNoRow(in.Member)
	}
	return c.sendTagged(r.appendRow(body, &with))
}

func errNoRow(member name) error {
	return problem(http.StatusNotFound, "%.128q has no row there; check the names of the board and the member, and the period", member)
}

// A Rank is the one that a score would have.
type Rank struct {
	Scope
	Rank int `json:"rank"`
}

type rankOfInput struct {
	OnBoard
	View
	Score string `query:"score" required:"true"`
}

// view runs a read that gives no rows.
func (c *call) view(v *View, read words) (*reply, error) {
	read, err := v.of(read)
	if err != nil {
		return nil, err
	}
	return c.do(read)
}

func rankOf(c *call, in *rankOfInput) error {
	r, err := c.view(&in.View, in.say("LB.RANKOF", in.Score))
	if err != nil {
		return err
	}
	return c.send(http.StatusOK, append(r.appendNumber(append(r.appendScope(c.room()), `"rank":`...)), '}'))
}

// Segments are the values of a dimension that have rows.
type Segments struct {
	Scope
	Segments []Segment `json:"segments" nullable:"false"`
}

// A Segment is one value of a dimension.
type Segment struct {
	Value        string `json:"value"`
	ValueEncoded string `json:"value_encoded,omitempty" doc:"The value percent-encoded, if it is not UTF-8"`
	Rows         int    `json:"rows"`
}

type segmentsInput struct {
	OnBoard
	View
	Dimension name   `path:"dimension"`
	After     string `query:"after"`
	Count     int    `query:"count" default:"1000" doc:"At most 10,000"`
}

func segments(c *call, in *segmentsInput) error {
	r, err := c.view(&in.View, in.say("LB.SEGMENTS", string(in.Dimension), "COUNT", strconv.Itoa(in.Count)).given("AFTER", in.After))
	if err != nil {
		return err
	}
	body := r.appendArray(append(r.appendScope(c.room()), `"segments":`...), func(b []byte) []byte {
		r.Count()
		b = r.appendName(append(b, '{'), "value")
		return append(r.appendNumber(append(b, `,"rows":`...)), '}')
	})
	return c.send(http.StatusOK, append(body, '}'))
}

// Periods are those that have closed, oldest first.
type Periods struct {
	Periods []ClosedPeriod `json:"periods"`
}

// A ClosedPeriod is a period, or a calendar window, that takes no more scores.
type ClosedPeriod struct {
	ID    string `json:"id"`
	Start string `json:"start" format:"date-time"`
	End   string `json:"end" format:"date-time"`
	Rows  int    `json:"rows"`
}

func (r *reply) periods() []ClosedPeriod {
	all := make([]ClosedPeriod, r.Count())
	for i := range all {
		r.Count()
		all[i] = ClosedPeriod{string(r.Text()), string(r.Text()), string(r.Text()), r.Count()}
	}
	return all
}

type periodsInput struct {
	OnBoard
	Window string `query:"window" doc:"A calendar window"`
	After  string `query:"after" doc:"A period's id"`
}

func periods(c *call, in *periodsInput) error {
	r, err := c.do(in.say("LB.PERIODS").given("WINDOW", in.Window).given("AFTER", in.After))
	if err != nil {
		return err
	}
	return c.sendValue(http.StatusOK, Periods{r.periods()})
}
