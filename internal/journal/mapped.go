package journal

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"runtime/debug"
	"sync"
	"sync/atomic"

	"github.com/laurel/laurel/internal/vfs"
)

// Between two calls of pace, verifying takes a few microseconds, or one wait for the disk.
const (
	verifyBytes = 32 << 10
	fetchBytes  = 2 << 20
)

// Mapped is an image file in memory. It stays there, even after a snapshot has dropped it, until all who hold it release it.
type Mapped = interface {
	// Verify returns the payload. The first call reads the whole file, and calls pace often.
	Verify(pace func()) ([]byte, error)
	Verified() bool
	// Recheck is Verify, but reads a sound file again. Damage that it finds is final too.
	Recheck(pace func()) ([]byte, error)
	Hold()
	Release()
}

type mapped struct {
	journal *Journal
	path    string
	want    fingerprint
	mapping vfs.Mapping
	holds   atomic.Int64

	verifying sync.Mutex // also keeps it mapped meanwhile
	verdict   atomic.Pointer[verdict]
}

type verdict struct {
	payload []byte
	err     error
}

// mappings are the images of the latest snapshot that have been mapped. The journal holds each, so that it is verified only once.
type mappings struct {
	sync.Mutex
	byID  map[uint64]*mapped
	bytes atomic.Int64

	dropped map[*mapped]bool // those that only others hold, and whether the system has refused to remove each
	damaged func(error)      // nil during recovery, which fails instead
}

// mapFile checks only what costs no reading: that the file is there, and as long as it should be.
func (d *folder) mapFile(want fingerprint) (*mapped, error) {
	f, err := d.open(fileName{imageKind, want.ID})
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if f.size < want.Size {
		return nil, f.cutShort()
	} else if f.size > want.Size {
		return nil, f.damaged("it is not the file that the manifest lists")
	}
	mapping, err := f.Map()
	if err != nil {
		return nil, fmt.Errorf("mapping %s: %w", f.path, err)
	}
	return &mapped{path: f.path, want: want, mapping: mapping}, nil
}

// mapImage returns one of a snapshot's images, held.
func (j *Journal) mapImage(images map[uint64]fingerprint, id uint64) (_ Mapped, err error) {
	want, ok := images[id]
	if !ok {
		return nil, errUnlisted(id)
	}
	all := &j.folder.mappings
	all.Lock()
	defer all.Unlock()
	m := all.byID[id]
	if m == nil {
		if m, err = j.folder.mapFile(want); err != nil {
			return nil, err
		}
		m.journal, all.byID[id] = j, m
		m.Hold()
		all.bytes.Add(want.Size)
	}
	m.Hold()
	return m, nil
}

func (j *Journal) loadImage(want fingerprint) (Mapped, error) {
	m, err := j.folder.mapFile(want)
	if err != nil {
		return nil, err
	}
	m.journal = j
	m.Hold()
	if _, err := m.Verify(func() {}); err != nil {
		m.Release()
		return nil, err
	}
	all := &j.folder.mappings
	all.Lock()
	defer all.Unlock()
	all.dropped[m] = false
	return m, nil
}

func errUnlisted(id uint64) error {
	return fmt.Errorf("the manifest lists no image %d; %s", id, remedy)
}

// keepOnly lets go of all but some images.
func (all *mappings) keepOnly(images map[uint64]fingerprint) {
	var others []*mapped
	all.Lock()
	for id, m := range all.byID {
		if _, kept := images[id]; !kept {
			delete(all.byID, id)
			all.bytes.Add(-m.want.Size)
			others, all.dropped[m] = append(others, m), false
		}
	}
	all.Unlock()
	for _, m := range others {
		m.Release()
	}
}

// removeLater leaves the removal of a file to its last holder, if it has any. Windows cannot remove one that is mapped.
func (all *mappings) removeLater(name fileName) (held bool) {
	all.Lock()
	defer all.Unlock()
	for m := range all.dropped {
		if m.name() == name {
			held, all.dropped[m] = true, true
		}
	}
	return held
}

func (m *mapped) name() fileName { return fileName{imageKind, m.want.ID} }
func (m *mapped) Hold()          { m.holds.Add(1) }
func (m *mapped) Verified() bool { return m.verdict.Load() != nil }

func (m *mapped) Release() {
	if m.holds.Add(-1) > 0 {
		return
	}
	m.verifying.Lock()
	_ = m.mapping.Close() // fails only for what is not mapped
	m.mapping = nil
	m.verifying.Unlock()

	j := m.journal
	j.folder.mappings.Lock()
	left := j.folder.mappings.dropped[m]
	delete(j.folder.mappings.dropped, m)
	j.folder.mappings.Unlock()
	if left {
		j.installing.Lock()
		defer j.installing.Unlock()
		j.sweep(func(name fileName) bool { return name == m.name() })
	}
}

// Verify may also be called by one who does not hold the file, only to have it verified. The payload is then not theirs to read.
func (m *mapped) Verify(pace func()) ([]byte, error) {
	if v := m.verdict.Load(); v != nil { // with no wait for a Recheck
		return v.payload, v.err
	}
	return m.judge(nil, pace)
}

func (m *mapped) Recheck(pace func()) ([]byte, error) {
	v := m.verdict.Load()
	if v != nil && v.err != nil {
		return nil, v.err
	}
	return m.judge(v, pace)
}

// judge replaces a verdict, unless another call has done so meanwhile.
func (m *mapped) judge(old *verdict, pace func()) ([]byte, error) {
	m.verifying.Lock()
	v := cmp.Or(m.verdict.Load(), new(verdict))
	reads := m.verdict.Load() == old && m.mapping != nil
	if reads {
		v = new(verdict)
		v.payload, v.err = m.verify(pace)
		m.mapping.Forget()
		m.verdict.Store(v)
	}
	if m.verifying.Unlock(); reads && v.err != nil {
		m.journal.report(m, v.err)
	}
	return v.payload, v.err
}

func (m *mapped) verify(pace func()) (payload []byte, err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			if _, fault := cause.(interface{ Addr() uintptr }); !fault {
				panic(cause)
			}
			err = damaged(m.path, "it is cut short, or the disk cannot read it")
		}
	}()
	b, sum := m.mapping.Bytes(), uint32(0)
	end := len(b) - trailerBytes
	for at := 0; at < end; at += verifyBytes {
		if at%fetchBytes == 0 {
			m.mapping.Fetch(at, min(at+fetchBytes, len(b)))
		}
		sum = crc32.Update(sum, castagnoli, b[at:min(at+verifyBytes, end)])
		pace()
	}
	_, err = decodeHeader(b, m.name(), m.path)
	if err = cmp.Or(err, checkTrailer(m.path, b[end:], int64(end), sum)); err != nil {
		return nil, err
	} else if sum != m.want.Checksum {
		return nil, damaged(m.path, "it is not the file that the manifest lists")
	}
	return b[payloadOffset:end], nil
}

// recheck has an image that was found damaged in another way refused from now on, if it is mapped.
func (all *mappings) recheck(id uint64) {
	all.Lock()
	m := all.byID[id]
	all.Unlock()
	if m != nil {
		_, _ = m.Recheck(func() {})
	}
}

// report tells of a damaged image, unless the folder has done with it.
func (j *Journal) report(m *mapped, damage error) {
	j.folder.mappings.Lock()
	current, tell := j.folder.mappings.byID[m.want.ID] == m, j.folder.mappings.damaged
	j.folder.mappings.Unlock()
	if current && tell != nil {
		j.options.Logger.Error("a closed period cannot be read, and commands that need it are refused", "error", damage)
		tell(damage)
	}
}
