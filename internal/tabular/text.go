package tabular

import "bytes"

// trim takes off spaces of every kind.
func trim(b []byte) []byte { return bytes.TrimSpace(b) }
