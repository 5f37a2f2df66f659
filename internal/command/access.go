package command

import (
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"hash/maphash"
	"net"
	"strings"
	"sync"
	"time"
	"unicode"
)

// A Role says what a client may do. Each includes those before it.
type Role uint8

// The roles.
const (
	RoleNone Role = iota // has given no password yet
	RoleReader
	RoleWriter
	RoleAdmin
)

// String returns the name of the role's password.
func (r Role) String() string { return [...]string{"no", "read", "write", "admin"}[r] }

// Role returns what the session may do.
func (s *Session) Role() Role { return s.role }

// SetRole gives the session a role, between its turns.
func (s *Session) SetRole(r Role) { s.role = r }

// A password has to fit a request before AUTH, and an HTTP header.
const maxPasswordBytes = 1024

// Access knows the passwords, by their hashes alone. The zero value has none.
type Access struct {
	passwords []password
	guesses   guesses
}

type password struct {
	hash [sha256.Size]byte
	role Role
}

// SetPasswords gives each role its password, before any client connects. Once
// one role has a password, a role whose password is empty is nobody's.
func (a *Access) SetPasswords(read, write, admin string) error {
	for i, text := range []string{read, write, admin} {
		role := RoleReader + Role(i)
		switch same := a.roleOf([]byte(text)); {
		case text == "":
			continue
		case len(text) > maxPasswordBytes:
			return fmt.Errorf("the %s password is longer than 1,024 bytes; choose a shorter one", role)
		case text != strings.TrimSpace(text) || strings.ContainsFunc(text, unicode.IsControl):
			return fmt.Errorf("the %s password has a space at one end or a control character, which HTTP cannot carry; remove it", role)
		case same != RoleNone:
			return fmt.Errorf("the %s and %s passwords are the same; give each role its own", same, role)
		}
		a.passwords = append(a.passwords, password{sha256.Sum256([]byte(text)), role})
	}
	return nil
}

// Open reports whether no password is set, so that everyone is an admin.
func (a *Access) Open() bool { return len(a.passwords) == 0 }

// newcomer returns the role of a client that has given no password.
func (a *Access) newcomer() Role {
	if a.Open() {
		return RoleAdmin
	}
	return RoleNone
}

// Authenticate returns the role that a password gives to the client at an address.
// If that is RoleNone it may first wait, so the caller must hold no lock.
func (a *Access) Authenticate(password []byte, from string) Role {
	role := max(a.newcomer(), a.roleOf(password))
	if role == RoleNone {
		a.delay(from)
	}
	return role
}

// roleOf compares hashes, so that its time tells nothing of a password, not even its length.
func (a *Access) roleOf(text []byte) (role Role) {
	if len(text) > maxPasswordBytes {
		return RoleNone
	}
	hash := sha256.Sum256(text)
	for _, p := range a.passwords {
		role |= p.role * Role(subtle.ConstantTimeCompare(hash[:], p.hash[:]))
	}
	return role
}

const (
	freeGuesses   = 5 // a slip of the finger is answered at once
	guessInterval = 100 * time.Millisecond
	maxPenalty    = 2 * time.Second // a server that is stopping waits for it
)

// guesses spaces out the answers to each host's wrong passwords. Right ones never
// wait, or anyone behind the same proxy could lock the others out.
type guesses struct {
	sync.Mutex
	paid [1024]time.Time // when the guesses so far are paid for; hosts share these, so they cannot fill memory
}

var hostSeed = maphash.MakeSeed()

// penalty counts a wrong password, and returns how long its answer must wait.
func (g *guesses) penalty(from string, now time.Time) time.Duration {
	if host, _, err := net.SplitHostPort(from); err == nil {
		from = host
	}
	g.Lock()
	defer g.Unlock()
	const free = freeGuesses * guessInterval
	paid := &g.paid[maphash.String(hostSeed, from)%uint64(len(g.paid))]
	owed := min(max(paid.Sub(now), 0)+guessInterval, free+maxPenalty)
	*paid = now.Add(owed)
	return max(owed-free, 0)
}
