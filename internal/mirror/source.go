package mirror

import (
	"context"
	"errors"
	"iter"
	"slices"
	"time"

	"github.com/laurel/laurel/internal/glob"
	"github.com/laurel/laurel/internal/keyspace"
	"github.com/laurel/laurel/internal/pace"
)

// A source reads what a server has for its mirrors.
type source struct {
	*session
	patterns []string
}

// discover finds the keys to mirror, besides those that are known.
func (s *source) discover(ctx context.Context, known func(key) bool) (found []key, err error) {
	r, err := s.do(s.db, "LB.MIRROR", "BOARDS")
	if err != nil {
		return nil, err
	}
	for range r.Count() {
		r.Count()
		if k := (key{r.Count(), r.escaped()}); !known(k) {
			found = append(found, k)
		}
	}
	pacer := pace.New()
	found = slices.DeleteFunc(found, func(k key) bool {
		pacer.Stride()
		s.run(k.db, "LB.MIRROR", "LISTS", unescape(k.name))
		return s.output().Null()
	})
	for db := range keyspace.Databases {
		for _, pattern := range s.patterns {
			for cursor := ""; cursor != "0" && ctx.Err() == nil; pacer.Stride() {
				s.run(db, "SCAN", cursor, "MATCH", pattern, "TYPE", "zset", "COUNT", "1000")
				r := s.output()
				if err := r.Refusal(); err != nil {
					return nil, err
				}
				r.Count()
				cursor = r.escaped()
				for range r.Count() {
					if k := (key{db, r.escaped()}); !known(k) {
						found = append(found, k)
					}
				}
			}
		}
	}
	return found, ctx.Err()
}

// An outline is what a mirror should have of one key.
type outline struct {
	definition string
	every      time.Duration
	lists      []*list // the periods and then each window's, oldest first
}

// outline returns nil for a key that is missing, or is not to be mirrored.
func (s *source) outline(k key) (*outline, error) {
	name := unescape(k.name)
	r, err := s.do(k.db, "LB.MIRROR", "LISTS", name)
	if err != nil || r.Null() {
		return nil, err
	}
	r.Count()
	o := &outline{definition: string(r.Text()), every: time.Duration(r.Int()) * time.Millisecond}
	if o.definition == "" && !slices.ContainsFunc(s.patterns, func(p string) bool { return glob.Match([]byte(p), []byte(name)) }) {
		return nil, nil
	}
	for range r.Count() {
		o.lists = append(o.lists, r.list())
	}
	return o, nil
}

func (r *reply) list() *list {
	r.Count()
	return &list{Window: r.escaped(), Period: r.escaped(), state: r.escaped(), Start: r.time(), End: r.time(), Total: r.Count(), version: r.escaped()}
}

func (r *reply) row() row {
	r.Count()
	next := row{Place: r.Count(), Member: r.escaped(), Score: r.escaped(), ReachedAt: r.time(), Arrival: r.Int()}
	if !r.Null() {
		next.Meta = new(r.escaped())
	}
	if n := r.Count(); n > 0 {
		next.Segments = make(map[string]string, n)
		for range n {
			dimension := r.escaped()
			next.Segments[dimension] = r.escaped()
		}
	}
	return next
}

// read gives use a list and its rows, all of one moment, unless the list has gone.
func (s *source) read(k key, at slot, use func(*list, batches) error) error {
	args := []string{"LB.MIRROR", "ROWS", unescape(k.name)}
	if at.window != "" {
		args = append(args, "WINDOW", unescape(at.window))
	}
	if at.period != "" {
		args = append(args, "PERIOD", at.period)
	}
	next, stop := iter.Pull2(s.parts(k.db, args))
	defer stop()
	r, err, _ := next()
	if err != nil || r.Null() {
		return err
	}
	r.Count()
	l := r.list()
	l.AsOf, l.Held = *r.time(), r.Count()
	return use(l, func(yield func([]row, error) bool) {
		for left := l.Held; left > 0; {
			if len(r.Rest) == 0 {
				var more bool
				if r, err, more = next(); err != nil || !more {
					yield(nil, errors.Join(errors.New("the list was cut short"), err))
					return
				}
			}
			batch := make([]row, 0, min(left, batchRows))
			for end := max(len(r.Rest)-batchBytes, 0); len(batch) < cap(batch) && len(r.Rest) > end; {
				batch = append(batch, r.row())
			}
			if left -= len(batch); len(batch) > 0 && !yield(batch, nil) {
				return
			}
		}
	})
}

// parts runs a command, and yields its reply as it is made. The command cuts it between two rows, and holds no lock there.
func (s *source) parts(db int, args []string) iter.Seq2[*reply, error] {
	return func(yield func(*reply, error) bool) {
		s.Spill = func() {
			s.Closing = s.Closing || !yield(s.durable())
			s.Out.Buf = s.Out.Buf[:0]
		}
		s.run(db, args...)
		s.Spill()
		s.Spill, s.Closing = func() {}, false
	}
}
