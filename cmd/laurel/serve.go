package main

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/command"
)

type serve struct {
	Data   string `group:"Server" default:"${data}" help:"The data folder."`
	Listen string `group:"Server" default:"${listen}" help:"The address for Redis clients."`
	HTTP   string `group:"Server" default:"${http}" help:"The address for HTTP."`
	Fsync  string `group:"Server" default:"always" enum:"always,everysec" help:"always: answer a write once it is synced. everysec: once it is written, so a power cut may lose the last second."`
	Clock  string `group:"Server" default:"system" enum:"system,manual" help:"manual: time stands still until LB.CLOCK sets it, for tests."`

	MaxMemory size `group:"Server" placeholder:"SIZE" help:"Refuse writes that grow past this much memory, such as 4gb. The default is 80% of the machine's or the container's."`

	Password      password `group:"Access" placeholder:"SECRET" help:"The admin's password. Other users of a machine can see flags, so prefer the variable."`
	WritePassword password `group:"Access" placeholder:"SECRET" help:"The password for application servers, which may write but not harm a board."`
	ReadPassword  password `group:"Access" placeholder:"SECRET" help:"The password for clients that only read."`
	TLSCert       string   `group:"Access" placeholder:"FILE" help:"A PEM certificate, followed by its chain. Both ports then speak only TLS."`
	TLSKey        string   `group:"Access" placeholder:"FILE" help:"The certificate's PEM key."`

	Mirror     []string `group:"Mirrors" placeholder:"URL" sep:" " help:"Keep a copy of the standings at this mysql://, postgres:// or redis:// URL. It may be repeated."`
	MirrorKeys []string `group:"Mirrors" placeholder:"PATTERN" sep:"none" help:"Mirror the sorted sets whose names match this. It may be repeated."`

	backupFlags

	Node             string        `group:"Cluster" placeholder:"NAME" help:"Run as the node of a cluster with this name."`
	ClusterSecret    password      `group:"Cluster" placeholder:"SECRET" help:"The same on every node. It lets a node in, and encrypts their traffic."`
	ClusterListen    string        `group:"Cluster" placeholder:"ADDR" help:"The address for other nodes. The default is this node's in --peers, or 127.0.0.1:7379."`
	ClusterAdvertise string        `group:"Cluster" placeholder:"ADDR" help:"The address at which other nodes reach that one, if it differs."`
	Peers            peers         `group:"Cluster" placeholder:"NAME=ADDR,..." help:"Form a cluster of these nodes, this one among them."`
	Join             string        `group:"Cluster" placeholder:"ADDR" help:"Enter the cluster of the node at this cluster address."`
	Replica          bool          `group:"Cluster" help:"Serve reads, but never vote or lead."`
	Advertise        string        `group:"Cluster" placeholder:"HOST[:PORT]" help:"The address that Redis clients should use for this node, if not --listen."`
	MaxStaleness     time.Duration `group:"Cluster" placeholder:"10s" help:"A follower that is further behind its leader refuses reads."`
}

type peers map[string]string

func (p *peers) UnmarshalText(text []byte) error {
	*p = peers{}
	for entry := range strings.SplitSeq(string(text), ",") {
		name, address, ok := strings.Cut(strings.TrimSpace(entry), "=")
		if !ok {
			return fmt.Errorf("%q is not a name and an address, such as a=10.0.0.1:7379", entry)
		} else if (*p)[name] != "" {
			return fmt.Errorf("%q is listed twice", name)
		}
		(*p)[name] = address
	}
	return nil
}

type password string

// Decode is stricter than kong's own for a string, whose errors would also quote the password.
func (p *password) Decode(ctx *kong.DecodeContext) error {
	switch token := ctx.Scan.Pop(); {
	case !token.IsValue():
		return errors.New("the password is missing; if it starts with a hyphen, join it to the flag with =")
	case token.String() == "":
		// Most likely a secret failed to load, and the server must not start open because of that.
		return errors.New("the password is empty; give one, or leave out the flag and unset the variable")
	case ctx.Scan.Peek().IsValue():
		return errors.New("another word follows the password; if it has a space, put it in quotes")
	default:
		*p = password(token.String())
		return nil
	}
}

type size int64

func (s *size) UnmarshalText(text []byte) error {
	bytes, err := command.ParseBytes(string(text))
	if *s = size(bytes); err != nil || bytes == 0 {
		return fmt.Errorf("%q is not a size such as 500mb or 4gb", text)
	}
	return nil
}

func (c serve) Run() error {
	ctx, stop := interruptible() // a second signal loses nothing
	defer stop()
	server, err := laurel.Start(ctx, laurel.Config{
		Data: c.Data, Listen: c.Listen, HTTP: c.HTTP, Fsync: c.Fsync, Clock: c.Clock, MaxMemory: int64(c.MaxMemory),
		Password: string(c.Password), WritePassword: string(c.WritePassword), ReadPassword: string(c.ReadPassword), TLSCert: c.TLSCert, TLSKey: c.TLSKey,
		Mirrors: c.Mirror, MirrorKeys: c.MirrorKeys,
		Backup: c.Backup, BackupEvery: time.Duration(c.BackupEvery), BackupKeep: int(c.BackupKeep),
		Cluster: laurel.Cluster{
			Name: c.Node, Secret: string(c.ClusterSecret), Listen: c.ClusterListen, Address: c.ClusterAdvertise, Peers: c.Peers, Join: c.Join,
			Replica: c.Replica, Advertise: c.Advertise, MaxStaleness: c.MaxStaleness,
		},
	})
	if err != nil {
		return err
	}
	fmt.Printf("RESP %s\nHTTP %s\n", server.Addr(), server.URL())
	<-server.Stopping()
	return server.Close()
}
