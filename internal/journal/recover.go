package journal

import (
	"cmp"
	"errors"
	"io/fs"
)

// recover loads the folder, and readies it for writing. It changes nothing in a
// folder that it refuses, and may be crashed at any point.
func (j *Journal) recover(restore func(*SnapshotReader) error, replay func([]byte) error) error {
	d := j.folder
	m, err := d.loadManifest(j.options.SegmentBytes)
	if err != nil {
		return err
	}
	if err := j.readSnapshot(&m, restore); err != nil {
		return err
	}
	log := logReader{folder: d, replay: replay, read: extent{position: m.Position}, passed: &j.landmarks}
	last, err := log.readFrom(m.FirstSegment, j.options.Logger)
	if err != nil {
		return err
	}

	j.adopt(m, extent{position: m.Position})
	j.lastID = cmp.Or(j.options.NumberFrom, m.LastID)
	j.appended = log.read
	j.durable.Store(log.read.position)
	j.reserve = newReserve(d, j.options, last.name.id)
	j.writer = &writer{
		reserve: j.reserve,
		passed:  &j.landmarks,
		primes:  !j.options.Relaxed,
		current: last,
		written: log.read.position,
		synced:  log.read.position,
	}

	if err = d.removeLeftovers(&m, last.name.id); err == nil {
		err = j.reserve.fill() // now, so that Admit is right from the start
	}
	if err != nil && !errors.Is(err, ErrDiskFull) {
		j.writer.close()
		j.reserve.close()
		return err
	}
	return nil
}

// loadManifest reads the manifest, after making one if the folder is new.
func (d *folder) loadManifest(segmentBytes int64) (m manifest, err error) {
	missing := d.readFinished(manifestName, nil, m.decode)
	if !errors.Is(missing, fs.ErrNotExist) {
		return m, missing
	}
	if isNew, err := d.isNew(); err != nil {
		return m, err
	} else if !isNew {
		return m, missing
	}
	err = d.begin(&m, segmentBytes)
	return m, err
}

// begin gives a folder its first segment and manifest.
func (d *folder) begin(m *manifest, segmentBytes int64) error {
	m.FirstSegment = 1
	first, err := d.createSegment(m.FirstSegment, segmentBytes)
	if err != nil {
		return err
	}
	first.close()
	if err := d.stageManifest(m); err != nil {
		return err
	}
	return d.installManifest()
}

// isNew reports whether a folder holds no more than an interrupted first start
// could leave.
func (d *folder) isNew() (bool, error) {
	names, err := d.list()
	if err != nil || len(names) == 0 {
		return true, err
	}
	if len(names) > 1 || names[0] != segmentName(1) {
		return false, nil
	}
	f, err := d.open(names[0])
	if err != nil {
		return false, err
	}
	defer f.Close()
	used, err := f.hasFrames()
	return !used, err
}

// removeLeftovers removes what unfinished snapshots and clean-ups left, and
// every segment after the last. Even one that looks empty may hold a stale
// frame further in, which would come back to life when the log reached it.
func (d *folder) removeLeftovers(m *manifest, lastSegment uint64) error {
	// After a kill, the manifest's rename may not be durable yet. It must be,
	// before the files that the old one needs are gone.
	if err := d.Sync(); err != nil {
		return err
	}
	return d.sweep(func(name fileName) bool {
		return !m.needs(name) || name.kind == segmentKind && name.id > lastSegment
	})
}
