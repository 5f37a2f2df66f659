package mirror

import (
	"context"
	"crypto/rand"
	"errors"
	"strconv"
	"time"
)

// A claim says who may write to a mirror. The mirror holds it, and the server's data holds each mirror's latest mark.
//
// To take a mirror, a server reads its claim, logs the next mark, and then replaces the claim if it has not changed.
// Only a leader can log, so a deposed one can neither take the mirror back, nor write under its old claim.
// And data that lacks the mark is not the mirror's origin, or is an older copy of it, and must not overwrite it.
type claim struct {
	id   string // of the mirror; empty if nobody has it
	mark int64
}

// The marks are a hash, by id. As a key it is logged, replicated, backed up and flushed with the data that it vouches for.
const (
	marksDB  = 15
	marksKey = "laurel:mirrors"
)

// IsMarks reports whether a key is that hash.
func IsMarks(db int, key string) bool { return db == marksDB && key == marksKey }

const (
	// While a mirror changes, its mark moves on this often, so that a backup is soon known to be older.
	markInterval = time.Minute

	// Under --fsync everysec a power cut may lose a mark that the mirror already has.
	lostMarks = 1
)

const takeOver = "rebuild the data from it with laurel restore, or let this server overwrite it: " +
	"DELETE FROM laurel_mirror in SQL, or DEL {laurel}:mirror in Redis"

var (
	errForeign = errors.New("the mirror was made from other data than this server has, and is left as it is; " + takeOver)
	errNewer   = errors.New("the mirror is newer than this server's data, and is left as it is; " + takeOver)
)

// marks reads and logs a server's marks.
type marks struct{ *session }

// vouch refuses a claim that the server's data does not know.
func (m marks) vouch(c claim) error {
	r, err := m.do(marksDB, "HGET", marksKey, c.id)
	if err != nil {
		return err
	}
	switch mark, err := strconv.ParseInt(r.escaped(), 10, 64); {
	case err != nil:
		return errForeign
	case c.mark > mark+lostMarks:
		return errNewer
	}
	return nil
}

func (m marks) log(c claim) error {
	_, err := m.do(marksDB, "LB.MIRROR", "MARK", marksKey, c.id, strconv.FormatInt(c.mark, 10))
	return err
}

// A lease is a copier's claim.
type lease struct {
	marks
	claim
	since  time.Time
	unused string // an id that no mirror has taken, kept so that failed attempts do not fill the hash
}

// take replaces a mirror's claim with the next.
func (l *lease) take(ctx context.Context, to target, old claim) error {
	next := claim{old.id, old.mark + 1}
	if old.id == "" {
		if l.unused == "" {
			l.unused = rand.Text()
		}
		next.id = l.unused
	} else if err := l.vouch(old); err != nil {
		return err
	}
	if err := l.log(next); err != nil {
		return err
	} else if err := to.handOver(ctx, old, next); err != nil {
		return err
	}
	l.claim, l.since, l.unused = next, time.Now(), ""
	return nil
}

// renew comes between reading and each write, so that a server that has been flushed does not empty its mirror.
func (l *lease) renew(ctx context.Context, to target) error {
	if time.Since(l.since) < markInterval {
		return l.vouch(l.claim)
	}
	return l.take(ctx, to, l.claim)
}
