package boardmodel

import (
	"math/big"
	"strconv"
)

// Boards meet three of Redis's types: sets of friends, profile hashes, and sorted
// sets, which are boards here, of a kind that no LB command writes.
type (
	set  map[string]bool
	hash map[string]string
)

// lookUp returns a key's value, or nil if it is missing.
func lookUp[T any](m *Model, key string) T {
	value, right := m.keys[key].(T)
	require(right || m.keys[key] == nil, "WRONGTYPE of key")
	return value
}

// board returns a real board, or nil if the key is missing.
func (m *Model) board(key string) *board {
	b := lookUp[*board](m, key)
	require(b == nil || !b.sortedSet, "WRONGTYPE a sorted set")
	return b
}

func (m *Model) existing(key string) *board {
	b := m.board(key)
	require(b != nil, "NOBOARD of that name")
	return b
}

func (m *Model) del(args *arguments) Reply {
	key := args.next()
	_, existed := m.keys[key]
	delete(m.keys, key)
	return boolean(existed)
}

func (m *Model) rename(args *arguments) Reply {
	from, to := args.next(), args.next()
	value := m.keys[from]
	require(value != nil, "ERR no such key")
	delete(m.keys, from)
	m.keys[to] = value
	return okay
}

func (m *Model) zadd(args *arguments) Reply {
	key := args.next()
	b := lookUp[*board](m, key)
	if b == nil {
		b = newBoard(parseObject(`{"fields":[{"name":"score","type":"float"}]}`), m.now)
		b.sortedSet = true
		m.keys[key] = b
	}
	require(b.sortedSet, "WRONGTYPE a board")
	before := len(b.periods[0])
	for len(*args) > 0 {
		value, err := strconv.ParseFloat(args.next(), 64)
		require(err == nil, "ERR not a float")
		b.put(0, row{member: args.next(), score: score{big.NewFloat(value)}})
	}
	return integer(len(b.periods[0]) - before)
}

func (m *Model) sadd(args *arguments) Reply {
	key := args.next()
	s := lookUp[set](m, key)
	if s == nil {
		s = set{}
		m.keys[key] = s
	}
	before := len(s)
	for _, member := range *args {
		s[member] = true
	}
	return integer(len(s) - before)
}

func (m *Model) hset(args *arguments) Reply {
	key, field, value := args.next(), args.next(), args.next()
	h := lookUp[hash](m, key)
	if h == nil {
		h = hash{}
		m.keys[key] = h
	}
	_, existed := h[field]
	h[field] = value
	return boolean(!existed)
}
