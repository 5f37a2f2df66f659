package engine

import (
	"encoding/binary"
	"errors"
	"io"

	"github.com/laurel/laurel/internal/keyspace"
	"github.com/laurel/laurel/internal/pace"
)

// Snapshot writes all the data as it stood when it called at, which it does while no command runs. Commands go on meanwhile.
func (e *Engine) Snapshot(w keyspace.SnapshotWriter, at func()) error {
	var now int64
	var writeScripts func(io.Writer) error
	picture := e.Picture(func() {
		now, writeScripts = e.Store.Clock.Last(), e.Store.Scripts.Picture()
		at()
	})
	// The picture is written even after an error, as that is what closes it.
	return errors.Join(binary.Write(w, binary.LittleEndian, now), writeScripts(w), picture.Write(w, pace.New().Step))
}

// Restore reads a snapshot into an engine that is new, or empty. It holds no lock while it reads.
func (e *Engine) Restore(r keyspace.SnapshotReader) error {
	var now int64
	if err := binary.Read(r, binary.LittleEndian, &now); err != nil {
		return err
	} else if err := e.Store.Scripts.Restore(r); err != nil {
		return err
	}
	keys := new(keyspace.Keyspace)
	if err := keys.Restore(r); err != nil {
		keys.Free()
		return err
	}
	e.Pause(func() {
		e.Store.Clock.Set(now)
		e.Store.Clock.Log(0) // the snapshot's time may be later than its last record's
		e.Store.Keys.Adopt(keys)
	})
	return nil
}

// Replayer returns a function that applies the log's records, in order, before Attach.
func (e *Engine) Replayer() func(record []byte) error {
	r := e.Store.NewReplayer(false)
	return func(record []byte) error {
		now, err := r.Replay(record)
		e.Store.Clock.Advance(now)
		return err
	}
}
