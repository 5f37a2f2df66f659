package migrate

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	// Keys that seem to differ are judged together, so that they share the pauses.
	maxSuspects = 4096
	// An application that gives both sides the same time to live does so at two moments.
	deadlineSlack = 2 * time.Second
)

// An application's write reaches one side before the other. So a difference counts only if it outlasts these pauses.
var pauses = []time.Duration{0, 20 * time.Millisecond, 50 * time.Millisecond, 200 * time.Millisecond}

// settle looks again after each pause, until no difference is left. It mends only
// what has outlasted a pause: an increment that was on its way would count twice.
func (w *worker) settle(look func() (left int, err error), mend func() error) error {
	for i, pause := range pauses {
		if i > 1 && !w.VerifyOnly {
			if err := mend(); err != nil {
				return err
			}
		}
		time.Sleep(pause)
		if left, err := look(); left == 0 || err != nil {
			return err
		}
	}
	return nil
}

func (w *worker) compare(keys []string) error {
	if w.laurel == nil {
		for _, key := range keys {
			w.report(w.finding(NotCopied, key, "Laurel's databases are 0 to %d; end both URLs in a database to move this one", laurelDatabases-1))
		}
		return nil
	}
	doubts, err := w.look(keys)
	if err != nil {
		return err
	}
	return w.suspect(keysOf(doubts))
}

// findStrays takes keys of Laurel's, and suspects those that the source lacks.
func (w *worker) findStrays(keys []string) error {
	keys = slices.DeleteFunc(keys, func(key string) bool {
		return !w.node.owns(key) || strings.HasPrefix(key, stagePrefix) || w.Own(w.into, key)
	})
	for _, key := range keys {
		w.source.add("EXISTS", key)
	}
	replies, err := w.source.do()
	if err != nil {
		return err
	}
	var strays []string
	for i, key := range keys {
		if replies[i].int() == 0 {
			strays = append(strays, key)
		}
	}
	return w.suspect(strays)
}

func (w *worker) suspect(keys []string) error {
	if w.suspects = append(w.suspects, keys...); len(w.suspects) < maxSuspects {
		return nil
	}
	return w.judgeSuspects()
}

func (w *worker) judgeSuspects() error {
	slices.Sort(w.suspects)
	keys := slices.Compact(w.suspects)
	w.suspects = nil
	var doubts []Finding
	err := w.settle(func() (int, error) {
		doubts = nil
		for some := range slices.Chunk(keys, scanKeys) {
			more, err := w.look(some)
			if err != nil {
				return 0, err
			}
			doubts = append(doubts, more...)
		}
		keys = keysOf(doubts)
		return len(keys), nil
	}, func() error {
		for some := range slices.Chunk(keys, scanKeys) {
			if err := w.copy(some); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	for _, f := range doubts {
		if w.restless[f.Key] && f.Verdict != OnlyInLaurel {
			f.Verdict, f.Reason = NotCopied, errChanged.Error()
		}
		w.report(f)
	}
	clear(w.restless)
	return nil
}

func keysOf(findings []Finding) (keys []string) {
	for _, f := range findings {
		keys = append(keys, f.Key)
	}
	return keys
}

func (w *worker) finding(verdict Verdict, key, format string, args ...any) Finding {
	return Finding{verdict, w.db, key, fmt.Sprintf(format, args...)}
}

// look compares keys once. It reports what is certain, and returns what a write on its way might explain.
func (w *worker) look(keys []string) (doubts []Finding, err error) {
	source, err := w.source.describe(keys)
	if err != nil {
		return nil, err
	}
	laurel, err := w.laurel.describe(keys)
	if err != nil {
		return nil, err
	}
	for from, to := range groups(source, laurel) {
		var theirs, ours []*value
		for i := from; i < to; i++ {
			switch s, l := &source[i], &laurel[i]; {
			case s.kind == none:
				if l.kind != none && l.kind != board && !w.Merge.adds() {
					doubts = append(doubts, w.finding(OnlyInLaurel, s.key, "a %s", l.kind))
				}
			case s.form == nil:
				w.report(w.finding(NotCopied, s.key, "its type is %s", s.kind))
			case l.kind == board:
				w.report(w.finding(NotCopied, s.key, "Laurel has a board of this name"))
			case l.kind == none:
				doubts = append(doubts, w.finding(NotCopied, s.key, "Laurel lacks this %s", s.kind))
			case l.kind != s.kind:
				doubts = append(doubts, w.finding(Different, s.key, "a %s in the source, a %s in Laurel", s.kind, l.kind))
			default:
				theirs, ours = append(theirs, s), append(ours, l)
			}
		}
		more, err := w.compareValues(theirs, ours)
		if err != nil {
			return nil, err
		}
		doubts = append(doubts, more...)
	}
	return doubts, nil
}

// compareValues takes pairs of one type.
func (w *worker) compareValues(source, laurel []*value) (doubts []Finding, err error) {
	theirs, ours := w.source.fetch(source), w.laurel.fetch(laurel)
	if err := errors.Join(theirs(), ours()); err != nil {
		return nil, err
	}
	if err := w.findExpiringFields(source); err != nil {
		return nil, err
	}
	for i, s := range source {
		l, reason, settled := laurel[i], "", false
		switch {
		case s.changed || l.changed:
			err = errChanged
		case !sameDeadline(s.deadline, l.deadline):
			reason = fmt.Sprintf("it expires %s in the source, %s in Laurel", when(s.deadline), when(l.deadline))
		case !s.large && !l.large:
			reason = w.Merge.difference(s, l)
		case s.named():
			reason, err = w.compareByName(s)
			settled = reason != ""
		default:
			reason, err = w.compareByPosition(s)
		}
		if s.items, l.items = nil, nil; errors.Is(err, errChanged) {
			reason, err = err.Error(), nil
		} else if err != nil {
			return nil, err
		}
		if f := (Finding{Different, w.db, s.key, reason}); settled {
			w.report(f)
		} else if reason != "" {
			doubts = append(doubts, f)
		}
	}
	return doubts, nil
}

// findExpiringFields names the hashes whose items have deadlines of their own, which Laurel's cannot.
func (w *worker) findExpiringFields(values []*value) error {
	if !w.node.databases[w.db].expiringFields {
		return nil
	}
	var asked []string
	for _, v := range values {
		if v.kind == hashType && len(v.items) > 0 {
			w.source.addWith(v.namesOf(v.items), "HPTTL", v.key, "FIELDS", strconv.Itoa(len(v.items)/2))
			asked = append(asked, v.key)
		}
	}
	replies, err := w.source.do()
	for i, r := range replies {
		if slices.ContainsFunc(r.items, func(left []byte) bool { return !bytes.HasPrefix(left, []byte("-")) }) {
			w.report(w.finding(Different, asked[i], "some of its fields expire in the source, and no field does in Laurel"))
		}
	}
	return err
}

func sameDeadline(a, b int64) bool {
	return (a == 0) == (b == 0) && max(a, b)-min(a, b) <= deadlineSlack.Milliseconds()
}

func when(deadline int64) string {
	if deadline == 0 {
		return "never"
	}
	return "at " + time.UnixMilli(deadline).UTC().Format(time.RFC3339)
}
