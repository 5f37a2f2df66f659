package tabular

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/laurel/laurel/internal/calendar"
)

// The ways of writing dates. The last two count days, as spreadsheets do.
var dateWays = []string{"dmy", "mdy", "ymd", "excel", "excel1904"}

const (
	dmy = iota
	mdy
	ymd
	excel
	excel1904
)

const (
	dayMillis      = 24 * 60 * 60 * 1000
	firstShortYear = 69 // as POSIX has it, 68 is 2068 and 69 is 1969
)

// A date is a time as it was written, before any choice of a way.
type date struct {
	instant int64 // if it is plain
	plain   bool

	parts   []string // year, month and day if they are sorted; else as written; or one count of days
	sorted  bool
	weekday string

	clock   time.Duration
	clocked bool
	zone    *time.Location
}

var (
	clockTime = regexp.MustCompile(`^(.*?)(?:t|,? +(?:at +)?)(\d\d?)(?::([0-5]\d)(?::([0-5]\d)(?:[.,](\d{1,3})\d*)?)? *([ap]\.?m\.?)?| *([ap]\.?m\.?))` +
		` *(z|utc|gmt)? *(?:([+-])(0?\d|1[0-4])(?::?([0-5]\d))?(?: utc| \(.*\))?)?( \d{4})?$`)
	dayCount  = regexp.MustCompile(`^\d{5}(?:[.,]\d+)?$`)
	dateWords = regexp.MustCompile(`(\d+)(?:st|nd|rd|th)?|[a-z]+|[^-/., 年月日년월일]`)
	months    = strings.Fields("january february march april may june july august september october november december")
	weekdays  = strings.Fields("sunday monday tuesday wednesday thursday friday saturday")
)

// parseDate takes a time apart.
func parseDate(written []byte) (d date, ok bool) {
	text := string(written)
	// Unix seconds have nine or ten digits from 1973 to 2286, and milliseconds thirteen from 2001.
	// Twelve are more often a date and a time run together.
	if n := len(text); (n == 9 || n == 10 || n == 13) && allDigits(written) {
		if d.instant = int64(valueOf(text)); n <= 10 {
			d.instant *= 1000
		}
		return date{instant: d.instant, plain: true}, true
	} else if t, err := time.Parse(time.RFC3339, text); err == nil {
		return date{instant: t.UnixMilli(), plain: true}, true
	}
	text = strings.ToLower(plainSigns(text))
	if dayCount.MatchString(text) {
		return date{parts: []string{strings.Replace(text, ",", ".", 1)}}, true
	}
	if m := clockTime.FindStringSubmatch(text); m != nil {
		if text = m[1] + m[12]; !d.setClock(m) {
			return d, false
		}
	}
	return d, d.setDay(text)
}

func (d *date) setClock(m []string) bool {
	hour, half := valueOf(m[2]), m[6]+m[7]
	if hour > 23 || half != "" && (hour == 0 || hour > 12) {
		return false
	} else if half != "" {
		if hour %= 12; half[0] == 'p' {
			hour += 12
		}
	}
	d.clock, d.clocked = time.Duration((hour*3600+valueOf(m[3])*60+valueOf(m[4]))*1000+valueOf((m[5] + "000")[:3]))*time.Millisecond, true
	if offset := valueOf(m[10])*3600 + valueOf(m[11])*60; m[9] == "-" {
		d.zone = time.FixedZone("", -offset)
	} else if m[8]+m[9] != "" {
		d.zone = time.FixedZone("", offset)
	}
	return true
}

func (d *date) setDay(text string) bool {
	month := ""
	for _, m := range dateWords.FindAllStringSubmatch(text, -1) {
		named := func(name string) bool { return len(m[0]) >= 3 && strings.HasPrefix(name, m[0]) }
		switch i := slices.IndexFunc(months, named); {
		case i >= 0 && month == "":
			month = strconv.Itoa(i + 1)
		case slices.ContainsFunc(weekdays, named):
			d.weekday = m[0]
		case m[1] != "":
			d.parts = append(d.parts, m[1])
		case m[0] != "of":
			return false
		}
	}
	p := d.parts
	if len(p) == 0 || len(p) > 3 {
		return false
	}
	d.sorted = true
	switch yearFirst := len(p[0]) == 4; {
	case month != "" && len(p) == 2 && yearFirst:
		d.parts = []string{p[0], month, p[1]}
	case month != "" && len(p) == 2:
		d.parts = []string{p[1], month, p[0]}
	case month != "":
		d.parts = []string{p[0], month, "1"}
		return len(p) == 1 && yearFirst
	case len(p) == 1 && len(p[0]) == 8:
		d.parts = []string{p[0][:4], p[0][4:6], p[0][6:]}
	case len(p) < 3:
		// A year, or its month. 2011-12 is as often a season, and 2011.5 is a number.
		d.parts = append(p, "1", "1")[:3]
		return yearFirst && (len(p) == 1 || text[4] != '.' && len(p[1]) == 2 && p[1] != seasonEnd(p[0]))
	default:
		d.sorted = yearFirst
	}
	return true
}

func seasonEnd(year string) string {
	return time.Date(valueOf(year)+1, time.January, 1, 0, 0, 0, 0, time.UTC).Format("06")
}

// at returns the instant that a way makes of a date. What the date leaves out is the options'.
func (d *date) at(way int, o *Options) (int64, bool) {
	if d.plain {
		return d.instant, true
	}
	day, clock, ok := d.day(way, o)
	if !ok {
		return 0, false
	} else if clock == 0 && !d.clocked {
		clock = o.DayStart
	}
	days := calendar.Calendar{Unit: calendar.Day, Zone: cmp.Or(d.zone, o.Zone, time.UTC), DayStart: clock}
	return days.Start(day) + clock.Milliseconds()%1000, true
}

// day returns the days since 1970, and the time of day.
func (d *date) day(way int, o *Options) (day int64, clock time.Duration, ok bool) {
	p := d.parts
	switch {
	case len(p) == 1:
		// A count has too few digits for milliseconds.
		count, _ := time.ParseDuration(p[0] + "h")
		count = (24 * count).Round(time.Second)
		return int64(count/(24*time.Hour)) - map[int]int64{excel: 25569, excel1904: 24107}[way], count % (24 * time.Hour), way >= excel
	case d.sorted:
	case way == dmy:
		p = []string{p[2], p[1], p[0]}
	case way == mdy:
		p = []string{p[2], p[0], p[1]}
	case way != ymd:
		return 0, 0, false
	}
	if len(p[0]) != 4 && len(p[0]) != 2 || len(p[1]) > 2 || len(p[2]) > 2 {
		return 0, 0, false
	}
	year, month := valueOf(p[0]), time.Month(valueOf(p[1]))
	if len(p[0]) == 2 {
		if year += 1900; year < 1900+firstShortYear {
			year += 100
		}
		// No score comes from a later year, and else no file would ever settle 31/01/24.
		if way == ymd && !d.sorted && year > time.UnixMilli(o.Latest).Year() {
			return 0, 0, false
		}
	}
	t := time.Date(year, month, valueOf(p[2]), 0, 0, 0, 0, time.UTC)
	return t.UnixMilli() / dayMillis, d.clock, year > 0 && t.Month() == month && strings.HasPrefix(weekdays[t.Weekday()], d.weekday)
}
