//go:build amd64 || arm64

package page

// Prefetch starts loading one or more cache lines, and does not wait for them.
// Go has no word for that, so it is one instruction of assembly in a loop.
func Prefetch(a Addr, lines int)
