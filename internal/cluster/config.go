package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// The defaults of Config.
const (
	DefaultListen       = "127.0.0.1:7379"
	DefaultMaxStaleness = 10 * time.Second
	defaultCheckEvery   = time.Hour
)

const minOpenSecretBytes = 16

// Config says how a server takes part in a cluster.
type Config struct {
	Name    string // of the node
	Secret  string
	Listen  string // for the other nodes
	Address string // at which they reach it; by default its entry in Peers, or Listen

	Peers map[string]string // the founders' addresses, by name
	Join  string            // or the address of any member

	Replica      bool   // never vote or lead
	Advertise    string // the host, or host and port, that clients should use
	MaxStaleness time.Duration
	CheckEvery   time.Duration

	Version string
	Logger  *slog.Logger
}

var plainName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$`)

func (c *Config) complete() error {
	c.Listen = cmp.Or(c.Listen, c.Peers[c.Name], DefaultListen)
	if listed := c.Peers[c.Name]; c.Address == "" && listed != "" && hostAndPort(listed)[1] != hostAndPort(c.Listen)[1] {
		c.Logger.Warn("the other nodes will look for this one at its address in --peers, which has another port than --cluster-listen; "+
			"if it has moved, change both", "listed", listed, "listening", c.Listen)
	}
	c.Address = cmp.Or(c.Address, c.Peers[c.Name], c.Listen)
	c.MaxStaleness, c.CheckEvery = cmp.Or(c.MaxStaleness, DefaultMaxStaleness), cmp.Or(c.CheckEvery, defaultCheckEvery)
	local, err := net.ResolveTCPAddr("tcp", c.Listen)
	switch {
	case err != nil:
		return fmt.Errorf("cannot listen for the cluster on %q: %w", c.Listen, err)
	case c.Secret == "":
		return errors.New("a cluster needs a secret: give every node the same --cluster-secret or LAUREL_CLUSTER_SECRET")
	case len(c.Secret) < minOpenSecretBytes && !local.IP.IsLoopback():
		return errors.New("the cluster's secret gives full control, and other machines can try to guess it; use at least 16 random characters")
	case len(c.Peers) > 0 && c.Join != "":
		return errors.New("give --peers to form a cluster, or --join to enter one, but not both")
	case len(c.Peers) > 0 && c.Peers[c.Name] != c.Address:
		return fmt.Errorf("--peers must list this node too, as %s=%s", c.Name, c.Address)
	case c.MaxStaleness < time.Second:
		return errors.New("--max-staleness must be at least 1s")
	case c.Advertise != "" && !reachable(c.Advertise) && !reachable(net.JoinHostPort(c.Advertise, "1")):
		return fmt.Errorf("--advertise is %q, but needs a host, or a host and port, that clients can reach", c.Advertise)
	case c.Join == c.Address:
		return errors.New("--join names this node itself; give the cluster address of another, or form a cluster with --peers")
	}
	if c.Join != "" {
		err = checkAddress("--join", c.Join)
	}
	names := map[string]string{}
	for name, address := range with(c.Peers, c.Name, c.Address) {
		if !plainName.MatchString(name) {
			return fmt.Errorf("%q cannot name a node; use up to 64 letters, digits, dots, hyphens and underscores", name)
		} else if names[address] != "" {
			return fmt.Errorf("nodes %s and %s both have the address %s", min(name, names[address]), max(name, names[address]), address)
		}
		names[address], err = name, cmp.Or(err, checkAddress("node "+name, address))
	}
	return err
}

func checkAddress(whose, address string) error {
	if !reachable(address) {
		return fmt.Errorf("%s has the address %q, but needs a host and port that the other nodes can reach; see --cluster-advertise", whose, address)
	}
	return nil
}

func reachable(address string) bool {
	host, port, err := net.SplitHostPort(address)
	number, badPort := strconv.ParseUint(port, 10, 16)
	_, notIP := netip.ParseAddr(host)
	return err == nil && badPort == nil && number > 0 && !unspecified(host) && (notIP == nil || !strings.ContainsAny(host, ":/@ "))
}

func unspecified(host string) bool { return host == "" || net.ParseIP(host).IsUnspecified() }

// advertised returns the addresses for clients, given where the two ports listen.
func (c *Config) advertised(resp, http string) (string, string) {
	at := func(address string) string {
		host, port, _ := net.SplitHostPort(address)
		if named, _, err := net.SplitHostPort(c.Advertise); err == nil {
			host = named
		} else if c.Advertise != "" {
			host = c.Advertise
		} else if unspecified(host) {
			host, _, _ = net.SplitHostPort(c.Address)
		}
		return net.JoinHostPort(host, port)
	}
	if _, _, err := net.SplitHostPort(c.Advertise); err == nil {
		return c.Advertise, at(http)
	}
	return at(resp), at(http)
}
