package migrate

import (
	"slices"
	"strings"
)

const slotCount = 1 << 14

type slotRange struct{ first, last int }

// owns reports whether a key belongs on this node.
func (s *server) owns(key string) bool {
	if s.slots == nil {
		return true
	}
	slot := slotOf(key)
	return slices.ContainsFunc(s.slots, func(r slotRange) bool { return r.first <= slot && slot <= r.last })
}

// slotOf is Redis Cluster's hash: the CRC-16/XMODEM of the key, or of its {tag}.
func slotOf(key string) int {
	_, rest, _ := strings.Cut(key, "{")
	if tag, _, ok := strings.Cut(rest, "}"); ok && tag != "" {
		key = tag
	}
	var crc uint16
	for i := range len(key) {
		crc ^= uint16(key[i]) << 8
		for range 8 {
			crc = crc<<1 ^ 0x1021*(crc>>15)
		}
	}
	return int(crc % slotCount)
}
