package main

import (
	"bytes"
	"encoding/gob"
	"io"
	"slices"

	"github.com/laurel/laurel/internal/tabular"
)

// rows yields a file's rows. Each lasts until the next.
type rows func(yield func(*tabular.Row) error) error

// backwards yields the last row first. All but a batch of them wait on disk.
func backwards(forwards rows) rows {
	return func(yield func(*tabular.Row) error) error {
		scratch, err := newScratch("an import into a board whose ties go to the last")
		if err != nil {
			return err
		}
		defer scratch.Close()
		var batch []tabular.Row
		var starts []int64
		err = forwards(func(row *tabular.Row) error {
			kept := tabular.Row{Line: row.Line}
			for _, value := range row.Values {
				kept.Values = append(kept.Values, bytes.Clone(value))
			}
			if batch = append(batch, kept); len(batch) < batchRows {
				return nil
			}
			start, err := scratch.file.Seek(0, io.SeekCurrent)
			if err != nil {
				return err
			}
			starts, batch = append(starts, start), batch[:0]
			return gob.NewEncoder(scratch.file).Encode(batch[:batchRows])
		})
		for err == nil {
			for i := range slices.Backward(batch) {
				if err := yield(&batch[i]); err != nil {
					return err
				}
			}
			if len(starts) == 0 {
				break
			} else if _, err = scratch.file.Seek(starts[len(starts)-1], io.SeekStart); err == nil {
				starts, batch = starts[:len(starts)-1], nil
				err = gob.NewDecoder(scratch.file).Decode(&batch)
			}
		}
		return err
	}
}
