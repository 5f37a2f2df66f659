// Package secret keeps a password out of the errors of the server that it was sent to.
package secret

import (
	"errors"
	"strings"
)

// A refusal is an error in a Redis server's own words.
type refusal interface {
	error
	RedisError()
}

// A Redis that lacks a command quotes its arguments after this, perhaps cut short. Those of AUTH and HELLO are the password.
const quotedArguments = ", with args beginning with"

// Hide returns err without any words of a server's that may repeat the password. Its causes stay, for errors.Is and errors.As.
func Hide(err error, password string) error {
	r, refused := errors.AsType[refusal](err)
	if !refused || password == "" {
		return err
	}
	safe, _, _ := strings.Cut(r.Error(), quotedArguments)
	if strings.Contains(safe, password) {
		// All but the code goes, as a gap among known words would give the password away.
		code, _, _ := strings.Cut(safe, " ")
		safe = strings.ReplaceAll(code, password, "") + " (the rest is left out, as it may repeat the password)"
	}
	return hidden{err, strings.ReplaceAll(err.Error(), r.Error(), safe)}
}

type hidden struct {
	cause error
	text  string
}

func (h hidden) Error() string { return h.text }
func (h hidden) Unwrap() error { return h.cause }
