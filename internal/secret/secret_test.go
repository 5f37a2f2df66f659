package secret

import (
	"errors"
	"fmt"
	"testing"
)

type refused string

func (r refused) Error() string { return string(r) }
func (refused) RedisError()     {}

func TestHide(t *testing.T) {
	const rest = " (the rest is left out, as it may repeat the password)"
	for words, want := range map[refused]string{
		"ERR unknown command 'auth', with args beginning with: 'hunter2' ": "ERR unknown command 'auth'",
		"ERR unknown command `auth`, with args beginning with: `hunt":      "ERR unknown command `auth`",
		"WRONGPASS hunter2 is not the password":                            "WRONGPASS" + rest,
		"NOAUTH Authentication required.":                                  "NOAUTH Authentication required.",
	} {
		err := Hide(fmt.Errorf("connecting: %w", words), "hunter2")
		if err.Error() != "connecting: "+want || !errors.Is(err, words) {
			t.Errorf("%q became %q", words, err)
		}
	}
}
