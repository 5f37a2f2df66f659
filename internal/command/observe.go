package command

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/laurel/laurel/internal/hub"
)

var observeCommands = []Command{
	{Name: "monitor", Arity: 1, Flags: Admin, Run: startMonitor},
	{Name: "slowlog|get", Arity: -2, Flags: Unseen, Run: slowLogGet},
	{Name: "slowlog|len", Arity: 2, Flags: Unseen, Run: slowLogLen},
	{Name: "slowlog|reset", Arity: 2, Flags: Unseen, Run: slowLogReset},

	// Laurel has no latency monitor, and answers exporters as a Redis that has it turned off.
	{Name: "latency|latest", Arity: 2, Flags: Admin, Run: func(s *Session, _ [][]byte) error { s.Out.Array(0); return nil }},
	{Name: "latency|histogram", Arity: -2, Flags: Admin, Run: func(s *Session, _ [][]byte) error { s.Out.Map(0); return nil }},
}

const (
	// A command with one key and no more arguments holds its lock for well under
	// a millisecond, so it is timed only if the threshold is lower.
	maxQuickArgs = 16

	maxSlowArgs = 32 // kept of each entry
)

func startMonitor(s *Session, _ [][]byte) error {
	if s.inPlace {
		return Error("ERR MONITOR isn't allowed for DENY BLOCKING client")
	}
	if !s.monitoring {
		s.monitoring = true
		s.store.Hub.Subscribe(s.Mailbox, hub.Monitor, "")
		s.Out.OK()
	}
	return nil
}

func (s *Session) monitor(c *Command, args [][]byte) {
	from, now := s.Addr, time.Now()
	if s.scripted {
		from = "lua"
	}
	line := fmt.Appendf(nil, "%d.%06d [%d %s]", now.Unix(), now.Nanosecond()/1000, s.db, from)
	for _, arg := range s.store.Access.redacted(c, args) {
		line = append(appendEscaped(append(line, ` "`...), arg), '"')
	}
	s.store.Hub.Publish(&s.Outbox, hub.Monitor, nil, line)
}

func appendEscaped(line, arg []byte) []byte {
	for _, c := range arg {
		if i := slices.Index([]byte("\\\"\n\r\t\a\b"), c); i >= 0 {
			line = append(line, '\\', `\"nrtab`[i])
		} else if c < ' ' || c > '~' {
			line = fmt.Appendf(line, `\x%02x`, c)
		} else {
			line = append(line, c)
		}
	}
	return line
}

// A slowLog keeps the commands that held their locks longest, the newest last.
type slowLog struct {
	sync.Mutex
	entries []slowEntry
	count   int
}

type slowEntry struct {
	id         int
	at         time.Time
	took       time.Duration
	args       []string
	addr, name string
}

// timed is call for a command that may be slow.
func (s *Session) timed(c *Command, args [][]byte) {
	s.nextLap(nil)
	start := s.lap.start
	s.call(c, args)
	took := time.Since(epoch) - start
	if !s.again {
		s.count(c, 1, took)
	}
	if s.spent += took; s.waiter == nil && c.Name != "exec" {
		s.noteIfSlow(c, args, took)
	}
}

func (s *Session) noteIfSlow(c *Command, args [][]byte, took time.Duration) {
	if threshold := s.store.Settings.slowMicros.Load(); threshold < 0 || took.Microseconds() < threshold {
		return
	}
	entry := slowEntry{at: time.Now(), took: took, addr: s.Addr, name: s.name}
	for i, arg := range s.store.Access.redacted(c, args[:min(len(args), maxSlowArgs)]) {
		text := string(arg[:min(len(arg), maxQuotedBytes)])
		if i == maxSlowArgs-1 && len(args) > maxSlowArgs {
			text = fmt.Sprintf("... (%d more arguments)", len(args)-i)
		} else if len(arg) > len(text) {
			text += fmt.Sprintf("... (%d more bytes)", len(arg)-len(text))
		}
		entry.args = append(entry.args, text)
	}
	s.store.slowLog.add(&entry, &s.store.Settings)
}

// add adds an entry, if there is one, and drops the oldest of too many.
func (log *slowLog) add(entry *slowEntry, settings *Settings) {
	log.Lock()
	defer log.Unlock()
	if entry != nil {
		entry.id, log.count = log.count, log.count+1
		log.entries = append(log.entries, *entry)
	}
	log.entries = log.entries[max(0, len(log.entries)-int(settings.slowEntries.Load())):]
}

func slowLogGet(s *Session, args [][]byte) (err error) {
	count := 10
	if len(args) > 3 {
		return errSubcommandSyntax(args)
	} else if len(args) == 3 {
		if count, err = parseAtLeast(args[2], -1, "ERR count should be greater than or equal to -1"); err != nil {
			return err
		}
	}
	log := &s.store.slowLog
	log.Lock()
	defer log.Unlock()
	if count < 0 || count > len(log.entries) {
		count = len(log.entries)
	}
	s.Out.Array(count)
	for _, e := range slices.Backward(log.entries[len(log.entries)-count:]) {
		s.Out.Array(6)
		s.Out.Int(e.id)
		s.Out.Int(int(e.at.Unix()))
		s.Out.Int(int(e.took.Microseconds()))
		s.Out.Strings(e.args)
		s.Out.String(e.addr)
		s.Out.String(e.name)
	}
	return nil
}

func slowLogLen(s *Session, _ [][]byte) error {
	s.store.slowLog.Lock()
	defer s.store.slowLog.Unlock()
	s.Out.Int(len(s.store.slowLog.entries))
	return nil
}

func slowLogReset(s *Session, _ [][]byte) error {
	s.store.slowLog.Lock()
	defer s.store.slowLog.Unlock()
	s.store.slowLog.entries = nil
	s.Out.OK()
	return nil
}
