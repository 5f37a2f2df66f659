package keyspace

import (
	"bytes"
	"encoding/binary"

	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/ordered"
)

// OfBoard returns a value for Set that takes over a board.
func OfBoard(b *board.Board) Value { return Value{Type: Board, object: &object{board: b}} }

// Board returns the value's board, or nil if it is of another type.
func (v *Value) Board() *board.Board {
	if v.Type != Board {
		return nil
	}
	return v.object.board
}

// Rearm must be called after a key's board has changed, so that Alarmed and Untended find it once it is due.
func (s *Shard) Rearm(key []byte, v *Value) {
	if o := v.object; o.closed != o.board.LastClosed() {
		s.stripe.closed.Add(int64(o.board.ClosedBytes(o.closed)))
		o.closed = o.board.LastClosed()
	}
	s.Postpone(key, v, 1)
}

// Postpone keeps Alarmed and Untended from finding a board before a time, or its next change.
func (s *Shard) Postpone(key []byte, v *Value, until int64) {
	if due := max(v.object.board.Due(), until); due != v.object.alarm {
		v.object.alarm = due
		s.alarms.Put(timeKey(due), key)
	}
	if at, ok := v.object.board.TendAt(); ok && max(at, until) != v.object.chore {
		v.object.chore = max(at, until)
		s.chores.Put(timeKey(v.object.chore), key)
	} else if !ok && v.object.chore != 0 {
		v.object.chore = 0
		s.chores.Delete(key)
	}
}

func timeKey(at int64) []byte {
	return binary.BigEndian.AppendUint64(make([]byte, 0, deadlineBytes), uint64(at))
}

// Alarmed returns the key of the board that has been due for longest, and its database.
func (s *Stripe) Alarmed(now int64) (db int, key []byte, ok bool) {
	return s.earliest(now, func(shard *Shard) *ordered.Collection { return shard.alarms })
}

// Untended is Alarmed for a follower. It passes over the boards that only wait for the leader to advance them.
func (s *Stripe) Untended(now int64) (db int, key []byte, ok bool) {
	return s.earliest(now, func(shard *Shard) *ordered.Collection { return shard.chores })
}

func (s *Stripe) earliest(now int64, timesOf func(*Shard) *ordered.Collection) (db int, key []byte, ok bool) {
	for i, shard := range s.shards {
		if shard != nil && timesOf(shard).Len() > 0 {
			if row := timesOf(shard).At(0); int64(row.Key.Word()) <= now {
				db, key, ok, now = i, row.Name, true, int64(row.Key.Word())
			}
		}
	}
	return db, bytes.Clone(key), ok
}

// ViewBoards returns a view whose names are the keys of the shard's boards, overdue or not.
func (s *Shard) ViewBoards() *ordered.View { return s.alarms.View() }

// Boards returns the keys of the shard's boards, overdue or not.
func (s *Shard) Boards() (keys [][]byte) {
	for row := range s.alarms.All() {
		keys = append(keys, bytes.Clone(row.Name))
	}
	return keys
}
