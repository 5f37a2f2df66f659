package mirror

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/secret"
)

// Restored counts what Restore has brought back.
type Restored struct {
	Boards, SortedSets, Rows int
	Missing                  int  // rows of open periods and sorted sets that were below the top
	History                  bool // whether that kind of mirror has closed periods
}

// Restore rebuilds a mirror's boards on a server that is empty, and has a manual clock. It
// changes nothing in the mirror, and leaves the server with the mark that lets it carry on there.
func Restore(ctx context.Context, from Address, config Config) (_ Restored, err error) {
	defer func() { err = secret.Hide(err, from.password) }()
	mirror, err := from.connect(ctx)
	if err != nil {
		return Restored{}, err
	}
	defer mirror.close()
	holder, err := mirror.holder(ctx)
	if err != nil {
		return Restored{}, err
	}
	r := &restorer{session: newSession(config), Restored: Restored{History: mirror.keepsHistory()}}
	err = mirror.read(ctx, func(b *contents) error {
		if err := r.restore(b); err != nil {
			return fmt.Errorf("%.128q in database %d: %w", unescape(b.name), b.db, err)
		}
		return nil
	})
	if err == nil && r.Boards+r.SortedSets == 0 {
		err = errors.New("it holds no boards")
	} else if err == nil && holder.id != "" {
		err = marks{r.session}.log(holder)
	}
	return r.Restored, err
}

type restorer struct {
	*session
	Restored
	clock time.Time
}

func (r *restorer) say(db int, args ...string) error {
	r.run(db, args...)
	return r.output().Refusal()
}

func millis(t time.Time) string { return strconv.FormatInt(t.UnixMilli(), 10) }

func (r *restorer) restore(b *contents) error {
	name := unescape(b.name)
	// The clock is the old server's. By this machine's, a period might not have begun.
	for _, l := range b.periods {
		if l.AsOf.After(r.clock) {
			r.clock = l.AsOf
		}
	}
	if r.clock.IsZero() {
		r.clock = time.Now()
	}
	if err := r.say(b.db, "LB.CLOCK", millis(r.clock)); err != nil {
		return err
	} else if b.definition != "" {
		r.Boards++
		return r.board(b, name)
	}
	r.SortedSets++
	for _, l := range b.periods {
		if err := r.list(b, l, func(row *row) []string { return []string{"ZADD", name, row.Score, unescape(row.Member)} }); err != nil {
			return err
		}
	}
	return nil
}

// board adds the windows last, so that each is built once from whole periods, and history keeps the periods that they need.
func (r *restorer) board(b *contents, name string) error {
	def, err := board.Parse([]byte(b.definition))
	if err != nil {
		return err
	}
	if def.Windows = nil; def.Period != nil {
		def.Period.History = nil
	}
	bare, _ := json.Marshal(def)
	if err := r.say(b.db, "LB.CREATE", name, string(bare)); err != nil {
		return err
	}
	// The ids of a calendar sort by their text, and manual ones by their number.
	slices.SortFunc(b.periods, func(x, y *list) int { return cmp.Or(len(x.Period)-len(y.Period), cmp.Compare(x.Period, y.Period)) })
	for _, l := range b.periods {
		if def.Period != nil && def.Period.Every == "manual" && l.Start != nil {
			if err := r.say(b.db, "LB.RESTORE", name, l.Period, millis(*l.Start)); err != nil {
				return err
			}
		}
		err := r.list(b, l, func(row *row) []string {
			args := row.restoring([]string{"LB.RESTORE", name, cmp.Or(l.Period, "current")})
			if def.HalfLife != nil {
				args = append(args, "AT", millis(l.AsOf))
			}
			return args
		})
		if err != nil {
			return err
		}
	}
	return r.say(b.db, "LB.ALTER", name, b.definition)
}

func (r *row) restoring(args []string) []string {
	args = append(args, unescape(r.Member), r.Score, millis(*cmp.Or(r.ReachedAt, new(time.Time))), strconv.FormatInt(r.Arrival, 10))
	if r.Meta != nil {
		args = append(args, "META", unescape(*r.Meta))
	}
	for _, dimension := range slices.Sorted(maps.Keys(r.Segments)) {
		args = append(args, "SEGMENT", unescape(dimension), unescape(r.Segments[dimension]))
	}
	return args
}

func (r *restorer) list(b *contents, l *list, command func(*row) []string) error {
	n := 0
	for batch, err := range b.rows(l) {
		if err != nil {
			return err
		}
		for i := range batch {
			if err := r.say(b.db, command(&batch[i])...); err != nil {
				return fmt.Errorf("the row of %.64q in the period %s: %w", batch[i].Member, cmp.Or(l.Period, "current"), err)
			}
		}
		n += len(batch)
	}
	if n != l.Held {
		return fmt.Errorf("the period %s should have %d rows, but has %d; something other than Laurel has changed the mirror", cmp.Or(l.Period, "current"), l.Held, n)
	}
	r.Rows, r.Missing = r.Rows+n, r.Missing+l.Total-n
	return nil
}
