package laurel

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"reflect"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"github.com/laurel/laurel/internal/journal"
	"github.com/laurel/laurel/internal/server"
	"github.com/laurel/laurel/internal/vfs"
)

// The defaults of Config.
const (
	DefaultData   = "./laurel-data"
	DefaultListen = "127.0.0.1:6379"
	DefaultHTTP   = "127.0.0.1:8379"
)

// The values of Config.Fsync.
const (
	FsyncAlways   = "always"   // a write is answered once it is synced to the disk
	FsyncEverySec = "everysec" // once it is written; a power cut may lose the last second
)

// The values of Config.Clock.
const (
	ClockSystem = "system"
	ClockManual = "manual" // time stands still until LB.CLOCK sets it, so that a season's end can be tested
)

// Config says how to run a server. Empty fields take their defaults.
type Config struct {
	Data   string // the data folder
	Listen string // the RESP address; port 0 takes a free one
	HTTP   string // the HTTP address
	Fsync  string
	Clock  string
	Logger *slog.Logger

	// Each password gives a role: admin, writer and reader. With none, everyone is an admin, and only
	// loopback addresses are allowed. With any, a client must give one, and a role that has none is nobody's.
	Password, WritePassword, ReadPassword string

	// TLSCert and TLSKey name PEM files. With them, both ports speak only TLS.
	TLSCert, TLSKey string

	// Past MaxMemory bytes, writes that grow are refused. The default is 80% of the machine's or the container's.
	MaxMemory int64

	// Backup is a folder or s3://bucket/prefix that gets a backup every BackupEvery, and keeps the newest BackupKeep.
	Backup      string
	BackupEvery time.Duration
	BackupKeep  int

	// Mirrors are mysql://, postgres:// or redis:// URLs. They get the boards that ask for it, and the sorted sets that match one of MirrorKeys.
	Mirrors, MirrorKeys []string

	// Cluster makes the server a node of one, if it has a Name.
	Cluster Cluster

	tls     *tls.Config // nil without TLS
	mirrors mirrors

	// Tests make these small, or able to fail.
	journal     journal.Options
	limits      server.Limits
	minLogBytes int64
	eraseDelay  time.Duration
	skew        time.Duration
}

func (c *Config) complete() (err error) {
	c.Data, c.Fsync = cmp.Or(c.Data, DefaultData), cmp.Or(c.Fsync, FsyncAlways)
	c.Logger = cmp.Or(c.Logger, slog.Default())
	c.limits, c.minLogBytes = cmp.Or(c.limits, server.DefaultLimits), cmp.Or(c.minLogBytes, defaultMinLogBytes)
	c.eraseDelay = cmp.Or(c.eraseDelay, defaultEraseDelay)
	if c.MaxMemory == 0 {
		total, err := memlimit.ApplyFallback(memlimit.FromCgroup, memlimit.FromSystem)()
		if err != nil {
			return fmt.Errorf("cannot tell how much memory there is; set a maximum: %w", err)
		}
		c.MaxMemory = int64(total / 5 * 4)
	}
	if c.Fsync != FsyncAlways && c.Fsync != FsyncEverySec {
		return fmt.Errorf("fsync is %q, but must be %q or %q", c.Fsync, FsyncAlways, FsyncEverySec)
	}
	if c.Cluster.Name != "" && c.Fsync != FsyncAlways {
		return errors.New("a cluster answers a write once a majority has synced it, so it cannot run with --fsync everysec")
	} else if c.Cluster.Name == "" && !reflect.ValueOf(c.Cluster).IsZero() {
		return errors.New("the cluster's flags need --node, which names this server")
	}
	if c.Clock = cmp.Or(c.Clock, ClockSystem); c.Clock != ClockSystem && c.Clock != ClockManual {
		return fmt.Errorf("clock is %q, but must be %q or %q", c.Clock, ClockSystem, ClockManual)
	}
	if c.Listen, err = c.resolve(cmp.Or(c.Listen, DefaultListen)); err != nil {
		return err
	}
	if c.HTTP, err = c.resolve(cmp.Or(c.HTTP, DefaultHTTP)); err != nil {
		return err
	}
	if err := cmp.Or(c.completeBackups(), c.completeMirrors()); err != nil {
		return err
	}
	return c.loadTLS()
}

// resolve resolves an address. With no password, it refuses one that other machines could reach.
func (c *Config) resolve(address string) (string, error) {
	addr, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return "", fmt.Errorf("cannot listen on %q: %w", address, err)
	}
	if !addr.IP.IsLoopback() && cmp.Or(c.Password, c.WritePassword, c.ReadPassword) == "" {
		return "", fmt.Errorf("cannot listen on %q with no password: set one with --password or LAUREL_PASSWORD, "+
			"or use a loopback address such as 127.0.0.1", address)
	}
	return addr.String(), nil
}

func (c *Config) loadTLS() error {
	if c.TLSCert == "" && c.TLSKey == "" {
		return nil
	} else if c.TLSCert == "" || c.TLSKey == "" {
		return errors.New("TLS needs both a certificate and its key: give --tls-cert and --tls-key")
	}
	pair, err := tls.LoadX509KeyPair(c.TLSCert, c.TLSKey)
	if err != nil {
		return fmt.Errorf("cannot load the TLS certificate and key, which must be PEM files: %w", err)
	}
	c.tls = &tls.Config{Certificates: []tls.Certificate{pair}, MinVersion: tls.VersionTLS12}
	return nil
}

func (c *Config) journalOptions() journal.Options {
	o := c.journal
	o.Dir, o.Relaxed, o.Logger = c.Data, c.Fsync == FsyncEverySec, c.Logger
	if o.FS == nil {
		o.FS = vfs.OS
		o.Fatal = func(err error) {
			// After a failed sync nobody knows what the disk holds. Recovery finds out.
			c.Logger.Error("stopping, because the log cannot be written", "error", err)
			os.Exit(1)
		}
	}
	return o
}
