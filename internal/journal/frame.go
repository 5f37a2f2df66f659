package journal

const frameHeaderBytes = 40

// A frame's flags say what it holds. One with none is empty, and is there only
// for its mark.
const (
	startsBatch = 1 << iota
	endsBatch
	sealsSegment // empty; the log goes on in the next segment
)

// A frame is a batch on disk, or the part of one that fits in a segment.
type frame struct {
	// salt is the segment's. It lets recovery find frames beyond damage, and
	// as clients cannot know it, no record can pass for a frame.
	salt uint64
	// after is the position of the last record in the batches before this.
	after uint64
	// synced is the mark: the position that had been synced when the frame
	// was written. No crash explains damage at or below it.
	synced   uint64
	flags    uint32
	length   uint32 // of the payload
	checksum uint32 // of the payload
}

func (f *frame) encode(b []byte) {
	order.PutUint64(b[0:], f.salt)
	order.PutUint64(b[8:], f.after)
	order.PutUint64(b[16:], f.synced)
	order.PutUint32(b[24:], f.flags)
	order.PutUint32(b[28:], f.length)
	order.PutUint32(b[32:], f.checksum)
	order.PutUint32(b[36:], checksum(b[:36]))
}

// decodeFrame reads the header at the start of b, if a sound one is there.
func decodeFrame(b []byte, salt uint64) (f frame, ok bool) {
	if len(b) < frameHeaderBytes || order.Uint64(b) != salt || order.Uint32(b[36:]) != checksum(b[:36]) {
		return frame{}, false
	}
	return frame{
		salt:     salt,
		after:    order.Uint64(b[8:]),
		synced:   order.Uint64(b[16:]),
		flags:    order.Uint32(b[24:]),
		length:   order.Uint32(b[28:]),
		checksum: order.Uint32(b[32:]),
	}, true
}
