package migrate

import (
	"iter"
	"strconv"
)

// The types, as TYPE names them.
const (
	none       = "none"
	board      = "board"
	stringType = "string"
	listType   = "list"
	setType    = "set"
	hashType   = "hash"
	zsetType   = "zset"
)

// A form is the commands for a type that Laurel has.
type form struct {
	noun                 string // for a row
	width                int    // items in a row: a name, and perhaps its value or score
	length, read, write  string
	scan, lookup, remove string // only where rows have names
}

var forms = map[string]*form{
	stringType: {noun: "byte", width: 1, length: "STRLEN", read: "GETRANGE", write: "APPEND"},
	listType:   {noun: "element", width: 1, length: "LLEN", read: "LRANGE", write: "RPUSH"},
	setType:    {noun: "member", width: 1, length: "SCARD", write: "SADD", scan: "SSCAN", lookup: "SISMEMBER", remove: "SREM"},
	hashType:   {noun: "field", width: 2, length: "HLEN", write: "HSET", scan: "HSCAN", lookup: "HGET", remove: "HDEL"},
	zsetType:   {noun: "member", width: 2, length: "ZCARD", write: "ZADD", scan: "ZSCAN", lookup: "ZSCORE", remove: "ZREM"},
}

// named reports whether rows are found by name, and so can be merged.
func (f *form) named() bool { return f.scan != "" }

const (
	// A value over either bound is large, and is read in pieces of about this size. One takes a server about a millisecond.
	pieceBytes = 256 << 10
	pieceItems = 1024
	// Small values are read together, up to so many bytes.
	groupBytes = 1 << 20
	// What a collection is taken to weigh on a server that will not say.
	guessedBytes = 16 << 10
)

// A value is what one side has under a key.
type value struct {
	key, kind string
	*form     // nil if the key is missing, or of a type that is not copied
	bytes     int64
	large     bool

	// Set by fetch.
	items    [][]byte
	deadline int64
	changed  bool // it is no longer what describe found
}

// describe returns the types and sizes of keys.
func (c *conn) describe(keys []string) ([]value, error) {
	for _, key := range keys {
		c.add("TYPE", key)
	}
	replies, err := c.do()
	if err != nil {
		return nil, err
	}
	values := make([]value, len(keys))
	var sized []*value
	for i, key := range keys {
		v := &values[i]
		v.key, v.kind, v.form = key, string(replies[i].text), forms[string(replies[i].text)]
		switch {
		case v.form == nil:
		case v.kind == stringType:
			c.add("STRLEN", key)
			sized = append(sized, v)
		case c.hasSizes:
			c.add("MEMORY", "USAGE", key)
			sized = append(sized, v)
		default:
			v.bytes = guessedBytes
		}
	}
	if replies, err = c.do(); err != nil {
		return nil, err
	}
	for i, v := range sized {
		v.bytes = replies[i].int()
		v.large = v.bytes > pieceBytes
	}
	return values, nil
}

// groups cuts values into runs that can be held at once. Each side has its own list of them.
func groups(sides ...[]value) iter.Seq2[int, int] {
	return func(yield func(from, to int) bool) {
		from, bytes := 0, int64(0)
		for i := range sides[0] {
			for _, values := range sides {
				if !values[i].large {
					bytes += values[i].bytes
				}
			}
			if bytes >= groupBytes || i == len(sides[0])-1 {
				if !yield(from, i+1) {
					return
				}
				from, bytes = i+1, 0
			}
		}
	}
}

// fetch asks for the deadlines of values, and the items of those that are small. Each is read by one
// command, so it is of one moment. One with too many items becomes large. The result waits for the replies.
func (c *conn) fetch(values []*value) (wait func() error) {
	most := strconv.Itoa(pieceItems)
	for _, v := range values {
		switch {
		case v.large:
		case v.kind == stringType:
			c.add("GET", v.key)
		case v.kind == listType:
			c.add("LRANGE", v.key, "0", most)
		case v.kind == zsetType:
			c.add("ZRANGE", v.key, "0", most, "WITHSCORES") // both sides then give one order, and Laurel adds at the end
		default:
			c.add(v.scan, v.key, "0", "COUNT", most)
		}
		c.askDeadline(v.key)
	}
	sent := c.send()
	return func() error {
		replies, err := sent.wait()
		if err != nil {
			return err
		}
		for _, v := range values {
			if !v.large {
				v.fill(replies[0])
				replies = replies[1:]
			}
			deadline, exists := c.deadline(replies[0])
			v.deadline, v.changed, replies = deadline, v.changed || !exists, replies[1:]
		}
		return nil
	}
}

func (v *value) fill(r reply) {
	switch {
	case r.retyped || r.null:
	case v.kind == stringType:
		v.items = [][]byte{r.text}
	case v.kind == listType || v.kind == zsetType:
		v.items, v.large = r.items, len(r.items) > pieceItems*v.width
	default:
		v.items, v.large = r.items[1:], string(r.items[0]) != "0"
	}
	if v.changed = len(v.items) == 0 && !v.large; v.large {
		v.items = nil
	}
}

// put queues the commands that add rows to a key.
func (c *conn) put(key string, f *form, items [][]byte, merge Merge) {
	switch {
	case len(items) == 0:
	case f == forms[hashType] && merge.adds():
		for i := 0; i < len(items); i += 2 {
			c.addWith(items[i:i+2], "HSETNX", key)
		}
	case f == forms[zsetType]:
		if merge.adds() {
			c.begin(len(items), f.write, key, map[Merge]string{Max: "GT", Min: "LT"}[merge])
		} else {
			c.begin(len(items), f.write, key)
		}
		for i := 0; i < len(items); i += 2 {
			c.out.Bulk(items[i+1])
			c.out.Bulk(items[i])
		}
	default:
		c.addWith(items, f.write, key)
	}
}

// addWith queues a command that ends in items.
func (c *conn) addWith(items [][]byte, args ...string) {
	c.begin(len(items), args...)
	for _, item := range items {
		c.out.Bulk(item)
	}
}

// expire queues the command that gives a key the source's deadline. A merge that only adds keeps one that Laurel has.
func (c *conn) expire(key string, deadline int64, merge Merge) {
	switch at := strconv.FormatInt(deadline, 10); {
	case deadline != 0 && merge.adds():
		c.add("PEXPIREAT", key, at, "NX")
	case deadline != 0:
		c.add("PEXPIREAT", key, at)
	case merge == Replace:
		c.add("PERSIST", key)
	}
}
