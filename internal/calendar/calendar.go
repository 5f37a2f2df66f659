// Package calendar turns instants into numbered periods of a time zone's
// calendar, and back. Neighbouring periods have neighbouring numbers, and
// instants are Unix milliseconds.
package calendar

import (
	"time"
)

// A Unit is the length of a period.
type Unit string

// The units.
const (
	Hour  Unit = "hour"
	Day   Unit = "day"
	Week  Unit = "week"
	Month Unit = "month"
	Year  Unit = "year"
)

// A Calendar cuts time into periods.
type Calendar struct {
	Unit      Unit
	Zone      *time.Location
	DayStart  time.Duration // on the local clock
	WeekStart time.Weekday
}

const (
	hourSeconds = 60 * 60
	daySeconds  = 24 * hourSeconds
)

// NestsIn reports whether each period lies within one of another unit.
func (c Calendar) NestsIn(outer Unit) bool {
	switch c.Unit {
	case Hour:
		return outer == Hour || c.DayStart%time.Hour == 0
	case Day:
		return outer != Hour
	case Month:
		return outer == Month || outer == Year
	default:
		return outer == c.Unit
	}
}

// At returns the number of the period that holds an instant.
func (c Calendar) At(instant int64) int64 {
	n := floorDiv(instant, hourSeconds*1000)
	if c.Unit != Hour {
		seconds := floorDiv(instant, 1000)
		n = c.numberOf(time.Unix(seconds+c.offset(seconds), 0).UTC().Add(-c.DayStart))
	}
	// The local clock can go back over a period's start, and the period does not.
	for c.Start(n) > instant {
		n--
	}
	for c.Start(n+1) <= instant {
		n++
	}
	return n
}

// Start returns the first instant of a period.
func (c Calendar) Start(n int64) int64 {
	if c.Unit == Hour {
		return c.localHourIn(n*hourSeconds) * 1000
	}
	return c.firstShowing(c.firstDay(n).Add(c.DayStart).Unix()) * 1000
}

// Weeks count from the first that began in 1970, whose first day was a Thursday.
func (c Calendar) firstWeekDay() int64 { return int64(c.WeekStart-time.Thursday+7) % 7 }

// numberOf and firstDay work on dates, which are written as times in UTC.
func (c Calendar) numberOf(date time.Time) int64 {
	switch days := floorDiv(date.Unix(), daySeconds); c.Unit {
	case Day:
		return days
	case Week:
		return floorDiv(days-c.firstWeekDay(), 7)
	case Month:
		return int64(date.Year())*12 + int64(date.Month()-time.January)
	default:
		return int64(date.Year())
	}
}

func (c Calendar) firstDay(n int64) time.Time {
	switch c.Unit {
	case Day:
		return time.Unix(n*daySeconds, 0).UTC()
	case Week:
		return time.Unix((n*7+c.firstWeekDay())*daySeconds, 0).UTC()
	case Month:
		return time.Date(0, time.January+time.Month(n), 1, 0, 0, 0, 0, time.UTC)
	default:
		return time.Date(int(n), time.January, 1, 0, 0, 0, 0, time.UTC)
	}
}

// The functions from here on count in seconds.

func (c Calendar) offset(instant int64) int64 {
	_, offset := time.Unix(instant, 0).In(c.Zone).Zone()
	return int64(offset)
}

// changeBefore returns when the clocks last changed.
func (c Calendar) changeBefore(instant int64) int64 {
	change, _ := time.Unix(instant, 0).In(c.Zone).ZoneBounds()
	return change.Unix()
}

// firstShowing returns the first instant at which the local clock shows a time, or has
// skipped it. time.Date will not say which it picks where there are two, or none.
func (c Calendar) firstShowing(local int64) int64 {
	before, after := c.offset(local-daySeconds), c.offset(local+daySeconds)
	switch {
	case c.offset(local-before) == before:
		return local - before
	case c.offset(local-after) == after:
		return local - after
	}
	return c.changeBefore(local - before)
}

// localHourIn returns when a local hour begins in the hour from an instant. There
// is one even where the clocks move by half an hour, as a skipped start counts.
func (c Calendar) localHourIn(from int64) int64 {
	under := func(offset int64) int64 { return from - offset - floorDiv(-offset, hourSeconds)*hourSeconds }
	before := c.offset(from - 1)
	start := under(before)
	if after := c.offset(start); after != before {
		return max(under(after), c.changeBefore(start))
	}
	return start
}

func floorDiv(a, b int64) int64 {
	if a < 0 {
		a -= b - 1
	}
	return a / b
}
