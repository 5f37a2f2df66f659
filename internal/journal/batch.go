package journal

import "encoding/binary"

const (
	// batchBytes is a batch's buffer. A full one is never grown, which would
	// copy it under the lock; another is started.
	batchBytes = 256 << 10

	// maxIdleBuffers lets heavy traffic run without allocating, and a burst
	// give its memory back.
	maxIdleBuffers = 16
)

// A batch is a run of records, which recovery replays whole or not at all.
// A batch with no buffer is a cut.
type batch struct {
	buf     []byte // room for a frame's header, then each record after its length
	last    uint64 // the position of the last record
	written int    // bytes of records that are already in frames
}

func (b *batch) isCut() bool { return b.buf == nil }

func maxEncodedBytes(record []byte) int { return binary.MaxVarintLen64 + len(record) }

func fitsInBatch(record []byte) bool {
	return frameHeaderBytes+maxEncodedBytes(record) <= batchBytes
}

// encodeAlone returns the buffer for a batch of one record.
func encodeAlone(record []byte) []byte {
	return appendRecord(make([]byte, frameHeaderBytes, frameHeaderBytes+maxEncodedBytes(record)), record)
}

func appendRecord(buf, record []byte) []byte {
	return append(binary.AppendUvarint(buf, uint64(len(record))), record...)
}

// cutRecord splits the first record off a run of them.
func cutRecord(records []byte) (record, rest []byte, ok bool) {
	length, n := binary.Uvarint(records)
	if n <= 0 || length > uint64(len(records)-n) {
		return nil, nil, false
	}
	end := n + int(length)
	return records[n:end:end], records[end:], true
}

// A queue holds the batches that await a flush. Callers do the locking.
type queue struct {
	batches []batch
	idle    [][]byte
}

// add copies a record that fitsInBatch to the end of the queue.
func (q *queue) add(record []byte, position uint64) {
	if !q.hasRoom(record) {
		q.push(batch{buf: q.buffer()})
	}
	b := &q.batches[len(q.batches)-1]
	b.buf, b.last = appendRecord(b.buf, record), position
}

func (q *queue) hasRoom(record []byte) bool {
	if len(q.batches) == 0 {
		return false
	}
	buf := q.batches[len(q.batches)-1].buf
	return cap(buf)-len(buf) >= maxEncodedBytes(record)
}

func (q *queue) push(b batch) { q.batches = append(q.batches, b) }

func (q *queue) buffer() []byte {
	if len(q.idle) == 0 {
		return make([]byte, frameHeaderBytes, batchBytes)
	}
	buf := q.idle[len(q.idle)-1]
	q.idle = q.idle[:len(q.idle)-1]
	return buf
}

// drain moves every batch to the end of dst.
func (q *queue) drain(dst []batch) []batch {
	dst = append(dst, q.batches...)
	clear(q.batches)
	q.batches = q.batches[:0]
	return dst
}

// recycle takes back the buffers of written batches, but no outsize one.
func (q *queue) recycle(batches []batch) {
	for _, b := range batches {
		if cap(b.buf) == batchBytes && len(q.idle) < maxIdleBuffers {
			q.idle = append(q.idle, b.buf[:frameHeaderBytes])
		}
	}
}
