package boardmodel

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"math/big"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
)

type definition struct {
	Fields        []field
	Keep          string
	Ties          string
	Ranks         string
	Period        *periodRule
	Windows       map[string]windowRule
	HalfLife      duration `json:"half_life"`
	DropBelow     string   `json:"drop_below"`
	Segments      []string
	Cohorts       *cohorts
	Tiers         []tier
	TiersWithin   string `json:"tiers_within"`
	Publish       duration
	Bounds        *struct{ Min, Max string }
	Rate          *rate
	MaxSize       int `json:"max_size"`
	Dedupe        *duration
	Profile       string
	ProfileFields []string `json:"profile_fields"`
	Public        bool

	sortedSet bool
}

type field struct {
	Name, Order, Type string
	Decimals          int
}

type periodRule struct {
	Every, Zone, Start string
	WeekStart          string `json:"week_start"`
	Grace              duration
	History            *int
}

type windowRule struct {
	Last              int
	Weights           []int64
	RequireAll        bool `json:"require_all"`
	Calendar, Combine string
}

type cohorts struct {
	Size   int
	Within string
}

type tier struct {
	Name  string
	Top   any // a rank, or a share such as "1%"
	Score string
}

type rate struct {
	Max int
	Per duration
}

// duration is in milliseconds.
type duration int64

func (d *duration) UnmarshalText(text []byte) error {
	days, rest, found := strings.Cut(string(text), "d")
	if !found {
		days, rest = "0", days
	}
	part, err := time.ParseDuration(cmp.Or(rest, "0s"))
	require(part >= 0, "ERR negative duration")
	*d = duration(int64(parseCount(days, forever))*24*60*minute + part.Milliseconds())
	return err
}

// object is a definition as it was written, with no defaults, or a patch to one.
type object = map[string]any

func parseObject(text string) (o object) {
	require(json.Unmarshal([]byte(text), &o) == nil && o != nil, "ERR not a JSON object")
	return o
}

// merge applies a patch as in RFC 7386.
func merge(target, patch any) any {
	changes, ok := patch.(object)
	if !ok {
		return patch
	}
	old, _ := target.(object)
	merged := object{}
	maps.Copy(merged, old)
	for name, change := range changes {
		merged[name] = merge(old[name], change)
		if change == nil {
			delete(merged, name)
		}
	}
	return merged
}

func parseDefinition(written object) *definition {
	text, _ := json.Marshal(written)
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	d := &definition{}
	require(decoder.Decode(d) == nil, "ERR unknown name, or wrong type")
	d.fillDefaults()
	d.check()
	d.respell()
	return d
}

func (d *definition) fillDefaults() {
	d.Keep, d.Ties, d.Ranks = cmp.Or(d.Keep, "best"), cmp.Or(d.Ties, "first"), cmp.Or(d.Ranks, "ordinal")
	if d.Fields == nil {
		d.Fields = []field{{Name: "score"}}
	}
	for i, f := range d.Fields {
		d.Fields[i].Order = cmp.Or(f.Order, "desc")
	}
	if p := d.Period; p != nil {
		p.Zone, p.Start, p.WeekStart = cmp.Or(p.Zone, "UTC"), cmp.Or(p.Start, "00:00"), cmp.Or(p.WeekStart, "monday")
	}
	for name, w := range d.Windows {
		if d.Keep == "sum" {
			w.Combine = cmp.Or(w.Combine, "sum")
		}
		d.Windows[name] = w
	}
	d.Dedupe = cmp.Or(d.Dedupe, new(60*minute+d.grace()))
	if len(d.Windows) == 0 {
		d.Windows = nil
	}
	if len(d.Segments) == 0 {
		d.Segments = nil
	}
}

// respell writes each score in one way, so that definitions compare by value.
func (d *definition) respell() {
	scores := []*string{&d.DropBelow}
	if d.Bounds != nil {
		scores = append(scores, &d.Bounds.Min, &d.Bounds.Max)
	}
	for i := range d.Tiers {
		scores = append(scores, &d.Tiers[i].Score)
	}
	for _, text := range scores {
		if *text != "" {
			*text, _ = d.Fields[0].show(d.threshold(*text))
		}
	}
}

func (d *definition) grace() duration {
	if d.Period == nil {
		return 0
	}
	return d.Period.Grace
}

func oneOf(value string, allowed ...string) {
	require(slices.Contains(allowed, value), refusal("ERR cannot be "+strconv.Quote(value)))
}

func (d *definition) check() {
	oneOf(d.Keep, "best", "last", "sum")
	oneOf(d.Ties, "first", "last", "name")
	oneOf(d.Ranks, "ordinal", "competition", "dense")
	require(len(d.Fields) >= 1 && len(d.Fields) <= 32 && len(d.Segments) <= 8 && len(d.Windows) <= 16, "ERR too few or too many")
	for _, f := range d.Fields {
		oneOf(f.Order, "asc", "desc")
		require(f.Decimals >= 0 && f.Decimals <= 9, "ERR decimals")
	}
	if d.Period != nil && d.Period.Every != "manual" {
		newWall(d.Period.Every, d.Period)
	}
	require(d.Period == nil || d.Period.History == nil || *d.Period.History >= 0, "ERR negative history")
	for _, w := range d.Windows {
		require(d.Period != nil, "ERR a window with no period")
		w.check(d.Period)
	}
	require(d.HalfLife == 0 || d.Keep == "sum" && len(d.Fields) == 1 && d.Fields[0].Order == "desc" && d.Period == nil, "ERR cannot fade")
	require(d.DropBelow == "" || d.HalfLife != 0, "ERR drop_below with no half_life")
	require(d.MaxSize == 0 || d.MaxSize > 0 && d.Keep != "sum", "ERR max_size")
	require(d.Rate == nil || d.Rate.Max > 0 && d.Rate.Per > 0, "ERR rate")
	require(d.Profile != "" || d.ProfileFields == nil, "ERR fields of no profile")
	require(!d.Public || d.Profile == "" || d.ProfileFields != nil, "ERR a public profile needs its fields")
	require(d.Cohorts == nil || !slices.Contains(d.Segments, "cohort"), "ERR a reserved dimension")
	require(d.Cohorts == nil || d.Cohorts.Size > 0 && (d.Cohorts.Within == "" || slices.Contains(d.Segments, d.Cohorts.Within)), "ERR cohorts")
	require(d.TiersWithin == "" || d.Tiers != nil && slices.Contains(d.dimensions(), d.TiersWithin), "ERR tiers_within")
	require(d.Publish == 0 || d.Publish >= 1000, "ERR publishes too often")
	least, most := d.bounds()
	require(least.Cmp(most) <= 0, "ERR bounds that nothing meets")
}

// dimensions are those that can be read. Only the Segments can be written.
func (d *definition) dimensions() []string {
	if d.Cohorts == nil {
		return d.Segments
	}
	return slices.Concat(d.Segments, []string{"cohort"})
}

func (d *definition) bounds() (least, most *big.Float) {
	least, most = new(big.Float).SetInf(true), new(big.Float).SetInf(false)
	if d.Bounds != nil && d.Bounds.Min != "" {
		least = d.threshold(d.Bounds.Min)
	}
	if d.Bounds != nil && d.Bounds.Max != "" {
		most = d.threshold(d.Bounds.Max)
	}
	return least, most
}

var nestsIn = map[string][]string{
	"hour": {"day", "week", "month", "year"}, "day": {"day", "week", "month", "year"},
	"week": {"week"}, "month": {"month", "year"}, "year": {"year"},
}

func (w windowRule) check(p *periodRule) {
	oneOf(w.Combine, "sum", "best", "worst", "last")
	if w.Calendar == "" {
		require(w.Last >= 1 && w.Last <= 400, "ERR last")
		require(w.Weights == nil || w.Combine == "sum" && len(w.Weights) == w.Last && slices.Min(w.Weights) > 0, "ERR weights")
		return
	}
	require(w.Last == 0 && w.Weights == nil && !w.RequireAll, "ERR both rolling and calendar")
	if w.Calendar != "all" {
		oneOf(w.Calendar, nestsIn[p.Every]...)
		require(p.Every != "hour" || strings.HasSuffix(p.Start, ":00"), "ERR hours do not nest in these days")
	}
}

// fixed returns the parts that LB.ALTER may not change.
func (d *definition) fixed() definition {
	kept := definition{Fields: d.Fields, Keep: d.Keep, Ties: d.Ties, HalfLife: d.HalfLife, Cohorts: d.Cohorts}
	if p := d.Period; p != nil {
		kept.Period = &periodRule{Every: p.Every, Zone: p.Zone, Start: p.Start, WeekStart: p.WeekStart}
	}
	return kept
}

func (m *Model) create(args *arguments) Reply {
	key, text := args.next(), "{}"
	if len(*args) > 0 {
		text = args.next()
	}
	args.end()
	b := newBoard(parseObject(text), m.now)
	if old := m.board(key); old != nil {
		require(reflect.DeepEqual(old.definition, b.definition), "ERR another definition")
		return okay
	}
	m.keys[key] = b
	return okay
}

func (m *Model) alter(args *arguments) Reply {
	key, patch := args.next(), args.next()
	args.end()
	b := m.existing(key)
	written := merge(b.written, parseObject(patch)).(object)
	require(reflect.DeepEqual(b.fixed(), parseDefinition(written).fixed()), "ERR would reorder scores")
	m.keys[key] = b.redefined(written)
	return okay
}
