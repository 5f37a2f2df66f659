package cluster

import (
	"encoding/binary"
	"encoding/json"
	"iter"
)

// A larger batch is sent in pieces, so that no entry holds up the heartbeats behind it.
const maxPieceBytes = 512 << 10

// A piece is one entry's share of a batch. A batch is the engine's records, each after its
// length, and is applied only when it is whole. Batches are numbered from 1, across terms.
type piece struct {
	pieceHeader
	data []byte
}

type pieceHeader struct {
	Term         uint64 // in which the records were run. Raft may log them in a later one, where they mean nothing
	Number       uint64
	Offset, Size uint64 // of the batch's bytes
	Marker       uint64 // how many of the last of those are a marker
}

const pieceHeaderBytes = 40

// A batch is what the leader proposes at once.
type batch struct {
	records []byte
	marker  *marker // for a check, right after the records
}

func (b *batch) add(record []byte) {
	b.records = append(binary.AppendUvarint(b.records, uint64(len(record))), record...)
}

// pieces yields the entries for a batch: one, even if it is empty.
func (b *batch) pieces(term, number uint64) iter.Seq[[]byte] {
	all := b.records
	if b.marker != nil {
		text, _ := json.Marshal(b.marker) // only numbers
		all = append(all, text...)
	}
	return func(yield func([]byte) bool) {
		for at := 0; at == 0 || at < len(all); at += maxPieceBytes {
			data := all[at:min(at+maxPieceBytes, len(all))]
			entry := make([]byte, 0, pieceHeaderBytes+len(data))
			for _, field := range [...]uint64{term, number, uint64(at), uint64(len(all)), uint64(len(all) - len(b.records))} {
				entry = binary.LittleEndian.AppendUint64(entry, field)
			}
			if !yield(append(entry, data...)) {
				return
			}
		}
	}
}

func decodePiece(entry []byte) piece {
	field := func(i int) uint64 { return binary.LittleEndian.Uint64(entry[8*i:]) }
	return piece{pieceHeader{field(0), field(1), field(2), field(3), field(4)}, entry[pieceHeaderBytes:]}
}

func (p *piece) ends() bool { return p.Offset+uint64(len(p.data)) == p.Size }

// decodeBatch takes all of a batch's bytes.
func (h pieceHeader) decodeBatch(all []byte) (b batch, err error) {
	if b.records = all[:h.Size-h.Marker]; h.Marker > 0 {
		err = json.Unmarshal(all[len(b.records):], &b.marker)
	}
	return b, err
}

func (b *batch) each(yield func(record []byte) bool) {
	for rest := b.records; len(rest) > 0; {
		length, n := binary.Uvarint(rest)
		if !yield(rest[n:][:length]) {
			return
		}
		rest = rest[n:][length:]
	}
}
