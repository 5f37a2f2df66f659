package journal

import (
	"cmp"
	"errors"
	"fmt"
	"io"
)

var errSnapshotEnded = errors.New("the snapshot is already committed or aborted")

// SnapshotWriter builds a snapshot: one stream for the small values, and an
// image for each large collection. It is for one goroutine. A failure to write
// its files, as on a full disk, fails only the snapshot.
type SnapshotWriter struct {
	journal   *Journal
	stream    *fileWriter
	images    map[uint64]fingerprint
	ended     bool
	committed bool
	then      []func() error

	Note []byte // is kept in the manifest

	received fingerprint // the stream of an archive, which replaces this one's
}

// BeginSnapshot starts a snapshot, which must be closed before another begins.
func (j *Journal) BeginSnapshot() (*SnapshotWriter, error) {
	if err := j.failure(); err != nil {
		return nil, err
	}
	name := j.nextName(streamKind)
	stream, err := j.folder.createFinished(name, name.String())
	if err != nil {
		return nil, err
	}
	return &SnapshotWriter{journal: j, stream: stream, images: map[uint64]fingerprint{}}, nil
}

// Save takes a whole snapshot. write calls cut at the moment that it pictures.
func (j *Journal) Save(write func(w *SnapshotWriter, cut func()) error) error {
	w, err := j.BeginSnapshot()
	if err != nil {
		return err
	}
	defer w.Close()
	var position uint64
	if err := write(w, func() { position = j.Cut() }); err != nil {
		return err
	}
	return w.Commit(position)
}

func (j *Journal) nextName(k kind) fileName {
	j.lastID++
	return fileName{k, j.lastID}
}

// Write adds to the stream.
func (w *SnapshotWriter) Write(p []byte) (int, error) {
	if w.ended {
		return 0, errSnapshotEnded
	}
	return w.stream.Write(p)
}

// Image adds a file holding what write writes, and returns its id, which is
// not zero and has never been a committed image's.
func (w *SnapshotWriter) Image(write func(io.Writer) error) (id uint64, err error) {
	if err := w.usable(); err != nil {
		return 0, err
	}
	name := w.journal.nextName(imageKind)
	image, err := w.journal.folder.writeFinished(name, name.String(), write)
	if err != nil {
		return 0, err
	}
	w.images[image.ID] = image
	return image.ID, nil
}

// imagesWith returns this snapshot's images if one has the id, and else those of the latest that was committed.
func (w *SnapshotWriter) imagesWith(id uint64) map[uint64]fingerprint {
	if _, ok := w.images[id]; ok {
		return w.images
	}
	return w.journal.manifest.images
}

// Size returns the length of an image that Keep would find, or else zero.
func (w *SnapshotWriter) Size(id uint64) int {
	return int(max(0, w.imagesWith(id)[id].Size-payloadOffset-trailerBytes))
}

// Sound reads an image that Keep would find, and reports whether it is still as it was written. It calls pace often.
func (w *SnapshotWriter) Sound(id uint64, pace func()) bool {
	err := w.journal.folder.send(paced(pace), fileName{imageKind, id}, w.imagesWith(id)[id])
	if damage, ok := errors.AsType[*Damage](err); ok {
		w.journal.options.Logger.Warn("an image is written again from memory; check the disk", "error", damage.Cause())
	}
	return err == nil
}

// paced discards what it is given.
type paced func()

func (pace paced) Write(p []byte) (int, error) {
	for at := 0; at < len(p); at += verifyBytes {
		pace()
	}
	return len(p), nil
}

// Map returns an image that Keep would find, held and perhaps not yet verified.
func (w *SnapshotWriter) Map(id uint64) (Mapped, error) {
	return w.journal.mapImage(w.imagesWith(id), id)
}

// Then has Close call do, if the snapshot has been committed. An error is only logged.
func (w *SnapshotWriter) Then(do func() error) { w.then = append(w.then, do) }

// Keep adds an image of the latest committed snapshot to this one, or reports
// false if neither has one with the id.
func (w *SnapshotWriter) Keep(id uint64) bool {
	image, ok := w.imagesWith(id)[id]
	if ok && !w.ended {
		w.images[id] = image
	}
	return ok
}

func (w *SnapshotWriter) usable() error {
	if w.ended {
		return errSnapshotEnded
	}
	return w.journal.failure()
}

// Commit installs the snapshot as the state at position, which is what the
// latest Cut returned, and removes the files that it replaces. If it fails, it
// aborts. Unlike Wait, it gives up on a full disk.
func (w *SnapshotWriter) Commit(position uint64) error {
	j := w.journal
	j.installing.Lock()
	defer j.installing.Unlock()
	defer w.end()
	if err := w.usable(); err != nil {
		return err
	}
	stream, err := w.stream.finish()
	if err != nil {
		return err
	}
	covered, firstSegment, err := j.finishCut(position)
	if err != nil {
		return err
	}
	next := manifest{manifestFields{position, firstSegment, j.lastID, cmp.Or(w.received, stream)}, w.Note, w.images}
	if err := j.folder.stageManifest(&next); err != nil {
		return err
	}
	if err := j.check(j.folder.installManifest()); err != nil {
		return err
	}
	j.adopt(next, covered)
	w.committed = true
	return nil
}

// finishCut syncs the log up to the cut at position. It returns the records
// before the cut, and the segment after it.
func (j *Journal) finishCut(position uint64) (covered extent, segment uint64, err error) {
	j.mu.Lock()
	covered = j.cut
	j.mu.Unlock()
	if position != covered.position {
		return covered, 0, fmt.Errorf("a snapshot is at position %d, but the log was last cut at %d", position, covered.position)
	}
	// It does no harm if records after the cut find no room.
	if err := j.flush(); err != nil && !errors.Is(err, ErrDiskFull) {
		return covered, 0, err
	}
	segment, ok := j.writer.segmentAfter(position)
	if !ok {
		return covered, 0, ErrDiskFull
	}
	return covered, segment, j.check(j.writer.sync())
}

// adopt makes m the latest snapshot.
func (j *Journal) adopt(m manifest, covered extent) {
	j.manifest = m
	j.folder.mappings.keepOnly(m.images)
	j.rereading.Lock()
	j.landmarks.dropBefore(m.FirstSegment)
	j.rereading.Unlock()
	size := m.snapshotBytes()
	j.mu.Lock()
	defer j.mu.Unlock()
	j.covered, j.snapshotBytes = covered, size
}

// Close removes what was written or, after Commit, does what was left for Then.
func (w *SnapshotWriter) Close() {
	w.journal.installing.Lock()
	w.end()
	w.journal.installing.Unlock()
	for ; w.committed && len(w.then) > 0; w.then = w.then[1:] {
		if err := w.then[0](); err != nil {
			w.journal.options.Logger.Warn("closed periods stay in memory until the next snapshot", "error", err)
		}
	}
}

// end removes what the manifest does not need: the old snapshot after a commit,
// and otherwise this one.
func (w *SnapshotWriter) end() {
	if w.ended {
		return
	}
	w.ended = true
	w.stream.close()
	w.journal.sweep(func(fileName) bool { return true })
}

// sweep removes those of some files that nothing needs. The caller holds j.installing.
func (j *Journal) sweep(among func(fileName) bool) {
	if j.failure() != nil {
		return // the folder is no longer ours, or its manifest is in doubt
	}
	if err := j.folder.sweep(func(name fileName) bool { return among(name) && !j.manifest.needs(name) && j.pins[name] == 0 }); err != nil {
		j.options.Logger.Warn("could not remove old files; the next snapshot will try again", "error", err)
	}
	// Erased data must not come back with a power cut.
	_ = j.check(j.folder.Sync())
	j.reserve.nudge()
}

// pin returns the latest snapshot, whose files stay until release is called.
func (j *Journal) pin() (m manifest, release func(), err error) {
	j.installing.Lock()
	defer j.installing.Unlock()
	if m = j.manifest; m.Stream.ID == 0 {
		return m, nil, errors.New("there is no snapshot yet")
	}
	for name := range m.files() {
		j.pins[name]++
	}
	return m, func() {
		j.installing.Lock()
		defer j.installing.Unlock()
		for name := range m.files() {
			if j.pins[name]--; j.pins[name] == 0 {
				delete(j.pins, name)
			}
		}
		if m.Stream != j.manifest.Stream {
			j.sweep(func(name fileName) bool { return name.kind != segmentKind && m.needs(name) })
		}
	}, j.failure()
}

// ReadSnapshot calls restore with the latest snapshot, as Open does.
func (j *Journal) ReadSnapshot(restore func(*SnapshotReader) error) error {
	m, release, err := j.pin()
	if err != nil {
		return err
	}
	defer release()
	return j.readSnapshot(&m, restore)
}

// A SnapshotReader reads a snapshot. No byte of a file is handed
// out until the whole of that file has been verified.
type SnapshotReader struct {
	Position uint64 // of the last record that it covers
	Note     []byte

	journal *Journal
	stream  io.Reader
	images  map[uint64]fingerprint
}

func (j *Journal) readSnapshot(m *manifest, restore func(*SnapshotReader) error) error {
	if m.Stream.ID == 0 {
		return nil
	}
	return j.folder.readFinished(fileName{streamKind, m.Stream.ID}, &m.Stream, func(stream io.Reader) error {
		return restore(&SnapshotReader{m.Position, m.note, j, stream, m.images})
	})
}

// Read reads the stream.
func (r *SnapshotReader) Read(p []byte) (int, error) { return r.stream.Read(p) }

// Image returns an image, held and verified. Unlike Map's, it is unmapped as soon as it is released.
func (r *SnapshotReader) Image(id uint64) (Mapped, error) {
	image, ok := r.images[id]
	if !ok {
		return nil, errUnlisted(id)
	}
	return r.journal.loadImage(image)
}

// Map returns an image, held, without reading it.
func (r *SnapshotReader) Map(id uint64) (Mapped, error) { return r.journal.mapImage(r.images, id) }
