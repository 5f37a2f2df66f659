package migrate

import (
	"cmp"
	"errors"
)

// errEnough ends a comparison at its first difference.
var errEnough = errors.New("a difference has been found")

// compareByName says how a large set, hash or sorted set differs. It settles each
// row by itself, since a large value that is being written to is never the same all over.
func (w *worker) compareByName(v *value) (reason string, err error) {
	judge := func(names [][]byte) error {
		found, err := w.settleRows(v, names)
		if reason = cmp.Or(reason, found); err == nil && reason != "" && (w.Merge != Replace || w.VerifyOnly) {
			return errEnough // otherwise there may be more to mend
		}
		return err
	}
	err = w.source.pieces(v, func(items [][]byte) error {
		w.count(v, items)
		if err := w.findExpiringFields([]*value{{key: v.key, kind: v.kind, form: v.form, items: items}}); err != nil {
			return err
		}
		names := v.namesOf(items)
		ours, err := w.laurel.lookUp(v, names)
		if err != nil {
			return err
		}
		var suspects [][]byte
		for i, name := range names {
			if !w.Merge.agree(v.kind, items[(i+1)*v.width-1], ours[i]) {
				suspects = append(suspects, name)
			}
		}
		if suspects == nil {
			return nil
		}
		return judge(suspects)
	})
	if err == nil && !w.Merge.adds() {
		err = w.strayRows(v, judge)
	}
	if errors.Is(err, errEnough) {
		err = nil
	}
	return reason, err
}

// settleRows describes the first of some rows that goes on differing.
func (w *worker) settleRows(v *value, names [][]byte) (reason string, err error) {
	err = w.settle(func() (int, error) {
		theirs, err := w.source.lookUp(v, names)
		if err != nil {
			return 0, err
		}
		ours, err := w.laurel.lookUp(v, names)
		if err != nil {
			return 0, err
		}
		var left [][]byte
		reason = ""
		for i, name := range names {
			if !w.Merge.agree(v.kind, theirs[i], ours[i]) {
				if left = append(left, name); reason == "" {
					reason = describeRow(v, name, theirs[i], ours[i])
				}
			}
		}
		names = left
		return len(left), nil
	}, func() error { return w.mendRows(v, names) })
	return reason, err
}

func (w *worker) mendRows(v *value, names [][]byte) error {
	if w.Merge == Keep {
		return nil
	}
	theirs, err := w.source.lookUp(v, names)
	if err != nil {
		return err
	}
	for i, name := range names {
		if theirs[i] != nil {
			w.laurel.put(v.key, v.form, [][]byte{name, theirs[i]}[:v.width], w.Merge)
		} else if w.Merge == Replace {
			w.laurel.addWith(names[i:i+1], v.remove, v.key)
		}
	}
	_, err = w.laurel.send().waitUnchanged()
	return err
}

// compareByPosition says how a large list or string differs.
func (w *worker) compareByPosition(v *value) (reason string, err error) {
	if source, laurel, err := w.lengths(v); err != nil || source != laurel {
		return describeLengths(source, laurel), err
	}
	offset := 0
	err = w.source.pieces(v, func(theirs [][]byte) error {
		w.count(v, theirs)
		count := v.positions(theirs)
		if count == 0 {
			return nil
		}
		w.laurel.addRange(v, offset, count)
		replies, err := w.laurel.send().waitUnchanged()
		if err != nil {
			return err
		}
		if reason = firstMismatch(v, offset, theirs, itemsOf(replies[0])); reason != "" {
			return errEnough
		}
		offset += count
		return nil
	})
	if errors.Is(err, errEnough) {
		err = nil
	}
	return reason, err
}
