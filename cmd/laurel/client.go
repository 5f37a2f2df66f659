package main

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/alecthomas/kong"
	"github.com/redis/go-redis/v9"

	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/secret"
)

// client is the flags of every command that talks to a server.
type client struct {
	Server   string `group:"Server" default:"${listen}" placeholder:"ADDR" help:"host:port, or redis://:password@host:port/database. Use rediss:// for TLS. The default is ${listen}."`
	Password word   `group:"Server" placeholder:"SECRET" help:"The password, if the URL has none. Other users of a machine can see flags, so prefer the variable."`
	TLSCa    string `group:"Server" name:"tls-ca" placeholder:"FILE" help:"Trust the PEM certificates in this file, in place of the system's."`
}

// A word is a flag's value that may start with a hyphen, such as -1. Kong would refuse it, and quote it in the error.
type word string

func (w *word) Decode(ctx *kong.DecodeContext) error {
	token := ctx.Scan.Pop()
	if *w = word(token.String()); token.IsEOL() || !token.IsValue() && strings.HasPrefix(string(*w), "--") {
		return errors.New("the value is missing; if it starts with --, join it to the flag with =")
	}
	return nil
}

// A server that has not greeted us by then is not going to.
const connectTimeout = 10 * time.Second

// The parsers' own errors quote the address, password and all.
var errAddress = errors.New("--server must be host:port, or a URL such as redis://:password@host:6379/0, with any of / ? # % in the password percent-encoded")

func (c *client) options() (*redis.Options, error) {
	address := c.Server
	if !strings.Contains(address, "://") {
		address = "redis://" + address
	}
	// An @ that is not in the user's part means that some of a password would pass for the host.
	if u, err := url.Parse(address); err != nil || u.Hostname() == "" || strings.Contains(u.Path+u.RawQuery+u.Fragment, "@") {
		return nil, errAddress
	}
	o, err := redis.ParseURL(address)
	if err != nil {
		return nil, errAddress
	}
	if o.Password == "" { // redis-cli reads redis://password@host so
		o.Username, o.Password = "", cmp.Or(o.Username, string(c.Password))
	}
	if c.TLSCa != "" {
		pem, err := os.ReadFile(c.TLSCa)
		if err != nil {
			return nil, fmt.Errorf("--tls-ca: %w", err)
		} else if o.TLSConfig == nil {
			return nil, errors.New("--tls-ca is for TLS; write --server as rediss://host:port")
		} else if o.TLSConfig.RootCAs = x509.NewCertPool(); !o.TLSConfig.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("--tls-ca: %s holds no PEM certificate", c.TLSCa)
		}
	}
	// A reply may take any time, and keep-alives find a dead server. A retry would repeat what has been printed.
	o.ReadTimeout, o.WriteTimeout, o.ContextTimeoutEnabled, o.MaxRetries, o.DialerRetries = -1, -1, true, -1, 1
	o.Protocol, o.DisableIdentity = 2, true
	return o, nil
}

func (c *client) connect(ctx context.Context) (*redis.Client, error) {
	o, err := c.options()
	if err != nil {
		return nil, err
	}
	server := redis.NewClient(o)
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	if err = server.Ping(ctx).Err(); err == nil {
		return server, nil
	}
	server.Close()
	remedy := "check that --server is its Redis port, with rediss:// if and only if it has TLS"
	if dial, ok := errors.AsType[*net.OpError](err); ok && dial.Op == "dial" {
		remedy = "start it with laurel serve, or name another with --server"
	} else if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		remedy = "name the certificate to trust with --tls-ca"
	} else if redis.IsAuthError(err) {
		remedy = "give the right password in LAUREL_PASSWORD or in the URL"
	} else if isRefusal(err) {
		remedy = "check --server"
	}
	return nil, fmt.Errorf("cannot use the server at %s: %w; %s", o.Addr, secret.Hide(err, o.Password), remedy)
}

// connectToWrite is connect, but refuses a follower before any work is done. It names
// the leader and does not go there, as a password is only ever sent where the user has said.
func (c *client) connectToWrite(ctx context.Context) (*redis.Client, error) {
	server, err := c.connect(ctx)
	if err != nil {
		return nil, err
	}
	role, _ := server.Do(ctx, "ROLE").Slice() // whatever makes it fail, the first write reports better
	if len(role) < 4 || role[0] != "slave" {
		return server, nil
	}
	defer server.Close()
	if role[3] == "connect" {
		return nil, fmt.Errorf("the node at %s takes no writes, and knows of no leader; see laurel cluster status", server.Options().Addr)
	}
	leader := net.JoinHostPort(fmt.Sprint(role[1]), fmt.Sprint(role[2]))
	return nil, fmt.Errorf("the node at %s takes no writes; name the leader in --server, which is at %s", server.Options().Addr, leader)
}

// isRefusal tells the server's own errors from those of the connection.
func isRefusal(err error) bool {
	_, ok := errors.AsType[redis.Error](err)
	return ok
}

// isPassing tells the refusals of a node that will serve again by itself.
func isPassing(err error) bool { return redis.IsLoadingError(err) || redis.IsMasterDownError(err) }

func isNoBoard(err error) bool   { return redis.HasErrorPrefix(err, "NOBOARD") }
func isWrongType(err error) bool { return redis.HasErrorPrefix(err, "WRONGTYPE") }

func definitionOf(ctx context.Context, server *redis.Client, name string) (*board.Definition, error) {
	text, err := server.Do(ctx, "LB.INFO", name).Text()
	if err != nil {
		return nil, err
	}
	var info struct {
		Definition json.RawMessage `json:"definition"`
	}
	if err := json.Unmarshal([]byte(text), &info); err != nil {
		return nil, fmt.Errorf("the server's description of the board is not JSON: %w", err)
	}
	return board.Parse(info.Definition)
}

func fieldNames(def *board.Definition) (names []string) {
	for _, field := range def.Fields {
		names = append(names, field.Name)
	}
	return names
}
