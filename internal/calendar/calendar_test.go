package calendar

import (
	"math/rand/v2"
	"testing"
	"time"
)

func calendarOf(t *testing.T, unit Unit, zone string, start time.Duration) Calendar {
	loaded, err := LoadZone(zone)
	if err != nil {
		t.Fatal(err)
	}
	return Calendar{unit, loaded, start, time.Monday}
}

func TestPeriodsAcrossClockChanges(t *testing.T) {
	for _, c := range []struct {
		unit               Unit
		zone               string
		dayStart           time.Duration
		at, id, start, end string
	}{
		{Day, "America/New_York", 0, "2027-03-14T12:00:00Z", "2027-03-14", "2027-03-14T05:00:00Z", "2027-03-15T04:00:00Z"},
		{Day, "America/New_York", 150 * time.Minute, "2027-03-14T07:00:00Z", "2027-03-14", "2027-03-14T07:00:00Z", "2027-03-15T06:30:00Z"},
		{Day, "America/New_York", 90 * time.Minute, "2027-11-07T06:10:00Z", "2027-11-07", "2027-11-07T05:30:00Z", "2027-11-08T06:30:00Z"},
		{Day, "America/Santiago", 0, "2023-09-03T04:00:00Z", "2023-09-03", "2023-09-03T04:00:00Z", "2023-09-04T03:00:00Z"},
		{Day, "America/Santiago", 0, "2023-04-02T03:30:00Z", "2023-04-01", "2023-04-01T03:00:00Z", "2023-04-02T04:00:00Z"},
		{Day, "Pacific/Apia", 0, "2011-12-30T10:00:00Z", "2011-12-31", "2011-12-30T10:00:00Z", "2011-12-31T10:00:00Z"},
		{Hour, "Australia/Lord_Howe", 0, "2026-10-03T15:45:00Z", "2026-10-03T15:30Z", "2026-10-03T15:30:00Z", "2026-10-03T16:00:00Z"},
		{Hour, "Australia/Lord_Howe", 0, "2027-04-03T15:15:00Z", "2027-04-03T14:00Z", "2027-04-03T14:00:00Z", "2027-04-03T15:30:00Z"},
		{Hour, "Asia/Kathmandu", 0, "2027-01-02T04:00:00Z", "2027-01-02T03:15Z", "2027-01-02T03:15:00Z", "2027-01-02T04:15:00Z"},
		{Week, "UTC", 0, "2027-01-02T00:00:00Z", "2026-12-28", "2026-12-28T00:00:00Z", "2027-01-04T00:00:00Z"},
		{Week, "UTC", 0, "1969-12-31T00:00:00.001Z", "1969-12-29", "1969-12-29T00:00:00Z", "1970-01-05T00:00:00Z"},
		{Month, "Asia/Seoul", 4 * time.Hour, "2026-12-31T18:59:59.999Z", "2026-12", "2026-11-30T19:00:00Z", "2026-12-31T19:00:00Z"},
		{Year, "UTC", 0, "1884-10-23T00:00:00Z", "1884", "1884-01-01T00:00:00Z", "1885-01-01T00:00:00Z"},
	} {
		calendar := calendarOf(t, c.unit, c.zone, c.dayStart)
		at, _ := ParseTime(c.at)
		n := calendar.At(at)
		got := [...]string{calendar.ID(n, calendar.Start(n)), string(AppendTime(nil, calendar.Start(n))), string(AppendTime(nil, calendar.Start(n+1)))}
		if parsed, _ := calendar.ParseID(c.id); got != [...]string{c.id, c.start, c.end} || parsed != n {
			t.Errorf("%v: got %v, and the id reads as %d, not %d", c, got, parsed, n)
		}
	}
}

func TestPeriodsNest(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	units := []Unit{Hour, Day, Week, Month, Year}
	for range 20_000 {
		zone := []string{"America/New_York", "America/Santiago", "Australia/Lord_Howe", "Africa/Casablanca", "Asia/Pyongyang"}[rng.IntN(5)]
		inner := calendarOf(t, units[rng.IntN(5)], zone, time.Duration(rng.IntN(6))*30*time.Minute)
		outer, at := inner, 1e12+rng.Int64N(2e12)
		if outer.Unit = units[rng.IntN(3)+rng.IntN(3)]; inner.NestsIn(outer.Unit) {
			if start := outer.Start(outer.At(at)); start > at || inner.Start(inner.At(start)) != start {
				t.Fatalf("%v in a %s at %d: no period starts at %d", inner, outer.Unit, at, start)
			}
		}
	}
}

func TestBadTimesAndZones(t *testing.T) {
	for _, text := range []string{"", "2027-01-02", "2027-01-02T15:04:05", "1e3", "190288396800000", "0000-01-01T00:00:00Z"} {
		if _, err := ParseTime(text); err == nil {
			t.Errorf("%q is read as a time", text)
		}
	}
	for _, name := range []string{"", "Local", "localtime", "Mars/Olympus", "../UTC", "Asia//Seoul"} {
		if _, err := LoadZone(name); err == nil {
			t.Errorf("%q is read as a zone", name)
		}
	}
}
