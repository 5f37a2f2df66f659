package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
)

// A source is a file that can be read again and again, and is the same each time.
type source struct {
	file    *os.File
	name    string
	size    int64
	changed time.Time
	scratch bool
}

// openSource copies a pipe to disk, since a file is checked before any of it is sent.
func openSource(path string) (*source, error) {
	s := &source{file: os.Stdin, name: "standard input"}
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		s.file, s.name = file, path
	}
	info, err := s.file.Stat()
	if err != nil {
		return nil, err
	} else if path != "-" && info.Mode().IsRegular() {
		s.size, s.changed = info.Size(), info.ModTime()
		return s, nil
	}
	defer s.file.Close()
	copied, err := newScratch(s.name)
	if err != nil {
		return nil, err
	}
	bar := newProgress("reading", -1, progressbar.OptionShowBytes(true))
	defer bar.Close()
	if copied.size, err = io.Copy(io.MultiWriter(copied.file, bar), s.file); err != nil {
		copied.Close()
		return nil, err
	}
	return copied, nil
}

func newScratch(name string) (*source, error) {
	file, err := os.CreateTemp("", "laurel-import-")
	if err != nil {
		return nil, fmt.Errorf("%s needs a temporary file: %w; set TMPDIR to a folder with room for it", name, err)
	}
	_ = os.Remove(file.Name()) // so that not even a kill leaves it behind. Windows has to wait for Close
	return &source{file: file, name: name, scratch: true}, nil
}

func (s *source) Close() {
	if s.file.Close(); s.scratch {
		_ = os.Remove(s.file.Name())
	}
}

func (s *source) open() io.Reader {
	return bufio.NewReaderSize(io.NewSectionReader(s, 0, s.size), streamBytes)
}

// ReadAt fails rather than return bytes that were not checked.
func (s *source) ReadAt(b []byte, offset int64) (int, error) {
	n, err := s.file.ReadAt(b, offset)
	if info, statErr := s.file.Stat(); statErr != nil {
		return 0, statErr
	} else if !s.scratch && (info.Size() != s.size || !info.ModTime().Equal(s.changed)) {
		return 0, errChanged
	}
	return n, err
}

var errChanged = errors.New("the file changed while it was being read")
