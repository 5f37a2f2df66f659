package board

import (
	"hash/crc32"
	"sync/atomic"
)

// A definition takes more memory than a small board's rows, and longer to read. Where
// there are many boards, most have one of a few. So the latest are remembered.
var parsed [256]atomic.Pointer[parsedText]

const maxSharedText = 4 << 10 // keeps all that is remembered to a few megabytes

type parsedText struct {
	text string
	def  *Definition
}

// ParseShared is Parse for a caller that will not change the definition, which others may have too.
func ParseShared(text []byte) (*Definition, error) {
	slot := &parsed[crc32.ChecksumIEEE(text)%uint32(len(parsed))]
	if p := slot.Load(); p != nil && p.text == string(text) {
		return p.def, nil
	}
	def, err := Parse(text)
	if err == nil && len(text) <= maxSharedText {
		slot.Store(&parsedText{string(text), def})
	}
	return def, err
}
