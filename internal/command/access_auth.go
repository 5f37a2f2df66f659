package command

import (
	"slices"
	"time"
)

const (
	defaultUser      = "default"
	errWrongPassword = Error("WRONGPASS invalid username-password pair or user is disabled.")
	errHelloNoAuth   = Error("NOAUTH HELLO must be called with the client already authenticated, otherwise the HELLO <proto> AUTH <user> <pass> " +
		"option can be used to authenticate the client and select the RESP protocol version at the same time")
)

func auth(s *Session, args [][]byte) error {
	user := []byte(defaultUser)
	switch {
	case len(args) > 3:
		return ErrSyntax
	case len(args) == 3:
		user = args[1]
	case s.store.Access.Open():
		return Error("ERR AUTH <password> called without any password configured for the default user. " +
			"Are you sure your configuration is correct?")
	}
	err := s.logIn(user, args[len(args)-1])
	if err == nil {
		s.Out.OK()
	}
	return err
}

// logIn is Authenticate for a command, whose turn may hold locks. A wrong password leaves the role as it was.
func (s *Session) logIn(user, password []byte) error {
	if s.Unfinished() {
		return errWrongPassword // or one transaction could try any number before the first wait
	}
	access := &s.store.Access
	role := max(access.newcomer(), access.roleOf(password))
	if role != RoleNone && string(user) == defaultUser {
		s.role = role
		return nil
	}
	if !access.Open() {
		s.Later(func() { access.delay(s.Addr) })
	}
	return errWrongPassword
}

func (a *Access) delay(from string) { time.Sleep(a.guesses.penalty(from, time.Now())) }

var redaction = []byte("(redacted)")

// redacted hides from MONITOR and SLOWLOG what may be a password, and what is one.
// Only an admin sees those: in a reply, hiding a right guess would give it away.
func (a *Access) redacted(c *Command, args [][]byte) [][]byte {
	if c.Name != "auth" && c.Name != "hello" && a.Open() {
		return args
	}
	shown := slices.Clone(args)
	for i := 1; i < len(args); i++ {
		inHello := c.Name == "hello" && (Is(args[i-1], "auth") || i > 1 && Is(args[i-2], "auth"))
		if c.Name == "auth" || inHello || a.roleOf(args[i]) != RoleNone {
			shown[i] = redaction
		}
	}
	return shown
}

// discreet returns the error of a call that could not be planned. Where there are passwords
// it quotes no arguments, as a mistyped AUTH has one among them and clients log errors.
func (s *Session) discreet(c *Call) error {
	if c.command != nil || s.store.Access.Open() {
		return c.err
	} else if s.role == RoleNone {
		return errNoAuth // even its name may be a password
	} else if _, err := s.store.Table.find(c.Args[:1]); err != nil {
		return err
	}
	return c.err
}

func (s *Session) errHelloOption(option []byte) error {
	if !s.store.Access.Open() && !Is(option, "auth") && !Is(option, "setname") {
		option = redaction
	}
	return errorf("Syntax error in HELLO option '%s'", quoted(option, maxQuotedBytes))
}
