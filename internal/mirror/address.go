package mirror

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
)

// An Address says where a mirror is. It shows no password.
type Address struct {
	name     string
	password string
	connect  connector
}

type connector func(context.Context) (target, error)

var schemes = map[string]func(*url.URL) (connector, error){
	"mysql": mysqlAt, "postgres": postgresAt, "postgresql": postgresAt, "redis": redisAt, "rediss": redisAt,
}

// IsURL reports whether a text starts like a mirror's URL.
func IsURL(text string) bool {
	scheme, _, found := strings.Cut(text, "://")
	return found && schemes[scheme] != nil
}

// Parse checks a mirror's URL. Its errors quote none of one that it cannot take apart, as any of that may be a password.
func Parse(text string) (Address, error) {
	if !IsURL(text) {
		return Address{}, errors.New("a mirror's URL starts with mysql://, postgres://, redis:// or rediss://")
	}
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || u.Fragment != "" || strings.Contains(u.EscapedPath()+u.RawQuery, "@") {
		return Address{}, errors.New("a mirror's URL must look like postgres://user:password@host:port/database; " +
			"percent-encode any @ : / ? # % or space in the password")
	}
	a := Address{name: (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}).String()}
	a.password, _ = u.User.Password()
	if a.connect, err = schemes[u.Scheme](u); err != nil {
		return Address{}, fmt.Errorf("the mirror %s: %w", a, err)
	}
	return a, nil
}

// String returns the URL without its user, password and options.
func (a Address) String() string { return a.name }
