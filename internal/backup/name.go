package backup

import (
	"context"
	"regexp"
	"slices"
	"time"
)

// A name is that of a backup among others, such as laurel-20270104T134045.123Z-3f9a1c2e.backup.
type name struct {
	time   time.Time // the backup holds every write before it
	series string    // of the schedule that took it, if one did
}

const (
	namePrefix = "laurel-"
	nameSuffix = ".backup"
	nameTime   = "20060102T150405.000Z"
)

var namePattern = regexp.MustCompile(`^` + namePrefix + `([0-9T.]+Z)(?:-([0-9a-z]+))?\` + nameSuffix + `$`)

func newName(series string) name { return name{time.Now().UTC().Truncate(time.Millisecond), series} }

func (n name) String() string {
	text := namePrefix + n.time.Format(nameTime)
	if n.series != "" {
		text += "-" + n.series
	}
	return text + nameSuffix
}

func parseName(file string) (name, bool) {
	parts := namePattern.FindStringSubmatch(file)
	if parts == nil {
		return name{}, false
	}
	at, err := time.Parse(nameTime, parts[1])
	return name{at, parts[2]}, err == nil
}

// names returns the backups in a store, the newest first.
func names(ctx context.Context, in store) (all []name, err error) {
	files, err := in.list(ctx)
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		if n, ok := parseName(file); ok {
			all = append(all, n)
		}
	}
	slices.SortStableFunc(all, func(a, b name) int { return b.time.Compare(a.time) })
	return all, nil
}
