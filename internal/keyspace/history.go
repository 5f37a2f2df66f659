package keyspace

import (
	"bufio"
	"encoding/binary"
	"io"
	"maps"
	"slices"

	"github.com/laurel/laurel/internal/ordered"
)

// The collections of closed periods are history. A snapshot gives each an image, which
// it is shelved on from then on. Small images share a file, since each file costs a sync
// and a mapping. A file is kept only while all of it is in use, so that erased rows leave.
const (
	minSharedBytes = 4 << 20 // a file takes no more images once it has this much

	// Files grow by that much for each so many of them. Linux allows 65,530
	// mappings by default, and history reaches half of that only at 2 TiB.
	filesPerStep = 1024

	imageAlignment = 64 // a cache line, as pages have in memory
)

// A historyWriter gathers a snapshot's history, and stores it after the last key.
type historyWriter struct {
	w     SnapshotWriter
	pace  func()
	all   []*ordered.Location   // in the stream's order
	fresh []*ordered.Collection // forks of those that have no image

	checked map[ordered.File]bool // found sound during this snapshot
}

// A parcel is an image that has to be written.
type parcel struct {
	bytes int // about
	write func(io.Writer) error
	to    []*ordered.Location
}

// add takes over a fork.
func (h *historyWriter) add(fork *ordered.Collection) {
	at := fork.Memo()
	// A period that has just closed may have an image from before. It must not trade its memory for one that has rotted.
	if fork.Origin() == nil && h.w.Size(at.File) > 0 && !h.w.Sound(at.File, h.pace) {
		*at = ordered.Location{}
	}
	if h.all = append(h.all, at); h.w.Size(at.File) == 0 {
		h.fresh = append(h.fresh, fork.Move())
	}
}

// vouch comes before rows are written. If they were read from a file that has rotted since it was verified,
// the damage would get a new checksum. So the snapshot fails instead, and the log keeps their changes.
func (h *historyWriter) vouch(rows *ordered.Collection) error {
	file := rows.Origin()
	if file == nil || h.checked[file] {
		return nil
	}
	_, err := file.Recheck(h.pace)
	h.checked[file] = err == nil
	return err
}

func (h *historyWriter) close() {
	for _, fork := range h.fresh {
		fork.Free()
	}
}

// finish writes the images that are needed, and then where each lies.
func (h *historyWriter) finish() error {
	var parcels []parcel
	seen := map[*ordered.Location]bool{}
	for _, fork := range h.fresh {
		// One is shelved here only if the snapshot that was to move it has failed.
		if err := h.vouch(fork); err != nil {
			return err
		} else if err := fork.Open(); err != nil {
			return err
		} else if at := fork.Memo(); !seen[at] && h.w.Size(at.File) == 0 {
			parcels, seen[at] = append(parcels, parcel{fork.Bytes(), fork.WriteImage, []*ordered.Location{at}}), true
		}
	}
	inUse := h.byFile()
	for _, id := range slices.Sorted(maps.Keys(inUse)) {
		if size := h.w.Size(id); usedBytes(inUse[id]) < size || size < minImageBytes && len(seen) > 0 {
			file, err := h.w.Map(id)
			if err != nil {
				return err
			}
			defer file.Release()
			if old, err := file.Recheck(h.pace); err == nil { // a damaged file must not stop every snapshot
				parcels = appendMoves(parcels, old, inUse[id])
				continue
			}
		}
		h.w.Keep(id)
	}
	if err := h.store(parcels, len(inUse)); err != nil {
		return err
	}
	var b []byte
	for _, at := range h.all {
		b = binary.AppendUvarint(binary.AppendUvarint(binary.AppendUvarint(b[:0], at.File), uint64(at.Offset)), uint64(at.Size))
		if _, err := h.w.Write(b); err != nil {
			return err
		}
		h.pace()
	}
	return nil
}

// byFile returns the images that each file has in use, in order. A sealed copy and its period may name the same one.
func (h *historyWriter) byFile() map[uint64][]*ordered.Location {
	files := map[uint64][]*ordered.Location{}
	for _, at := range h.all {
		if h.pace(); h.w.Size(at.File) > 0 {
			files[at.File] = append(files[at.File], at)
		}
	}
	for _, images := range files {
		slices.SortFunc(images, func(a, b *ordered.Location) int { return a.Offset - b.Offset })
	}
	return files
}

func usedBytes(images []*ordered.Location) (n int) {
	for i, at := range images {
		if i == 0 || *at != *images[i-1] {
			n += at.Size
		}
	}
	return n
}

func appendMoves(parcels []parcel, file []byte, images []*ordered.Location) []parcel {
	for i, at := range images {
		if i == 0 || *at != *images[i-1] {
			image := file[at.Offset:][:at.Size]
			parcels = append(parcels, parcel{bytes: len(image), write: func(w io.Writer) error { _, err := w.Write(image); return err }})
		}
		last := &parcels[len(parcels)-1]
		last.to = append(last.to, at)
	}
	return parcels
}

// store puts the parcels in files, beside so many that there are.
func (h *historyWriter) store(parcels []parcel, files int) error {
	var shared []parcel
	bytes := 0
	for _, p := range parcels {
		var full []parcel
		if limit := minSharedBytes * (1 + files/filesPerStep); p.bytes >= limit {
			full = []parcel{p}
		} else if shared, bytes = append(shared, p), bytes+p.bytes; bytes >= limit {
			full, shared, bytes = shared, nil, 0
		} else {
			continue
		}
		if err := writeImages(h.w, full, h.pace); err != nil {
			return err
		}
		files++
	}
	if len(shared) == 0 {
		return nil
	}
	return writeImages(h.w, shared, h.pace)
}

// writeImages writes one file, and notes where each image lies.
func writeImages(w SnapshotWriter, parcels []parcel, pace func()) error {
	starts := []int{0}
	id, err := w.Image(func(file io.Writer) error {
		out := &pacedWriter{Writer: file, pace: pace}
		for _, p := range parcels {
			if err := p.write(out); err != nil {
				return err
			} else if _, err := out.Write(make([]byte, -out.written&(imageAlignment-1))); err != nil {
				return err
			}
			starts = append(starts, out.written)
		}
		return nil
	})
	for i := 0; i < len(parcels) && err == nil; i++ {
		for _, at := range parcels[i].to {
			*at = ordered.Location{File: id, Offset: starts[i], Size: starts[i+1] - starts[i]}
		}
	}
	return err
}

// heldFiles are mapped files, by id.
type heldFiles map[uint64]ordered.File

func (files heldFiles) hold(id uint64, mapFile func(uint64) (ordered.File, error)) error {
	if files[id] != nil {
		return nil
	}
	file, err := mapFile(id)
	if err == nil {
		files[id] = file
	}
	return err
}

func (files heldFiles) release() {
	for _, file := range files {
		file.Release()
	}
}

// readHistory shelves the collections on the images that the end of the stream lists.
func readHistory(r SnapshotReader, stream *bufio.Reader, history []*ordered.Collection) error {
	files := heldFiles{}
	defer files.release()
	for _, c := range history {
		n, err := readNumbers(stream)
		if err == nil {
			err = files.hold(n[0], r.Map)
		}
		if err != nil {
			return err
		}
		*c.Memo() = ordered.Location{File: n[0], Offset: int(n[1]), Size: int(n[2])}
		c.Shelve(files[n[0]])
	}
	return nil
}

// shelve gives back the memory of the history that a committed snapshot has, unless it has changed since.
func (p *Picture) shelve(w SnapshotWriter, history []*ordered.Location, pace func()) error {
	files := heldFiles{}
	defer files.release()
	for _, at := range history {
		if err := files.hold(at.File, w.Map); err != nil {
			return err
		}
		pace()
	}
	var unused []*ordered.Collection
	var wanted ordered.File
	free := func() {
		if wanted != nil {
			_, _ = wanted.Verify(pace) // the board tells of any damage
		}
		for ; len(unused) > 0; unused = unused[1:] {
			unused[0].Free()
			pace()
		}
		pace()
	}
	if len(files) > 0 {
		p.keyspace.eachObject(p.lockOf, free, func(o *object) bool {
			if wanted = o.wantedSoon(files); wanted == nil {
				unused = o.shelve(files)
			}
			return wanted != nil
		})
	}
	return nil
}

// wantedSoon returns a file that a board's writes would otherwise wait to have verified, or nil.
func (o *object) wantedSoon(files heldFiles) ordered.File {
	if o.board != nil {
		for _, c := range o.board.InWindows() {
			if file := files[c.Memo().File]; file != nil && !file.Verified() {
				return file
			}
		}
	}
	return nil
}

// shelve returns the rows that a board has traded for images, if it is one.
func (o *object) shelve(files heldFiles) (unused []*ordered.Collection) {
	if o.board == nil {
		return nil
	}
	for c := range o.board.History() {
		if file := files[c.Memo().File]; file != nil {
			if old := c.Shelve(file); old != nil {
				unused = append(unused, old)
			}
		}
	}
	return unused
}

// Closed returns the memory of the periods that have closed since the last snapshot, which the next gives back. It needs no lock.
func (k *Keyspace) Closed() (bytes int64) {
	for i := range k {
		bytes += k[i].closed.Load()
	}
	return bytes
}
