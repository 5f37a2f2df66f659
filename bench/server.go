//go:build linux

package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	maxStartWait  = 30 * time.Second
	maxSettleWait = time.Minute           // far longer than a snapshot of the largest shape
	glance        = 20 * time.Millisecond // between looks at a server that is starting or settling
	idleCPU       = glance / 20           // a server that uses less in a glance is only running timers
)

// A server is a running program, and the source of the commands sent to it.
type server struct {
	program
	data     *dataset
	port     int
	loadCore int
	dir      string
	launch   func() error // starts a process on the folder and the port, and does not wait for it
	process  *os.Process
	log      bytes.Buffer  // safe to read once exited is closed
	exitErr  error         // likewise
	exited   chan struct{} // closed when the process has ended
}

// start runs p, empty, on the servers' core and waits for it to answer.
func (b *bench) start(ctx context.Context, p program, sh shape, fsync fsyncPolicy) (_ *server, err error) {
	s := &server{program: p, data: newDataset(b.shrink(sh), cmp.Or(sh.prefix, "board:")), loadCore: b.loadCore}
	if s.port, err = freePort(); err != nil {
		return nil, err
	}
	if s.dir, err = os.MkdirTemp(b.scratch, p.String()+"-"); err != nil {
		return nil, err
	}
	s.launch = func() error { return b.launch(s, fsync) }
	if err := s.launch(); err != nil {
		return nil, err
	}
	if err := s.awaitPong(ctx); err != nil {
		s.stop()
		return nil, err
	}
	return s, nil
}

func (b *bench) launch(s *server, fsync fsyncPolicy) error {
	cmd := exec.Command(s.path, s.args(s.dir, strconv.Itoa(s.port), fsync)...)
	if s.data.days > 0 && !s.isPeer() {
		cmd.Args = append(cmd.Args, "--clock", "manual")
	}
	cmd.Env = append(os.Environ(), profileVariable+"="+b.Profile)
	cmd.Stdout, cmd.Stderr = &s.log, &s.log
	// Out of our process group, a server cannot take Ctrl-C as a cue to save its
	// data. It still dies with us, even if we are killed.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	if err := onCore(b.serverCore, cmd.Start); err != nil {
		return err
	}
	s.process, s.exited = cmd.Process, make(chan struct{})
	go func() {
		s.exitErr = cmd.Wait()
		close(s.exited)
	}()
	return nil
}

// startAll starts every program and prepares each in turn. Unless it fails, the
// caller must call stopAll.
func (b *bench) startAll(ctx context.Context, sh shape, fsync fsyncPolicy, prepare func(*server) error) ([]*server, error) {
	var servers []*server
	for _, p := range b.programs {
		s, err := b.start(ctx, p, sh, fsync)
		if err == nil {
			servers = append(servers, s)
			err = prepare(s)
		}
		if err != nil {
			stopAll(servers)
			return nil, err
		}
	}
	return servers, nil
}

func stopAll(servers []*server) {
	for _, s := range servers {
		s.stop()
	}
}

func freePort() (int, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return 0, err
	}
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port, nil
}

func (s *server) awaitPong(ctx context.Context) error {
	var ping tape
	ping.record(*cmp.Or(s.probe, &row{replyLines: 1, record: func(t *tape, _ *dataset) { t.add("PING") }}), s.data, 1, 1)
	for start := time.Now(); ; time.Sleep(glance) {
		_, err := s.play(ctx, &ping, oneByOne.connections, io.Discard)
		if err == nil || ctx.Err() != nil || s.hasExited() || time.Since(start) > maxStartWait {
			return err
		}
	}
}

// stop kills the server, as nobody wants its data.
func (s *server) stop() {
	s.kill()
	os.RemoveAll(s.dir)
}

func (s *server) kill() {
	_ = s.process.Kill() // fails only if it has ended already
	<-s.exited
}

// hasExited waits a moment, as a dying process closes its sockets first.
func (s *server) hasExited() bool {
	select {
	case <-s.exited:
		return true
	case <-time.After(glance):
		return false
	}
}

// blame adds the server's name to an error, and its last words if it has died.
func (s *server) blame(err error) error {
	switch {
	case err == nil:
		return nil
	case s.hasExited():
		return fmt.Errorf("%s has exited: %w\n%s", s.title, err, &s.log)
	default:
		return fmt.Errorf("%s: %w", s.title, err)
	}
}

// play times a tape from the load's core, and copies the replies to out.
func (s *server) play(ctx context.Context, t *tape, connections int, out io.Writer) (took time.Duration, err error) {
	c, err := dial(s.port, connections)
	if err != nil {
		return 0, s.blame(err)
	}
	defer c.close()
	err = onCore(s.loadCore, func() error {
		took, err = stopwatch(func() error { return c.play(ctx, t, out) })
		return err
	})
	return took, s.blame(err)
}

// connect returns an ordinary client, for work that does not fit on a tape. It
// never sends a command twice, and waits for a reply until ctx ends, which closes it.
func (s *server) connect(ctx context.Context) *redis.Client {
	client := redis.NewClient(&redis.Options{
		Addr:         "127.0.0.1:" + strconv.Itoa(s.port),
		ReadTimeout:  -1,
		WriteTimeout: -1,
		MaxRetries:   -1,
	})
	context.AfterFunc(ctx, func() { client.Close() })
	return client
}

// do sends one untimed command.
func (s *server) do(ctx context.Context, args ...any) error {
	ctx, cancel := context.WithTimeout(ctx, maxSilence)
	defer cancel()
	return s.blame(s.connect(ctx).Do(ctx, args...).Err())
}

// settle waits for background work, such as a snapshot, to end. It would slow
// the next server, which shares the core.
func (s *server) settle(ctx context.Context) error {
	last := -idleCPU
	for start := time.Now(); time.Since(start) < maxSettleWait; time.Sleep(glance) {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		used, err := cpuTime(s.process.Pid)
		if err != nil || used-last < idleCPU {
			return s.blame(err)
		}
		last = used
	}
	return s.blame(fmt.Errorf("still busy %v after its last command", maxSettleWait))
}
