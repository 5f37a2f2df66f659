// Package vfs is the little that Laurel needs of a file system: one flat,
// locked folder of files. [OS] is the real disk, and package memfs is one in
// memory that tests can crash.
//
// Nothing survives a power cut until it is synced: a file's bytes by
// [File.Sync], and its name by [Folder.Sync].
package vfs

import (
	"errors"
	"io"
)

// ErrLocked means that a folder is already held, by this process or another.
var ErrLocked = errors.New("folder is locked")

// FS is a file system.
type FS interface {
	// Lock makes the folder at path if there is none, and holds it until it
	// is closed or the process ends. It fails with ErrLocked if it is held.
	Lock(path string) (Folder, error)
}

// Folder is a locked folder. It is safe for concurrent use.
type Folder interface {
	// List returns the names in the folder, in order.
	List() ([]string, error)
	// Create opens a file for reading and writing, making or emptying it.
	Create(name string) (File, error)
	// Open opens a file for reading and writing, or fails with fs.ErrNotExist.
	Open(name string) (File, error)
	// Rename moves a closed file atomically, replacing any at the new name.
	Rename(from, to string) error
	// Remove deletes a closed file. Some systems refuse while it is mapped.
	Remove(name string) error
	// Sync makes every earlier Create, Rename and Remove durable.
	Sync() error
	// Close releases the lock.
	Close() error
}

// File is an open file. It is safe for concurrent use.
type File interface {
	io.ReaderAt
	io.WriterAt
	io.Closer
	// Size returns the file's length in bytes.
	Size() (int64, error)
	// Allocate grows an empty file to size bytes of zeros, and claims the
	// space for them, so that a full disk cannot refuse writes to them.
	Allocate(size int64) error
	// Truncate cuts the file to size bytes.
	Truncate(size int64) error
	// Sync makes the file's bytes and its size durable.
	Sync() error
	// Map maps the whole file, which must not be empty or change.
	Map() (Mapping, error)
}

// zeros is never written to. Its size keeps system calls few.
var zeros [64 << 10]byte

// WriteZeros overwrites the bytes of w from start up to end with zeros.
func WriteZeros(w io.WriterAt, start, end int64) error {
	for ; start < end; start += int64(len(zeros)) {
		if _, err := w.WriteAt(zeros[:min(end-start, int64(len(zeros)))], start); err != nil {
			return err
		}
	}
	return nil
}
