//go:build !linux && !darwin

package page

// Elsewhere free pages are kept for reuse, and the system may swap them out.

func adviseHuge([]byte, bool) {}

func release([]byte) {}
