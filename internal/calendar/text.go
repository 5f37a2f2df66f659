package calendar

import (
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // for machines that have no zones of their own
)

var idLayouts = map[Unit]string{Hour: "2006-01-02T15:04Z", Day: time.DateOnly, Week: time.DateOnly, Month: "2006-01", Year: "2006"}

// ID returns the name of a period. An hour is named by its start, which the caller has, so no zone is read.
func (c Calendar) ID(n, start int64) string {
	if c.Unit == Hour {
		return time.UnixMilli(start).UTC().Format(idLayouts[Hour])
	}
	return c.firstDay(n).Format(idLayouts[c.Unit])
}

// ParseID returns the period that an id falls in. It is that period's id only if ID says so.
func (c Calendar) ParseID(id string) (n int64, ok bool) {
	t, err := time.Parse(idLayouts[c.Unit], id)
	if c.Unit == Hour {
		return floorDiv(t.Unix(), hourSeconds), err == nil
	}
	return c.numberOf(t), err == nil
}

// Instants lie from the start of the year 1 to that of the year 8000, a span that fits in six bytes.
const (
	Earliest = -62135596800000
	Latest   = 190288396800000
)

// ParseTime reads RFC 3339 or Unix milliseconds.
func ParseTime(text string) (int64, error) {
	instant, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		t, err := time.Parse(time.RFC3339, strings.ToUpper(text))
		if err != nil {
			return 0, fmt.Errorf("%.64q is not a time; write it like 2027-01-02T15:04:05Z or 2027-01-02T15:04:05+09:00, or as Unix milliseconds", text)
		}
		instant = t.UnixMilli()
	}
	if instant < Earliest || instant >= Latest {
		return 0, fmt.Errorf("the time %.64q is not in the years 1 to 7999; a number counts Unix milliseconds", text)
	}
	return instant, nil
}

// AppendTime writes RFC 3339 in UTC, with milliseconds only where there are any.
func AppendTime(b []byte, instant int64) []byte {
	layout := time.RFC3339
	if instant%1000 != 0 {
		layout = "2006-01-02T15:04:05.000Z"
	}
	return time.UnixMilli(instant).UTC().AppendFormat(b, layout)
}

// zones are shared, as each takes kilobytes and many boards have the same.
var zones sync.Map

// LoadZone returns the zone with an IANA name. The machine's own has none: it differs from one server to the next.
func LoadZone(name string) (*time.Location, error) {
	if zone, ok := zones.Load(name); ok {
		return zone.(*time.Location), nil
	}
	zone, err := time.LoadLocation(name)
	if err != nil || name == "" || name == "Local" || name[0] < 'A' || name[0] > 'Z' || strings.Contains(name, "//") || strings.Contains(name, ".") {
		return nil, fmt.Errorf("%.64q is not a time zone; use an IANA name such as UTC or Asia/Seoul", name)
	}
	zones.Store(name, zone)
	return zone, nil
}
