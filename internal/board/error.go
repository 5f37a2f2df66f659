package board

import "fmt"

// An Error is a refusal, whose first word is its code. Nothing has changed.
type Error string

func (e Error) Error() string { return string(e) }

func refuse(code, format string, a ...any) error {
	return Error(code + " " + fmt.Sprintf(format, a...))
}

func errorf(format string, a ...any) error { return refuse("ERR", format, a...) }

const (
	badScore = "BADSCORE"
	closed   = "CLOSED"
)
