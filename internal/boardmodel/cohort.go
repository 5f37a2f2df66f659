package boardmodel

import "strconv"

// A league is the cohorts of one period.
type league struct {
	taken map[string]int  // seats by `within` value; none is ever given back
	seats map[string]seat // by member, even a removed one
}

type seat struct{ within, cohort string }

// seat puts a member that has a row in a period into a cohort there, unless the one that it has will do.
func (b *board) seat(p period, member string) {
	if b.Cohorts == nil {
		return
	}
	if b.leagues[p].seats == nil {
		b.leagues[p] = league{map[string]int{}, map[string]seat{}}
	}
	l, within := b.leagues[p], b.present[member][b.Cohorts.Within]
	if old, seated := l.seats[member]; seated && (old.within == within || p < b.current()) {
		return
	}
	l.seats[member] = seat{within, cohortName(within, l.taken[within]/b.Cohorts.Size+1)}
	l.taken[within]++
}

func cohortName(within string, number int) string {
	if within == "" {
		return strconv.Itoa(number)
	}
	return within + "/" + strconv.Itoa(number)
}

// relabel gives a member its segments from now on.
func (b *board) relabel(member string, s segments) {
	b.present[member] = s
	for p := range b.scoresOf(member) {
		b.seat(p, member)
	}
}
