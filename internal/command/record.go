package command

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/laurel/laurel/internal/keyspace"
)

// A record is the writes of one turn: its time, and then for each its database,
// its number of arguments, and each argument's length and bytes. Numbers are
// varints. With the time logged, a command replays as it was sent, and an expiry as DEL.

func (s *Session) log(db int, args ...[]byte) {
	if s.replay {
		return
	}
	r := s.record
	if len(args) > maxQuickArgs {
		r = slices.Grow(r, totalLen(args)+(len(args)+3)*binary.MaxVarintLen32)
	}
	if len(r) == 0 {
		r = binary.AppendUvarint(r, uint64(s.Now))
	}
	r = binary.AppendUvarint(append(r, byte(db)), uint64(len(args)))
	for _, arg := range args {
		r = append(binary.AppendUvarint(r, uint64(len(arg))), arg...)
	}
	s.record = r
}

// A Replayer applies records again. Its caller holds every stripe.
type Replayer struct {
	*Session
	live  bool
	calls []Call
	args  [][]byte
}

// NewReplayer returns a Replayer for the store. A live one serves a follower: a record's
// heavy work may be left Unfinished, and it must then be given no other record.
func (st *Store) NewReplayer(live bool) *Replayer {
	s := &Session{store: st, role: RoleAdmin, turn: turn{replay: true, inPlace: true}}
	s.Spill = func() { s.Out.Buf = s.Out.Buf[:0] }
	return &Replayer{Session: s, live: live}
}

// Calls that replay looks ahead through at once.
const replayBatch = 64

var errBadRecord = errors.New("a log record is malformed")

// Replay applies a record, and returns its time.
func (r *Replayer) Replay(record []byte) (int64, error) {
	now, _ := binary.Uvarint(record)
	r.Begin(int64(now), keyspace.AllStripes, nil)
	if err := r.parse(record, r.run); err != nil {
		return 0, err
	}
	return r.Now, nil
}

// parse reads a record's calls into r.calls a batch at a time, and tells each whether it is the last.
func (r *Replayer) parse(record []byte, batch func(ends bool) error) error {
	ok := true
	next := func() uint64 {
		v, n := binary.Uvarint(record)
		record, ok = record[max(n, 0):], ok && n > 0
		return v
	}
	s := r.Session
	next() // the time
	for ok && len(record) > 0 {
		r.calls, r.args, s.db = r.calls[:0], r.args[:0], int(record[0])
		for ok && len(record) > 0 && int(record[0]) == s.db && len(r.calls) < replayBatch {
			record = record[1:]
			first := len(r.args)
			for n := next(); ok && n > 0; n-- {
				size := next()
				if ok = ok && size <= uint64(len(record)); ok {
					r.args, record = append(r.args, record[:size]), record[size:]
				}
			}
			if ok = ok && len(r.args) > first; ok {
				r.calls = append(r.calls, Call{Args: r.args[first:]})
			}
		}
		if err := batch(len(record) == 0); err != nil {
			return err
		}
	}
	if !ok {
		return errBadRecord
	}
	return nil
}

func (r *Replayer) run(ends bool) error {
	s := r.Session
	var previous *Call
	for i := range r.calls {
		s.Plan(&r.calls[i], previous)
		previous = &r.calls[i]
	}
	s.lookAhead(r.calls)
	for i, c := range r.calls {
		s.mayDefer = r.live && ends && i == len(r.calls)-1
		if c.err == nil {
			c.err = s.apply(c.command, c.Args)
		}
		if c.err == nil && s.boards != nil && len(s.boards.Facts) > 0 && c.command.Name != "lb.facts" {
			c.err = errors.New("it leaves facts that were logged for it unused")
		}
		if c.err != nil {
			return fmt.Errorf("the logged command %q fails on replay: %w", quoted(c.Args[0], maxNameBytes), c.err)
		}
		s.Out.Buf, s.ready = s.Out.Buf[:0], s.ready[:0]
	}
	return nil
}
