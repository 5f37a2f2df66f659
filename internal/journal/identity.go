package journal

import (
	"errors"
	"io"
	"io/fs"
	"path/filepath"
)

// The identity is a small file that belongs to a cluster's node. It outlasts Empty.
var identityName = fileName{kind: kind{"identity", "LAURELID"}}

const stagedIdentity = "identity.new"

// ReadIdentity returns what WriteIdentity last stored in a folder that is not open, or nil.
func ReadIdentity(o Options) (identity []byte, err error) {
	err = withFolder(o, func(d *folder, _ Options) error {
		return d.readFinished(identityName, nil, func(r io.Reader) (err error) {
			identity, err = io.ReadAll(r)
			return err
		})
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return identity, err
}

// WriteIdentity replaces the identity, durably. One goroutine at a time may call it.
func (j *Journal) WriteIdentity(identity []byte) error {
	if err := j.failure(); err != nil {
		return err
	}
	_, err := j.folder.writeFinished(identityName, stagedIdentity, func(w io.Writer) error {
		_, err := w.Write(identity)
		return err
	})
	if err == nil {
		err = j.folder.Rename(stagedIdentity, identityName.String())
	}
	if err != nil {
		return err
	}
	return j.check(j.folder.Sync())
}

// Empty removes the snapshot and the log from a folder that is not open.
func Empty(o Options) error {
	return withFolder(o, func(d *folder, _ Options) error { return d.empty() })
}

// NoIdentity is the error for a folder that ought to have one.
func NoIdentity(o Options) error {
	return &Damage{Path: filepath.Join(o.Dir, identityName.String()), remedy: remedy}
}
