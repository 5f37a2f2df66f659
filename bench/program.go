//go:build linux

package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

// A program is a server's binary and the way to run it.
type program struct {
	title   string
	release string // of a peer: the one to install
	args    func(dir, port string, fsync fsyncPolicy) []string
	probe   *row // shows that it is up, if PING does not

	path, version string // set by locate
}

func (p program) String() string { return strings.ToLower(p.title) }
func (p program) isPeer() bool   { return p.release != "" }

// programs has Laurel first, as does every list of servers or of their results.
var programs = []program{
	{title: "Laurel", args: laurelArgs},
	{title: "Redis", release: "8.8", args: peerArgs},
	{title: "Valkey", release: "9.1", args: peerArgs},
}

type fsyncPolicy string

const (
	everysec fsyncPolicy = "everysec"
	always   fsyncPolicy = "always"
)

func laurelArgs(dir, port string, fsync fsyncPolicy) []string {
	return []string{"serve", "--data", dir, "--listen", "127.0.0.1:" + port, "--http", "127.0.0.1:0", "--fsync", string(fsync)}
}

func peerArgs(dir, port string, fsync fsyncPolicy) []string {
	return []string{
		"--dir", dir, "--bind", "127.0.0.1", "--port", port,
		"--appendonly", "yes", "--appendfsync", string(fsync),
		// The peers never snapshot or rewrite their logs. That favours them, as
		// Laurel's snapshots are counted.
		"--save", "", "--auto-aof-rewrite-percentage", "0",
	}
}

// locate sets p's path and version. Unless a flag gives the path, it finds a peer
// and builds Laurel.
func (b *bench) locate(ctx context.Context, p *program) (err error) {
	p.path = map[string]string{"laurel": b.Laurel, "redis": b.Redis, "valkey": b.Valkey}[p.String()]
	if p.isPeer() {
		if p.path == "" {
			if p.path, err = findPeer(ctx, *p); err != nil {
				return err
			}
		}
		banner, err := output(ctx, p.path, "--version")
		p.version = regexp.MustCompile(`\d+\.\d+\.\d+`).FindString(banner)
		return err
	}
	if p.path == "" {
		progress("building Laurel")
		p.path = filepath.Join(b.scratch, "laurel")
		overlay, err := b.profilerOverlay(ctx)
		if err != nil {
			return err
		}
		if _, err := output(ctx, "go", "build", "-overlay="+overlay, "-o", p.path, module+"/cmd/laurel"); err != nil {
			return err
		}
	}
	banner, err := output(ctx, p.path, "version")
	p.version = strings.TrimPrefix(banner, "laurel ")
	return err
}

const module = "github.com/laurel/laurel"

func moduleRoot(ctx context.Context) (string, error) {
	return output(ctx, "go", "list", "-m", "-f", "{{.Dir}}", module)
}

func findPeer(ctx context.Context, p program) (string, error) {
	root, err := moduleRoot(ctx)
	if err != nil {
		return "", err
	}
	binary := p.String() + "-server"
	for _, place := range []string{filepath.Join(root, ".tools", p.String(), "bin", binary), binary} {
		if path, err := exec.LookPath(place); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("no %[1]s in .tools or on PATH; give its path with --%[2]s, or in %[3]s run:\n"+
		"micromamba create -p .tools/%[2]s -c conda-forge %[1]s=%[4]s", binary, p, root, p.release)
}

func output(ctx context.Context, name string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w", cmd, err)
	}
	return strings.TrimSpace(string(out)), nil
}
