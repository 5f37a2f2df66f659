package engine

import (
	"encoding/binary"
	"errors"
	"io"

	"github.com/laurel/laurel/internal/keyspace"
)

// Snapshot writes all the data as it stood at the position that it returns.
// Commands go on meanwhile. Only one snapshot may be taken at a time.
func (e *Engine) Snapshot(w keyspace.SnapshotWriter) (position uint64, err error) {
	var now int64
	var writeScripts func(io.Writer) error
	picture := e.Picture(func() { position, now, writeScripts = e.log.Cut(), e.Store.Clock.Last(), e.Store.Scripts.Picture() })
	// The picture is written even after an error, as that is what closes it.
	return position, errors.Join(binary.Write(w, binary.LittleEndian, now), writeScripts(w), picture.Write(w, newPacer()))
}

// Restore reads a snapshot into a new engine.
func (e *Engine) Restore(r keyspace.SnapshotReader) error {
	var now int64
	if err := binary.Read(r, binary.LittleEndian, &now); err != nil {
		return err
	}
	e.Store.Clock.Advance(now)
	if err := e.Store.Scripts.Restore(r); err != nil {
		return err
	}
	return e.Store.Keys.Restore(r)
}

// Replayer returns a function that applies the log's records, in order, before Attach.
func (e *Engine) Replayer() func(record []byte) error {
	r := e.Store.NewReplayer()
	return func(record []byte) error {
		now, err := r.Replay(record)
		e.Store.Clock.Advance(now)
		return err
	}
}
