package tabular

import "strings"

// guard goes before text that a spreadsheet would run as a formula.
const guard = '\''

// needsGuard also holds for what only looks guarded, so that taking one guard off always gives the text back.
func needsGuard(text []byte) bool {
	for _, c := range text {
		if c != guard && c != ' ' {
			return c <= '@' && strings.IndexByte("=+-@\t\r\n", c) >= 0
		}
	}
	return false
}

func unguard(text []byte) []byte {
	if len(text) > 0 && text[0] == guard && needsGuard(text) {
		return text[1:]
	}
	return text
}
