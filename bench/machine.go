//go:build linux

package main

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

// A machine is the hardware of a run.
type machine struct {
	model      string
	serverCore int
	loadCore   int
}

// inspectMachine fails if the machine, or the disk under dir, cannot give honest figures.
func inspectMachine(dir string) (machine, error) {
	var fs unix.Statfs_t
	if err := unix.Statfs(dir, &fs); err != nil {
		return machine{}, fmt.Errorf("inspect %s: %w", dir, err)
	}
	if fs.Type == unix.TMPFS_MAGIC {
		return machine{}, fmt.Errorf("%s is in memory, where fsync is free; give --dir a folder on a disk", dir)
	}

	var allowed unix.CPUSet
	if err := unix.SchedGetaffinity(0, &allowed); err != nil {
		return machine{}, fmt.Errorf("list cores: %w", err)
	}
	var cores []int
	for core := 0; len(cores) < allowed.Count(); core++ {
		if allowed.IsSet(core) {
			cores = append(cores, core)
		}
	}
	if len(cores) < 2 {
		return machine{}, errors.New("two cores are needed, one for the servers and one for the load")
	}
	return machine{model: cpuModel(), serverCore: cores[1], loadCore: cores[0]}, nil
}

func cpuModel() string {
	info, _ := os.ReadFile("/proc/cpuinfo") // the architecture will do instead
	if match := regexp.MustCompile(`model name\s*: (.+)`).FindSubmatch(info); match != nil {
		return string(match[1])
	}
	return runtime.GOARCH
}

const anyCore = -1

// onCore runs f on one core. A process that f starts stays there, with every
// thread that it will ever have.
func onCore(core int, f func() error) error {
	if core == anyCore {
		return f()
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	var before, only unix.CPUSet
	only.Set(core)
	if err := errors.Join(unix.SchedGetaffinity(0, &before), unix.SchedSetaffinity(0, &only)); err != nil {
		return fmt.Errorf("pin to core %d: %w", core, err)
	}
	return errors.Join(f(), unix.SchedSetaffinity(0, &before))
}

// allOnCore runs f with every thread of this process on one core. Pinning one
// thread is not enough for work that uses goroutines or Go's network poller.
func allOnCore(core int, f func() error) error {
	runtime.GOMAXPROCS(1)
	defer runtime.SetDefaultGOMAXPROCS()

	var before, only unix.CPUSet
	only.Set(core)
	if err := errors.Join(unix.SchedGetaffinity(0, &before), pinThreads(&only)); err != nil {
		return fmt.Errorf("pin to core %d: %w", core, err)
	}
	return errors.Join(f(), pinThreads(&before))
}

func pinThreads(cores *unix.CPUSet) error {
	threads, err := os.ReadDir("/proc/self/task")
	if err != nil {
		return err
	}
	for _, thread := range threads {
		id, err := strconv.Atoi(thread.Name())
		if err == nil {
			err = unix.SchedSetaffinity(id, cores)
		}
		if err != nil && !errors.Is(err, unix.ESRCH) { // a thread may have ended meanwhile
			return err
		}
	}
	return nil
}

// cpuTime returns the user and system time of all threads of a process, to the
// nanosecond. /proc counts only ticks of 10 ms.
func cpuTime(pid int) (time.Duration, error) {
	const schedulerClock = 2
	clock := int32(^pid<<3 | schedulerClock) // what clock_getcpuclockid(3) returns
	var now unix.Timespec
	if err := unix.ClockGettime(clock, &now); err != nil {
		return 0, fmt.Errorf("read the CPU clock of process %d: %w", pid, err)
	}
	return time.Duration(now.Nano()), nil
}

func residentBytes(pid int) (int, error) {
	statm, err := os.ReadFile(fmt.Sprintf("/proc/%d/statm", pid))
	if err != nil {
		return 0, err
	}
	var mapped, resident int
	_, err = fmt.Sscan(string(statm), &mapped, &resident)
	return resident * os.Getpagesize(), err
}

// stopwatch times f, after collecting the garbage that recording a tape left.
// The collector would otherwise run meanwhile, perhaps on the server's core.
func stopwatch(f func() error) (time.Duration, error) {
	runtime.GC()
	start := time.Now()
	err := f()
	return time.Since(start), err
}
