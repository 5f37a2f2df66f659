package journal

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
)

const (
	formatVersion = 1
	headerBytes   = 40
)

var (
	order      = binary.LittleEndian
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
)

func checksum(b []byte) uint32 { return crc32.Checksum(b, castagnoli) }

// A header starts every file.
type header struct {
	name fileName
	size int64  // segments only: as allocated, which shows a file that was cut
	salt uint64 // segments only: see frame
}

func (h header) encode() []byte {
	b := order.AppendUint32([]byte(h.name.kind.magic), formatVersion)
	b = order.AppendUint64(b, h.name.id)
	b = order.AppendUint64(b, uint64(h.size))
	b = order.AppendUint64(b, h.salt)
	return order.AppendUint32(b, checksum(b))
}

func (f *file) readHeader() (header, error) {
	b := make([]byte, headerBytes)
	if err := f.readAt(b, 0); err != nil {
		return header{}, err
	}
	return decodeHeader(b, f.name, f.path)
}

func decodeHeader(b []byte, name fileName, path string) (header, error) {
	// The version comes before the checksum, which a later format may move.
	switch version := order.Uint32(b[8:]); {
	case string(b[:8]) != name.kind.magic:
		return header{}, damaged(path, "it does not start like a Laurel %s", name.kind.name)
	case version > formatVersion:
		return header{}, fmt.Errorf("%s has format version %d, and this release reads only up to %d; upgrade Laurel, or %s",
			path, version, formatVersion, remedy)
	case order.Uint32(b[36:]) != checksum(b[:36]):
		return header{}, damaged(path, "its header has a bad checksum")
	case order.Uint64(b[12:]) != name.id:
		return header{}, damaged(path, "it was written under another name")
	}
	return header{name: name, size: int64(order.Uint64(b[20:])), salt: order.Uint64(b[28:])}, nil
}
