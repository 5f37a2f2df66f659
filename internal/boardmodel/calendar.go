package boardmodel

import (
	"math"
	"strconv"
	"time"
)

const (
	minute  = 60 * 1000
	always  = math.MinInt64
	forever = math.MaxInt64
)

// A period is any number that is greater for a later one.
type period int64

// A calendar cuts time into periods.
type calendar interface {
	at(t int64) period
	before(p period) period
	named(id string) period
	describe(p period) (id string, start, end int64)
}

func back(c calendar, p period, n int) period {
	for range n {
		p = c.before(p)
	}
	return p
}

// idOf is empty where there are no periods, and before a manual board's first.
func idOf(c calendar, p period) string {
	if p < 1 {
		return ""
	}
	id, _, _ := c.describe(p)
	return id
}

// endless is the calendar of a board with no period, where all is in period 0.
type endless struct{}

func (endless) at(int64) period                        { return 0 }
func (endless) before(period) period                   { return -1 }
func (endless) named(string) period                    { panic(refusal("ERR no periods")) }
func (endless) describe(period) (string, int64, int64) { return "", always, forever }

// manual has the starts of periods 1, 2 and so on.
type manual struct{ starts []int64 }

func (c *manual) at(t int64) (p period) {
	for _, start := range c.starts {
		if start <= t {
			p++
		}
	}
	return p
}

func (c *manual) before(p period) period { return p - 1 }

func (c *manual) named(id string) period {
	n := parseCount(id, forever)
	require(n >= 1, "ERR not a period")
	return period(n)
}

func (c *manual) describe(p period) (id string, start, end int64) {
	start, end = forever, forever
	if p >= 1 && int(p) <= len(c.starts) {
		start = c.starts[p-1]
	}
	if p >= 1 && int(p) < len(c.starts) {
		end = c.starts[p]
	}
	return strconv.Itoa(int(p)), start, end
}

// wall follows a zone's clocks, by looking at them once a minute. Its periods are their starts.
// A date, or what a clock shows, is held as that same reading in UTC.
type wall struct {
	unit      string
	zone      *time.Location
	start     time.Duration
	weekStart time.Weekday

	// Answers are remembered, because finding one takes hundreds of steps.
	dawns   map[time.Time]int64
	periods map[int64]period
	ends    map[period]int64
}

var idLayouts = map[string]string{"hour": "2006-01-02T15:04Z", "day": time.DateOnly, "week": time.DateOnly, "month": "2006-01", "year": "2006"}

var weekdays = map[string]time.Weekday{
	"monday": time.Monday, "tuesday": time.Tuesday, "wednesday": time.Wednesday, "thursday": time.Thursday,
	"friday": time.Friday, "saturday": time.Saturday, "sunday": time.Sunday,
}

func newWall(unit string, rule *periodRule) *wall {
	zone, err := time.LoadLocation(rule.Zone)
	require(err == nil, "ERR unknown zone")
	start, err := time.Parse("15:04", rule.Start)
	require(err == nil, "ERR not a time of day")
	weekStart, known := weekdays[rule.WeekStart]
	require(known && idLayouts[unit] != "", "ERR unknown day or unit")
	return &wall{
		unit: unit, zone: zone, start: start.Sub(start.Truncate(24 * time.Hour)), weekStart: weekStart,
		dawns: map[time.Time]int64{}, periods: map[int64]period{}, ends: map[period]int64{},
	}
}

// shows returns what the clocks show at an instant.
func (c *wall) shows(t int64) time.Time {
	_, offset := time.UnixMilli(t).In(c.zone).Zone()
	return time.UnixMilli(t + int64(offset)*1000).UTC()
}

func (c *wall) beginsHour(t int64) bool {
	return c.shows(t).Minute() == 0 || c.shows(t).Hour() != c.shows(t-minute).Hour()
}

// dawn is when a date begins: the first instant at which the clocks show its start, or later.
func (c *wall) dawn(date time.Time) int64 {
	t, known := c.dawns[date]
	if !known {
		t = date.Add(c.start - 15*time.Hour).UnixMilli() // no zone is that far ahead
		for c.shows(t).Before(date.Add(c.start)) {
			t += minute
		}
		c.dawns[date] = t
	}
	return t
}

// date returns the day that an instant counts for.
func (c *wall) date(t int64) time.Time {
	date := c.shows(t).Truncate(24*time.Hour).AddDate(0, 0, 1)
	for c.dawn(date) > t {
		date = date.AddDate(0, 0, -1)
	}
	return date
}

// firstDay walks from a date, forwards or backwards, to the first day of a period.
func (c *wall) firstDay(date time.Time, step int) time.Time {
	for c.unit == "week" && date.Weekday() != c.weekStart || c.unit == "month" && date.Day() != 1 || c.unit == "year" && date.YearDay() != 1 {
		date = date.AddDate(0, 0, step)
	}
	return date
}

func (c *wall) at(t int64) period {
	if _, known := c.periods[t]; !known {
		c.periods[t] = period(c.startOf(t))
	}
	return c.periods[t]
}

func (c *wall) startOf(t int64) int64 {
	if c.unit != "hour" {
		return c.dawn(c.firstDay(c.date(t), -1))
	}
	t -= t % minute
	for !c.beginsHour(t) {
		t -= minute
	}
	return t
}

func (c *wall) before(p period) period { return c.at(int64(p) - 1) }

func (c *wall) named(id string) period {
	t, err := time.Parse(idLayouts[c.unit], id)
	require(err == nil, "ERR not an id")
	p := period(t.UnixMilli())
	if c.unit != "hour" {
		p = period(c.dawn(t))
	}
	require(c.at(int64(p)) == p, "ERR no period starts then")
	return p
}

func (c *wall) describe(p period) (id string, start, end int64) {
	start = int64(p)
	if _, known := c.ends[p]; !known {
		c.ends[p] = c.endOf(start)
	}
	if c.unit != "hour" {
		return c.date(start).Format(idLayouts[c.unit]), start, c.ends[p]
	}
	return time.UnixMilli(start).UTC().Format(idLayouts[c.unit]), start, c.ends[p]
}

func (c *wall) endOf(start int64) int64 {
	if c.unit != "hour" {
		return c.dawn(c.firstDay(c.date(start).AddDate(0, 0, 1), 1))
	}
	end := start + minute
	for !c.beginsHour(end) {
		end += minute
	}
	return end
}
