package main

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/laurel/laurel/internal/glob"
	"github.com/laurel/laurel/internal/migrate"
	"github.com/laurel/laurel/internal/mirror"
)

type migrator struct {
	Source         string `arg:"" help:"The Redis or Valkey, or any node of its cluster: redis://user:password@host:port, or rediss:// for TLS. End it in /N to take only that database."`
	Match          word   `placeholder:"PATTERN" help:"Only the keys that fit this pattern, as in SCAN."`
	Merge          string `default:"" enum:",max,min,replace" placeholder:"RULE" help:"For a key that Laurel has: max or min adds what it lacks and keeps the higher or lower score; replace makes it the source's. Without this, it is left alone."`
	VerifyOnly     bool   `help:"Compare, and write nothing."`
	SourcePassword word   `placeholder:"SECRET" help:"The source's password, if its URL has none. Prefer the variable."`
	SourceTLSCa    string `name:"source-tls-ca" placeholder:"FILE" help:"For the source, trust the PEM certificates in this file."`
	client
}

const (
	// More findings of one kind would push the others off a screen.
	findingsOnTerminal = 20
	progressInterval   = 100 * time.Millisecond
)

func (c *migrator) Run() error {
	ctx := context.Background()
	o, err := c.plan(ctx)
	if err != nil {
		return err
	}
	found, terminal := disagreement{}, isTerminal(os.Stdout)
	o.Found = func(f migrate.Finding) {
		if found[f.Verdict]++; !terminal {
			fmt.Println(findingLine(f))
		} else if found[f.Verdict] <= findingsOnTerminal {
			fmt.Println("\r\x1b[K" + findingLine(f)) // over the progress bar
		} else if found[f.Verdict] == findingsOnTerminal+1 {
			fmt.Printf("\r\x1b[K%s: more follow; send the output to a file to list them all\n", f.Verdict)
		}
	}
	m, err := migrate.Open(ctx, o)
	if redis.IsAuthError(err) {
		return fmt.Errorf("%w; give the right password in its URL or in LAUREL_SOURCE_PASSWORD", err)
	} else if err != nil {
		return err
	}
	if others := m.LeftOut(); others != nil {
		remark("The source also has keys in databases %v. To take them all, end its URL at the port.", others)
	}
	if !c.VerifyOnly {
		p, err := c.follow(ctx, "copying", m.Copy)
		if err != nil {
			return fmt.Errorf("%w\nThe copy stopped after %s. Run it again to go on", err, counted(int(p.Written.Load()), "key"))
		}
		fmt.Printf("Copied %d of %s.\n", p.Written.Load(), counted(int(p.Keys.Load()), "key"))
	}
	p, err := c.follow(ctx, "comparing", m.Compare)
	if err != nil {
		return fmt.Errorf("the comparison is incomplete: %w", err)
	}
	if len(found) == 0 {
		fmt.Printf("Compared %s: all agree.\n", counted(int(p.Keys.Load()), "key"))
		return nil
	}
	fmt.Printf("Compared %s: %s.\n", counted(int(p.Keys.Load()), "key"), found.counts())
	if found[migrate.Different] > 0 && c.Merge == "" && !c.VerifyOnly {
		remark("Keys that Laurel has are changed only with --merge.")
	}
	return found
}

// plan checks the flags, and that Laurel answers.
func (c *migrator) plan(ctx context.Context) (o migrate.Options, err error) {
	o = migrate.Options{Match: string(c.Match), Merge: migrate.Merge(c.Merge), VerifyOnly: c.VerifyOnly, Own: mirror.IsMarks}
	if err := glob.Check([]byte(c.Match)); err != nil {
		return o, fmt.Errorf("--match: %w", err)
	}
	// The source is never sent Laurel's password.
	source := client{Server: c.Source, Password: c.SourcePassword, TLSCa: c.SourceTLSCa}
	if o.Source, err = source.options(); err != nil {
		return o, errors.New(strings.NewReplacer("--server", "the source", "--tls-ca", "--source-tls-ca").Replace(err.Error()))
	}
	// Redis has users, so a name before an empty password is one if the password is given apart.
	if user := parsed(c.Source).User; c.SourcePassword != "" && user != nil {
		if password, _ := user.Password(); password == "" {
			o.Source.Username, o.Source.Password = user.Username(), string(c.SourcePassword)
		}
	}
	if o.Laurel, err = c.options(); err != nil {
		return o, err
	}
	switch from, into := o.Source.DB, o.Laurel.DB; {
	case namesDatabase(c.Source) && namesDatabase(c.Server):
		o.Databases = map[int]int{from: into}
	case namesDatabase(c.Source):
		o.Databases = map[int]int{from: from}
	case into != 0:
		return o, fmt.Errorf("--server names database %d; end the source's URL in the database to copy there, such as /0", into)
	}
	connect := c.connectToWrite
	if c.VerifyOnly {
		connect = c.connect
	}
	laurel, err := connect(ctx)
	if err != nil {
		return o, err
	}
	return o, laurel.Close()
}

// parsed takes an address that client.options has accepted.
func parsed(address string) *url.URL {
	if !strings.Contains(address, "://") {
		address = "redis://" + address
	}
	u, _ := url.Parse(address)
	return u
}

func namesDatabase(address string) bool {
	u := parsed(address)
	return strings.Trim(u.Path, "/") != "" || u.Query().Has("db")
}

// follow runs a phase under a progress bar.
func (c *migrator) follow(ctx context.Context, what string, phase func(context.Context, *migrate.Progress) error) (*migrate.Progress, error) {
	p, done := new(migrate.Progress), make(chan error)
	go func() { done <- phase(ctx, p) }()
	bar := newProgress(what, -1)
	defer bar.Close()
	for tick := time.Tick(progressInterval); ; {
		select {
		case err := <-done:
			return p, err
		case <-tick:
		}
		// A full bar would vanish, and a live source may have more keys than it had.
		keys := p.Keys.Load()
		if total := max(p.Total.Load(), keys+1); c.Match == "" && total != bar.GetMax64() {
			bar.ChangeMax64(total)
		}
		if items := p.Items.Load(); items > 0 {
			bar.Describe(fmt.Sprintf("%s (%d rows of large keys)", what, items))
		}
		_ = bar.Set64(keys)
	}
}

func findingLine(f migrate.Finding) string {
	return printable(fmt.Sprintf("%s: db %d %q: %s", f.Verdict, f.Database, f.Key, f.Reason))
}

// A disagreement counts findings. It has its own exit status, so a script can tell it from a run that failed.
type disagreement map[migrate.Verdict]int

func (disagreement) Error() string { return "the source and Laurel do not agree" }
func (disagreement) ExitCode() int { return 2 }

func (d disagreement) counts() string {
	var parts []string
	for _, verdict := range []migrate.Verdict{migrate.NotCopied, migrate.Different, migrate.OnlyInLaurel} {
		if d[verdict] > 0 {
			parts = append(parts, fmt.Sprint(d[verdict], " ", verdict))
		}
	}
	return strings.Join(parts, ", ")
}
