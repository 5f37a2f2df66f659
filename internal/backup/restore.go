package backup

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/laurel/laurel/internal/journal"
)

// Restored says what Restore used.
type Restored struct {
	Backup

	// Rival is the newest backup of a second schedule in the same place, if there is one. A
	// server that lost its folder and started empty leaves a newest backup that nobody wants.
	Rival string
}

// Restore makes a data folder of a backup. The source is a file or an S3 object,
// or else a folder or a prefix, whose newest backup is used. It never falls back
// on an older one. After an error nothing is left in the data folder.
func Restore(ctx context.Context, source string, data journal.Options, meter Meter) (r Restored, err error) {
	from, file, all, err := find(ctx, source)
	if err != nil {
		return r, err
	}
	archive, err := from.open(ctx, file)
	if errors.Is(err, fs.ErrNotExist) {
		return r, errNoBackup(from.path(file))
	} else if err != nil {
		return r, fmt.Errorf("cannot read %s: %w", from.path(file), err)
	}
	defer archive.Close()
	r.Backup = Backup{from.path(file), archive.Size()}
	if err := journal.Unpack(data, watch(ctx, archive, meter("restoring", r.Size))); err != nil {
		return r, fmt.Errorf("nothing was restored from %s: %w", r.Path, err)
	}
	if i := slices.IndexFunc(all, func(n name) bool { return n.series != "" && n.series != all[0].series }); i > 0 && all[0].series != "" {
		r.Rival = from.path(all[i].String())
	}
	return r, nil
}

// find returns the file that a source means, and all that it was chosen from.
func find(ctx context.Context, source string) (from store, file string, all []name, err error) {
	if from, err = openStore(source); err != nil {
		return nil, "", nil, err
	}
	var parent store
	switch from := from.(type) {
	case folder:
		if !from.meant() {
			parent, file = from.split()
			return parent, file, nil, nil
		}
	case bucket:
		// Only a listing tells a prefix from an object with a name of the user's own.
		parent, file = from.split()
		if _, dated := parseName(file); dated {
			return parent, file, nil, nil
		}
	}
	switch all, err = names(ctx, from); {
	case err != nil:
		return nil, "", nil, fmt.Errorf("cannot list %s: %w", source, err)
	case len(all) > 0:
		return from, all[0].String(), all, nil
	case file != "":
		return parent, file, nil, nil
	default:
		return nil, "", nil, errNoBackup(source)
	}
}

func errNoBackup(source string) error {
	return fmt.Errorf("there is no backup at %s; name one, or a folder or prefix that holds %s*%s", source, namePrefix, nameSuffix)
}
