package board

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/laurel/laurel/internal/calendar"
)

// The limits of a definition.
const (
	maxFields        = 32
	maxDecimals      = 9
	maxWindows       = 16
	maxWindowPeriods = 400
	maxDimensions    = 8
	maxTiers         = 100
	maxProfileFields = 100
	maxHistory       = 1 << 30
	maxMirrorTop     = 10_000 // they are held in memory, and are one value in Redis
	minMirrorEvery   = Duration(100)
)

// complete checks a definition part by part, and fills in defaults. The first fault is the one reported.
func (d *Definition) complete() error {
	for _, step := range []func() error{
		d.completeFields, d.completeOrder, d.completePeriod, d.completeWindows, d.checkFading,
		d.checkSegments, d.checkTiers, d.completeGuards, d.checkProfile, d.completeMirror,
	} {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// oneOf checks a word, which becomes the first choice if it is missing.
func oneOf(name string, word *string, choices ...string) error {
	if *word = cmp.Or(*word, choices[0]); slices.Contains(choices, *word) {
		return nil
	}
	return errorf("%s is %.64q, but must be one of %s", name, *word, strings.Join(choices, ", "))
}

func checkNames(what string, names []string, most int) error {
	if len(names) > most {
		return errorf("%s has %d entries, but may have at most %d", what, len(names), most)
	}
	for i, name := range names {
		if name == "" || len(name) > maxNameBytes {
			return errorf("each entry of %s needs a name of 1 to %d bytes", what, maxNameBytes)
		} else if slices.Contains(names[:i], name) {
			return errorf("%s has %.64q twice; give each its own name", what, name)
		}
	}
	return nil
}

func (d *Definition) completeFields() error {
	if d.Fields == nil {
		d.Fields = []Field{{}}
	} else if len(d.Fields) == 0 {
		return errorf("fields is empty; give at least one, or leave it out")
	}
	if len(d.Fields) == 1 {
		d.Fields[0].Name = cmp.Or(d.Fields[0].Name, "score")
	}
	var names []string
	for i := range d.Fields {
		f := &d.Fields[i]
		switch names = append(names, f.Name); {
		case f.Decimals < 0 || f.Decimals > maxDecimals:
			return errorf("the field %.64q has %d decimals, but may have 0 to %d", f.Name, f.Decimals, maxDecimals)
		case f.Type != "" && f.Type != float:
			return errorf("the field %.64q has the type %.64q; write float, or leave it out for exact values", f.Name, f.Type)
		case f.Type == float && f.Decimals != 0:
			return errorf("the field %.64q is a float, which has no fixed decimals; leave out one of the two", f.Name)
		}
		if err := oneOf("a field's order", &f.Order, desc, asc); err != nil {
			return err
		}
	}
	return checkNames("fields", names, maxFields)
}

func (d *Definition) completeOrder() error {
	err := cmp.Or(
		oneOf("keep", &d.Keep, best, last, sum),
		oneOf("ties", &d.Ties, first, last, byName),
		oneOf("ranks", &d.Ranks, ordinal, competition, dense))
	if d.scoreBytes = len(d.Fields) * fieldBytes; d.fades() {
		d.scoreBytes = fadingBytes
	}
	d.whole = d.scoreBytes == fieldBytes && d.Fields[0].Decimals == 0 && !d.hasFloat()
	if d.keyBytes = d.scoreBytes; d.Ties != byName {
		d.keyBytes += stampBytes
	}
	return err
}

var weekDays = []string{"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"}

func (d *Definition) completePeriod() error {
	p := d.Period
	if p == nil {
		return nil
	} else if p.Every == "" {
		return errorf(`period needs every, such as {"every":"day"}`)
	}
	p.Zone = cmp.Or(p.Zone, "UTC")
	if err := cmp.Or(oneOf("period.every", &p.Every, "hour", "day", "week", "month", "year", manual), oneOf("period.week_start", &p.WeekStart, weekDays...)); err != nil {
		return err
	}
	zone, err := calendar.LoadZone(p.Zone)
	if err != nil {
		return errorf("period.zone: %v", err)
	}
	start, err := time.Parse("15:04", cmp.Or(p.Start, "00:00"))
	if err != nil {
		return errorf("period.start is %.64q, but must be a time of day from 00:00 to 23:59", p.Start)
	}
	p.Start, p.calendar = start.Format("15:04"), calendar.Calendar{
		Unit: calendar.Unit(p.Every), Zone: zone,
		DayStart:  time.Duration(start.Hour())*time.Hour + time.Duration(start.Minute())*time.Minute,
		WeekStart: time.Weekday(slices.Index(weekDays, p.WeekStart)+1) % 7,
	}
	switch {
	case p.Every == manual && (p.Zone != "UTC" || p.Start != "00:00" || p.WeekStart != weekDays[0]):
		return errorf("a manual period follows no calendar; leave out zone, start and week_start")
	case p.History != nil && (*p.History < 0 || *p.History > maxHistory):
		return errorf("period.history is %d, but must be from 0 to %d; leave it out to keep everything", *p.History, maxHistory)
	}
	return nil
}

func (d *Definition) windowNames() []string { return slices.Sorted(maps.Keys(d.Windows)) }

func (d *Definition) completeWindows() error {
	if len(d.Windows) > 0 && d.Period == nil {
		return errorf(`windows add up periods, so the board needs one, such as "period":{"every":"day"}`)
	}
	for _, name := range d.windowNames() {
		if err := d.completeWindow(cmp.Or(d.Windows[name], new(Window))); err != nil {
			return errorf("the window %.64q: %s", name, strings.TrimPrefix(err.Error(), "ERR "))
		}
	}
	return checkNames("windows", d.windowNames(), maxWindows)
}

func (d *Definition) completeWindow(w *Window) error {
	switch {
	case w.rolling() == (w.Calendar != ""):
		return errorf(`give either last, such as {"last":7}, or calendar, such as {"calendar":"week"}`)
	case w.Combine == "" && d.Keep != sum:
		return errorf("give combine (sum, best, worst or last), as the board does not keep sums")
	}
	if err := oneOf("combine", &w.Combine, sum, best, worst, last); err != nil {
		return err
	}
	if w.rolling() {
		return w.checkRolling()
	}
	switch err := oneOf("calendar", &w.Calendar, "day", "week", "month", "year", all); {
	case err != nil:
		return err
	case w.Weights != nil || w.RequireAll:
		return errorf("weights and require_all need a rolling window; use last in place of calendar")
	case w.Calendar != all && !d.Period.calendar.NestsIn(calendar.Unit(w.Calendar)):
		return errorf("a period of this board (every is %s, start is %s) may not lie within one %s; use a rolling window, or other periods",
			d.Period.Every, d.Period.Start, w.Calendar)
	}
	return nil
}

func (w *Window) checkRolling() error {
	switch {
	case *w.Last < 1 || *w.Last > maxWindowPeriods:
		return errorf("last is %d, but must be from 1 to %d", *w.Last, maxWindowPeriods)
	case w.Weights == nil:
		return nil
	case w.Combine != sum:
		return errorf("weights work only where combine is sum")
	case int64(len(w.Weights)) != *w.Last || slices.Min(w.Weights) < 1:
		return errorf("weights needs a positive whole number for each of the %d periods, newest first", *w.Last)
	}
	return nil
}

func (d *Definition) checkFading() (err error) {
	switch {
	case !d.fades() && d.DropBelow != nil:
		return errorf("drop_below is for scores that fade; give half_life too")
	case !d.fades():
		return nil
	case *d.HalfLife == 0:
		return errorf("half_life must be longer than 0s")
	case d.Keep != sum || len(d.Fields) != 1 || d.Fields[0].Order != desc || d.Period != nil:
		return errorf(`half_life needs "keep":"sum", one field in which more is better, and no period`)
	}
	if d.dropBelow, err = d.threshold("drop_below", d.DropBelow); d.dropBelow != nil && d.Fields[0].approximate(d.dropBelow) <= 0 {
		return errorf("drop_below must be above zero, as every fading score is")
	}
	return err
}

// threshold reads a value of the first field, if one is given, and respells it as replies do.
func (d *Definition) threshold(name string, text *Text) ([]byte, error) {
	if text == nil {
		return nil, nil
	}
	stored, err := d.Fields[0].parse(nil, []byte(*text))
	if err != nil {
		return nil, errorf("%s: %v", name, err)
	}
	*text = Text(d.Fields[0].print(nil, stored))
	return stored, nil
}

func (d *Definition) checkSegments() error {
	switch c := d.Cohorts; {
	case c != nil && c.Size < 1:
		return errorf(`cohorts needs a size from 1, such as {"size":30}`)
	case c != nil && slices.Contains(d.Segments, cohortName):
		return errorf("cohorts adds the dimension cohort by itself; take that out of segments")
	case c != nil && c.Within != "" && !slices.Contains(d.Segments, c.Within):
		return errorf("cohorts.within is %.64q, which must also be in segments", c.Within)
	case d.TiersWithin != nil && len(d.Tiers) == 0:
		return errorf("tiers_within says where tiers are cut; give tiers too")
	case d.TiersWithin != nil && !slices.Contains(d.dimensions(), *d.TiersWithin):
		return errorf("tiers_within is %.64q, but must be one of segments, or cohort on a board with cohorts", *d.TiersWithin)
	}
	return checkNames("segments", d.Segments, maxDimensions)
}

func (d *Definition) checkTiers() (err error) {
	var names []string
	for i := range d.Tiers {
		t := &d.Tiers[i]
		switch names = append(names, t.Name); {
		case t.Top != nil && t.Score != nil:
			return errorf("the tier %.64q has both top and score; give one", t.Name)
		case t.Top == nil && t.Score == nil && i < len(d.Tiers)-1:
			return errorf("the tier %.64q takes all the rest, so it must come last; or give it top or score", t.Name)
		}
		if t.score, err = d.threshold("a tier's score", t.Score); err != nil {
			return err
		}
	}
	return checkNames("tiers", names, maxTiers)
}

func (d *Definition) completeGuards() error {
	if d.Dedupe == nil {
		if d.Dedupe = new(Duration(hour)); d.Period != nil {
			*d.Dedupe = min(*d.Dedupe+d.Period.Grace, maxDuration)
		}
	}
	switch {
	case d.Rate != nil && (d.Rate.Max < 1 || d.Rate.Per == 0):
		return errorf(`rate needs a max from 1 and a per above 0s, such as {"max":10,"per":"1m"}`)
	case d.Publish != nil && *d.Publish < 1000:
		return errorf("publish must be 1s or longer")
	case d.MaxSize != nil && *d.MaxSize < 1:
		return errorf("max_size must be 1 or more; leave it out for no limit")
	case d.MaxSize != nil && d.Keep == sum:
		return errorf("max_size does not go with sums, as a dropped member's total would start again; with half_life, use drop_below")
	}
	return d.checkBounds()
}

func (d *Definition) checkBounds() (err error) {
	b := d.Bounds
	if b == nil || b.Min == nil && b.Max == nil {
		d.Bounds = nil
		return nil
	}
	if b.min, err = d.threshold("bounds.min", b.Min); err != nil {
		return err
	}
	if b.max, err = d.threshold("bounds.max", b.Max); err == nil && b.min != nil && b.max != nil && d.Fields[0].less(b.max, b.min) {
		return errorf("bounds.min is above bounds.max, so no score would be taken")
	}
	return err
}

// DefaultMirror is what a definition's mirror leaves out, and what sorted sets have.
var DefaultMirror = Mirror{Top: new(1000), Every: new(Duration(10_000))}

// MaxMirroredWindowBytes bounds the name of a mirrored board's window, which is part of a key in SQL.
const MaxMirroredWindowBytes = 200

func (d *Definition) completeMirror() error {
	m := d.Mirror
	if m == nil {
		return nil
	}
	switch m.Top, m.Every = cmp.Or(m.Top, DefaultMirror.Top), cmp.Or(m.Every, DefaultMirror.Every); {
	case *m.Top < 1 || *m.Top > maxMirrorTop:
		return errorf("mirror.top is %d, but must be from 1 to %d", *m.Top, maxMirrorTop)
	case *m.Every < minMirrorEvery:
		return errorf("mirror.every must be %s or longer", minMirrorEvery)
	case slices.ContainsFunc(d.windowNames(), func(name string) bool { return len(name) > MaxMirroredWindowBytes }):
		return errorf("on a board with mirror, a window's name may have at most %d bytes", MaxMirroredWindowBytes)
	}
	return nil
}

const memberMark = "{member}"

func (d *Definition) checkProfile() error {
	switch {
	case d.Profile == nil && d.ProfileFields != nil:
		return errorf("profile_fields needs a profile, such as user:{member}")
	case d.Profile == nil:
		return nil
	case strings.Count(*d.Profile, memberMark) != 1 || len(*d.Profile) > maxNameBytes:
		return errorf("profile must be a key's name of up to %d bytes with {member} in it once, such as user:{member}", maxNameBytes)
	case d.Public && d.ProfileFields == nil:
		return errorf("a public board with a profile needs profile_fields, so that no private field is shown")
	}
	return checkNames("profile_fields", d.ProfileFields, maxProfileFields)
}

// AppendProfileKey appends the key of a member's profile, on a board that has profiles.
func (d *Definition) AppendProfileKey(b, member []byte) []byte {
	before, after, _ := strings.Cut(*d.Profile, memberMark)
	return append(append(append(b, before...), member...), after...)
}
