package migrate

import (
	"crypto/rand"
	"errors"
	"fmt"
	"strconv"
	"time"
)

const (
	// A large value is built under a name that starts so, and gets its own when it is whole.
	stagePrefix = "laurel-migrate:"
	// Such a key expires unless it is kept alive, so a run that is killed leaves nothing for long.
	stageLife = time.Minute
	// Pieces that Laurel may be behind by. One sync of its log then serves several.
	piecesInFlight = 8
)

// commitScript gives a staged value its name and deadline, if the key's type is still the one that was allowed for.
const commitScript = `
if redis.call('PTTL', KEYS[1]) < 0 then return -1 end
if redis.call('TYPE', KEYS[2]).ok ~= ARGV[1] then return 0 end
redis.call('RENAME', KEYS[1], KEYS[2])
if ARGV[2] == '0' then redis.call('PERSIST', KEYS[2]) else redis.call('PEXPIREAT', KEYS[2], ARGV[2]) end
return 1`

var (
	errTaken   = errors.New("the key was made in Laurel meanwhile")
	errStalled = fmt.Errorf("the copy of a large value stalled for %v, or was deleted from Laurel; run this again", stageLife)
)

func (w *worker) copyLarge(v *value) error {
	// If an application makes the key meanwhile, the second try is a merge.
	for range 2 {
		w.laurel.add("TYPE", v.key)
		replies, err := w.laurel.do()
		if err != nil {
			return err
		}
		switch existing := string(replies[0].text); w.decide(v, existing) {
		case leave:
			return nil
		case merge:
			err = w.mergeLarge(v)
		default:
			err = w.stage(v, existing)
		}
		if err == nil {
			w.progress.Written.Add(1)
		}
		if !errors.Is(err, errTaken) {
			return err
		}
	}
	return errChanged
}

// stage builds a value aside, and then puts it in the place of a key of the given type.
func (w *worker) stage(v *value, existing string) (err error) {
	name, life := stagePrefix+rand.Text(), strconv.FormatInt(stageLife.Milliseconds(), 10)
	defer func() {
		if err != nil {
			w.laurel.add("DEL", name)
			_, _ = w.laurel.do() // failing that, it expires
		}
	}()
	var renewed time.Time
	answered := 0
	deadline, err := w.stream(v, func(items [][]byte) {
		w.laurel.add("MULTI")
		w.laurel.add("EXISTS", name)
		w.laurel.put(name, v.form, items, Keep)
		if time.Since(renewed) < stageLife/10 {
			w.laurel.add("PEXPIRE", name, life, "NX") // a new deadline costs Laurel a copy of a string
		} else {
			w.laurel.add("PEXPIRE", name, life)
			renewed = time.Now()
		}
		w.laurel.add("EXEC")
	}, func(replies []reply) error {
		if answered++; answered > 1 && string(replies[len(replies)-1].items[0]) != "1" {
			return errStalled
		}
		return nil
	})
	if err != nil {
		return err
	} else if answered == 0 {
		return errChanged
	}
	w.laurel.add("EVAL", commitScript, "2", name, v.key, existing, strconv.FormatInt(deadline, 10))
	replies, err := w.laurel.do()
	switch {
	case err != nil:
		return err
	case replies[0].int() < 0:
		return errStalled
	case replies[0].int() == 0:
		return errTaken
	}
	return nil
}

// mergeLarge works in place. A copy built aside would lack what an application wrote meanwhile.
func (w *worker) mergeLarge(v *value) error {
	deadline, err := w.stream(v,
		func(items [][]byte) { w.laurel.put(v.key, v.form, items, w.Merge) },
		func([]reply) error { return nil })
	if err != nil {
		return err
	}
	w.laurel.expire(v.key, deadline, w.Merge)
	if _, err := w.laurel.do(); err != nil || w.Merge != Replace {
		return err
	}
	return w.strayRows(v, func(names [][]byte) error {
		w.laurel.addWith(names, v.remove, v.key)
		_, err := w.laurel.send().waitUnchanged()
		return err
	})
}

// stream has write queue commands to Laurel for each piece of a value, and check see their replies. It returns the value's deadline.
func (w *worker) stream(v *value, write func(items [][]byte), check func([]reply) error) (deadline int64, err error) {
	var inFlight []*batch
	drain := func(most int) error {
		for ; len(inFlight) > most; inFlight = inFlight[1:] {
			replies, err := inFlight[0].waitUnchanged()
			if err == nil {
				err = check(replies)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
	// A change between two pieces of a list or a string would give a value that never was.
	byPosition, pieces := !v.named(), 0
	if byPosition {
		w.source.add("UNWATCH")
		w.source.add("WATCH", v.key)
		if _, err := w.source.do(); err != nil {
			return 0, err
		}
	}
	err = w.source.pieces(v, func(items [][]byte) error {
		pieces++
		w.count(v, items)
		write(items)
		inFlight = append(inFlight, w.laurel.send())
		return drain(piecesInFlight)
	})
	if err == nil {
		err = drain(0)
	}
	if err != nil {
		return 0, err
	}

	w.source.add("TYPE", v.key)
	w.source.askDeadline(v.key)
	if byPosition {
		w.source.add("MULTI")
		w.source.add("EXEC")
	}
	replies, err := w.source.do()
	if err != nil {
		return 0, err
	}
	deadline, exists := w.source.deadline(replies[1])
	if !exists || string(replies[0].text) != v.kind || byPosition && pieces > 1 && replies[3].null {
		return 0, errChanged
	}
	return deadline, nil
}
