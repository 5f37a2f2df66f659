package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strconv"
	"syscall"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/schollz/progressbar/v3"

	"github.com/laurel/laurel/internal/backup"
)

type backupCommand struct {
	Dest string `arg:"" help:"A file, or a folder or s3://bucket/prefix, where the backup gets a dated name."`
	client
}

func (c *backupCommand) Run() error {
	ctx, stop := interruptible()
	defer stop()
	server, err := c.connect(ctx)
	if err != nil {
		return err
	}
	defer server.Close()
	context.AfterFunc(ctx, func() { server.Close() }) // nothing else ends a wait for the reply
	var progress steps
	stored, err := backup.Take(ctx, c.Dest, func() (backup.Archive, error) { return fetchArchive(ctx, server) }, progress.next)
	if progress.end(); err != nil && ctx.Err() != nil {
		return fmt.Errorf("no backup was made: %w", context.Cause(ctx))
	} else if err != nil {
		return err
	}
	remark("Stored and verified %s.", counted(int(stored.Size), "byte"))
	fmt.Println(printable(stored.Path))
	return nil
}

// interruptible lets a command clean up after a first signal. A second ends the process.
func interruptible() (context.Context, func()) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}

func fetchArchive(ctx context.Context, server *redis.Client) (backup.Archive, error) {
	stream := streamReply(ctx, server, []any{"LB.BACKUP"})
	reply := rowReader{in: bufio.NewReaderSize(stream, streamBytes)}
	kind, text, size, err := reply.line()
	if err == nil && (kind != '$' || size < 0) {
		err = errUnexpected(kind, text)
	}
	if err != nil {
		stream.Close()
		return nil, fmt.Errorf("the server gave no backup: %w", err)
	}
	return &remoteArchive{stream, reply.in, int64(size), int64(size)}, nil
}

// A remoteArchive is the string that LB.BACKUP replies with.
type remoteArchive struct {
	io.Closer
	in         io.Reader
	size, left int64
}

func (a *remoteArchive) Size() int64 { return a.size }

func (a *remoteArchive) Read(p []byte) (int, error) {
	if a.left == 0 {
		return 0, io.EOF
	}
	n, err := a.in.Read(p[:min(int64(len(p)), a.left)])
	if a.left -= int64(n); err != nil {
		err = errHungUp // the end of the connection must not pass for that of the archive
	}
	return n, err
}

// steps shows the progress of one step after another.
type steps struct{ bar *progressbar.ProgressBar }

func (s *steps) next(step string, size int64) io.Writer {
	s.end()
	s.bar = newProgress(step, size, progressbar.OptionShowBytes(true))
	return s
}

// Write cannot fail, so that trouble with the bar does not end the work.
func (s *steps) Write(p []byte) (int, error) {
	_ = s.bar.Add(len(p))
	return len(p), nil
}

func (s *steps) end() {
	if s.bar != nil {
		s.bar.Close()
	}
}

// backupFlags are those of serve. They refuse a zero, which Config would take for the default.
type backupFlags struct {
	Backup      string   `group:"Backups" placeholder:"DEST" help:"Take backups on a schedule, to this folder or s3://bucket/prefix."`
	BackupEvery interval `group:"Backups" placeholder:"TIME" help:"The time between backups. The default is 1h."`
	BackupKeep  keep     `group:"Backups" placeholder:"N" help:"How many of its backups the schedule keeps. The default is 24."`
}

type interval time.Duration

func (i *interval) UnmarshalText(text []byte) error {
	d, err := time.ParseDuration(string(text))
	if *i = interval(d); err != nil || d <= 0 {
		return fmt.Errorf("%q is not a time such as 30m or 24h", text)
	}
	return nil
}

type keep int

func (k *keep) UnmarshalText(text []byte) error {
	n, err := strconv.Atoi(string(text))
	if *k = keep(n); err != nil || n <= 0 {
		return fmt.Errorf("%q is not a whole number from 1 up", text)
	}
	return nil
}
