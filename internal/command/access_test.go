package command

import (
	"fmt"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"
)

// The clock of synctest moves only when all are asleep, so these times are exact.
func TestWrongPasswordsWaitAndRightOnesDoNot(t *testing.T) {
	for way, try := range map[string]func(st *Store, password, from string) Role{
		"Authenticate": func(st *Store, password, from string) Role { return st.Access.Authenticate([]byte(password), from) },
		"AUTH": func(st *Store, password, from string) Role {
			s := st.Connect(Link{Addr: from})
			_ = auth(s, [][]byte{[]byte("auth"), []byte(password)})
			s.Finish(nil)
			return s.role
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			st := NewStore(slog.Default())
			if err := st.Access.SetPasswords("r", "w", "a"); err != nil {
				t.Fatal(err)
			}
			start := time.Now()
			for port := range freeGuesses + 100 {
				wrong, right := try(st, "guess", fmt.Sprint("127.0.0.1:", port)), try(st, "w", "127.0.0.1:1")
				if want := time.Duration(max(port+1-freeGuesses, 0)) * guessInterval; wrong != RoleNone || right != RoleWriter || time.Since(start) != want {
					t.Fatalf("%s, guess %d: roles %d and %d after %v, want %v", way, port, wrong, right, time.Since(start), want)
				}
			}
		})
	}
}

func TestAPenaltyIsBoundedAndWearsOff(t *testing.T) {
	var g guesses
	now := time.Now()
	for range 1000 {
		g.penalty("127.0.0.1:1", now)
	}
	if got := g.penalty("127.0.0.1:2", now); got != maxPenalty {
		t.Errorf("amid many guesses it is %v", got)
	}
	if got := g.penalty("127.0.0.1:3", now.Add(2*maxPenalty)); got != 0 {
		t.Errorf("after a pause it is %v", got)
	}
}
