package server

import (
	"crypto/tls"
	"errors"
	"os"
)

// beneathTLS is the transport as TLS needs it. TLS keeps a record that is half
// read when a deadline interrupts it, but would spin on a read that gives nothing.
type beneathTLS struct{ transport }

func (b beneathTLS) Read(p []byte) (int, error) {
	n, err := b.transport.Read(p)
	if n == 0 && err == nil {
		err = os.ErrDeadlineExceeded
	}
	return n, err
}

// secure does the TLS handshake, if there is to be one, and reports whether the client may go on.
// It comes before the session, as a handshake does not survive an interruption.
func (c *conn) secure() bool {
	secure, ok := c.out.stream.(*tls.Conn)
	if !ok {
		return true
	}
	err := secure.Handshake()
	if plain, ok := errors.AsType[tls.RecordHeaderError](err); ok && plain.Conn != nil {
		turnAway(c.socket, "ERR this port speaks TLS; connect with rediss:// or --tls")
		c.linger()
	}
	return err == nil
}
