//go:build !linux

package vfs

// Other systems go without the advice.

func (*osMapping) Fetch(int, int) {}
func (*osMapping) Forget()        {}
