package command

import (
	"bytes"
	"errors"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/laurel/laurel/internal/glob"
	"github.com/laurel/laurel/internal/keyspace"
	"github.com/laurel/laurel/internal/number"
	"github.com/laurel/laurel/internal/resp"
)

var configCommands = []Command{
	{Name: "config|get", Arity: -3, Flags: Admin, Run: configGet},
	{Name: "config|set", Arity: -4, Flags: Admin, Run: configSet},
	{Name: "config|resetstat", Arity: 2, Flags: Admin, Run: configResetStat},
}

// Settings are what CONFIG shows. Changes last until the server stops.
type Settings struct {
	MaxMemory atomic.Int64 // 0 is no limit

	events, busyMillis, slowMicros, slowEntries atomic.Int64

	byName map[string]setting
}

// A setting with no parse is fixed.
type setting struct {
	value *atomic.Int64
	parse func(text string) (int64, error)
	print func(int64) string
}

func (st *Settings) timesAll() bool { return uint64(st.slowMicros.Load()) < 1000 }

func (st *Settings) init() {
	st.byName = map[string]setting{
		"notify-keyspace-events": {&st.events, parseEvents, func(v int64) string { return eventClass(v).String() }},
	}
	add := func(value *atomic.Int64, initial int64, parse func(string) (int64, error), names ...string) {
		value.Store(initial)
		for _, name := range names {
			st.byName[name] = setting{value, parse, func(v int64) string { return strconv.FormatInt(v, 10) }}
		}
	}
	add(&st.MaxMemory, 0, ParseBytes, "maxmemory")
	add(&st.busyMillis, 5000, atLeast(0), "busy-reply-threshold", "lua-time-limit")
	add(&st.slowMicros, 10_000, atLeast(-1), "slowlog-log-slower-than")
	add(&st.slowEntries, 128, atLeast(0), "slowlog-max-len")

	// Redis's thresholds between encodings are kept for programs that set them, and change nothing.
	for name, initial := range map[string]int64{
		"hash-max-listpack-entries": maxCompactFields, "hash-max-listpack-value": maxCompactBytes,
		"zset-max-listpack-entries": maxCompactMembers, "zset-max-listpack-value": maxCompactBytes,
		"list-max-listpack-size": -2,
	} {
		add(new(atomic.Int64), initial, parseThreshold, name, strings.Replace(name, "listpack", "ziplist", 1))
	}
	for name, initial := range map[string]int64{
		"set-max-intset-entries": maxCompactIntegers, "set-max-listpack-entries": maxCompactMembers,
		"set-max-listpack-value": maxCompactBytes, "list-compress-depth": 0,
	} {
		add(new(atomic.Int64), initial, parseThreshold, name)
	}
	st.Fix("databases", strconv.Itoa(keyspace.Databases))
	st.Fix("proto-max-bulk-len", strconv.Itoa(resp.MaxValueBytes))
	st.Fix("maxmemory-policy", "noeviction")
}

// Fix adds a setting that cannot be changed, before the store is in use.
func (st *Settings) Fix(name, value string) {
	st.byName[name] = setting{new(atomic.Int64), nil, func(int64) string { return value }}
}

func parseEvents(text string) (int64, error) {
	class, ok := parseEventClass(text)
	if !ok {
		return 0, Error("Invalid event class character. Use 'Ag$lshzxeKEtmdn'.")
	}
	return int64(class), nil
}

func atLeast(least int64) func(string) (int64, error) {
	return func(text string) (int64, error) {
		v, ok := number.ParseInt([]byte(text))
		if !ok {
			return 0, errors.New("argument couldn't be parsed into an integer")
		} else if v < least {
			return 0, errors.New("argument must be between " + strconv.FormatInt(least, 10) + " and 9223372036854775807 inclusive")
		}
		return v, nil
	}
}

func parseThreshold(text string) (int64, error) {
	if v, err := ParseBytes(text); err == nil {
		return v, nil
	}
	return atLeast(math.MinInt64)(text)
}

var byteUnits = map[string]int64{"": 1, "b": 1, "k": 1e3, "kb": 1 << 10, "m": 1e6, "mb": 1 << 20, "g": 1e9, "gb": 1 << 30}

// ParseBytes reads a size as Redis does: 1k is 1000 bytes, and 1kb is 1024.
func ParseBytes(text string) (int64, error) {
	digits := strings.TrimRight(text, "bkmgBKMG")
	unit := byteUnits[strings.ToLower(text[len(digits):])]
	v, err := strconv.ParseUint(digits, 10, 63)
	if err != nil || unit == 0 || int64(v) > math.MaxInt64/unit {
		return 0, errors.New("argument must be a memory value")
	}
	return int64(v) * unit, nil
}

func configGet(s *Session, args [][]byte) error {
	settings := s.store.Settings.byName
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(settings)), func(name string) bool {
		return !slices.ContainsFunc(args[2:], func(pattern []byte) bool { return glob.Match(bytes.ToLower(pattern), []byte(name)) })
	})
	s.Out.Map(len(names))
	for _, name := range names {
		// A name that is asked for in full comes back as it was spelled.
		if i := slices.IndexFunc(args[2:], func(arg []byte) bool { return Is(arg, name) }); i >= 0 {
			s.Out.Bulk(args[2+i])
		} else {
			s.Out.String(name)
		}
		s.Out.String(settings[name].print(settings[name].value.Load()))
	}
	return nil
}

// configSet changes all of the settings or none.
func configSet(s *Session, args [][]byte) error {
	if len(args)%2 != 0 {
		return ErrSyntax
	}
	changes := map[*atomic.Int64]int64{}
	for pair := range slices.Chunk(args[2:], 2) {
		name := quoted(pair[0], maxQuotedBytes)
		setting, ok := s.store.Settings.byName[string(bytes.ToLower(pair[0]))]
		if !ok {
			return errorf("Unknown option or number of arguments for CONFIG SET - '%s'", name)
		}
		var err error
		if _, again := changes[setting.value]; again {
			err = errors.New("duplicate parameter")
		} else if setting.parse != nil {
			changes[setting.value], err = setting.parse(string(pair[1]))
		} else if !strings.EqualFold(string(pair[1]), setting.print(0)) {
			err = errors.New("can't set immutable config")
		}
		if err != nil {
			return errorf("CONFIG SET failed (possibly related to argument '%s') - %s", name, err)
		}
	}
	for value, v := range changes {
		value.Store(v)
	}
	s.store.slowLog.add(nil, &s.store.Settings)
	s.Out.OK()
	return nil
}
