package migrate

import (
	"errors"
	"fmt"
)

// An action is what a copy does to a key in Laurel.
type action int

const (
	leave action = iota
	create
	overwrite
	merge // row by row
)

// decide is the one rule for what may be written over a key of some type.
func (w *worker) decide(v *value, existing string) action {
	switch {
	case existing == none:
		return create
	case existing == board || w.Merge == Keep:
		return leave
	case existing == v.kind && v.named():
		return merge
	case w.Merge == Replace:
		return overwrite
	}
	return leave
}

func (w *worker) copy(keys []string) error {
	values, err := w.source.describe(keys)
	if err != nil {
		return err
	}
	for from, to := range groups(values) {
		var small []*value
		for i := from; i < to; i++ {
			if v := &values[i]; v.form != nil && !v.large {
				small = append(small, v)
			}
		}
		if err := w.copySmall(small); err != nil {
			return err
		}
	}
	for i := range values {
		if v := &values[i]; v.large {
			if err := w.copyLarge(v); errors.Is(err, errChanged) {
				w.restless[v.key] = true
			} else if err != nil {
				return fmt.Errorf("db %d %.100q: %w", w.db, v.key, err)
			}
		}
	}
	return nil
}

// copySmall writes values in one transaction. Laurel's keys are watched from before the source is read, so an
// application's newer write is never covered by an older value. It leaves to copyLarge those that it marks large.
func (w *worker) copySmall(values []*value) error {
	if len(values) == 0 {
		return nil
	}
	w.laurel.begin(len(values), "WATCH")
	for _, v := range values {
		w.laurel.out.String(v.key)
	}
	for _, v := range values {
		w.laurel.add("TYPE", v.key)
	}
	types, err := w.laurel.do()
	if err != nil {
		return err
	}
	var wanted []*value
	var actions []action
	for i, v := range values {
		if a := w.decide(v, string(types[1+i].text)); a != leave && !v.large {
			wanted, actions = append(wanted, v), append(actions, a)
		}
	}
	if err := w.source.fetch(wanted)(); err != nil {
		return err
	}

	written := 0
	w.laurel.add("MULTI")
	for i, v := range wanted {
		if !v.large && !v.changed {
			w.write(v, actions[i])
			written++
		}
		v.items = nil
	}
	w.laurel.add("EXEC")
	replies, err := w.laurel.do()
	switch {
	case err != nil || written == 0:
		return err
	case !replies[len(replies)-1].null:
		w.progress.Written.Add(int64(written))
		return nil
	case len(wanted) == 1:
		wanted[0].large = true // it may never be still, and that way does not need it to be
		return nil
	}
	if err := w.copySmall(wanted[:len(wanted)/2]); err != nil {
		return err
	}
	return w.copySmall(wanted[len(wanted)/2:])
}

func (w *worker) write(v *value, a action) {
	how := Keep
	if a == merge && w.Merge.adds() {
		how = w.Merge
	} else if a != create {
		w.laurel.add("DEL", v.key)
	}
	if v.kind == stringType {
		w.laurel.addWith(v.items, "SET", v.key) // APPEND would leave room to grow
	} else {
		w.laurel.put(v.key, v.form, v.items, how)
	}
	w.laurel.expire(v.key, v.deadline, how)
}
