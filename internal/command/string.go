package command

import "github.com/laurel/laurel/internal/keyspace"

var stringCommands = []Command{
	{Name: "get", Arity: 2, Keys: oneKey, Run: get},
	{Name: "set", Arity: -3, Flags: Writes, Keys: oneKey, Run: set},
}

func get(s *Session, args [][]byte) error {
	e, err := s.findAs(args[1], keyspace.String)
	if err != nil {
		return err
	}
	if e.exists() {
		s.Out.Bulk(e.Bytes)
	} else {
		s.Out.Null()
	}
	return nil
}

func parseTimeUnit(arg []byte) (u timeUnit, ok bool) {
	switch {
	case Is(arg, "ex"):
		return inSeconds, true
	case Is(arg, "px"):
		return inMillis, true
	case Is(arg, "exat"):
		return atSeconds, true
	case Is(arg, "pxat"):
		return atMillis, true
	}
	return u, false
}

func set(s *Session, args [][]byte) (err error) {
	var nx, xx, old, keep bool
	var unit timeUnit
	var when []byte
	for i := 3; i < len(args); i++ {
		switch u, isUnit := parseTimeUnit(args[i]); {
		case Is(args[i], "nx") && !xx:
			nx = true
		case Is(args[i], "xx") && !nx:
			xx = true
		case Is(args[i], "get"):
			old = true
		case Is(args[i], "keepttl") && when == nil:
			keep = true
		case isUnit && !keep && (when == nil || u == unit) && i+1 < len(args):
			unit, when, i = u, args[i+1], i+1
		default:
			return ErrSyntax
		}
	}
	v := keyspace.Value{Type: keyspace.String, Bytes: args[2]}
	if when != nil {
		if v.Deadline, err = unit.deadline(s, args[0], when, 1); err != nil {
			return err
		}
	}
	e := s.find(args[1])
	refused := nx && e.exists() || xx && !e.exists()
	switch {
	case old:
		err = get(s, args)
	case refused:
		s.Out.Null()
	default:
		s.Out.OK()
	}
	if keep {
		v.Deadline = e.Deadline
	}
	if err == nil && !refused {
		s.set(e, v)
	}
	return err
}
