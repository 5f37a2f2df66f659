//go:build integration && linux

package integration

import (
	"debug/elf"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
)

func TestAReleaseHoldsOneStaticBinaryThatRunsAnywhere(t *testing.T) {
	laurelBinary(t) // so that go test sees the source that this depends on
	dist, elsewhere := t.TempDir(), t.TempDir()
	for _, cmd := range []*exec.Cmd{
		exec.Command(filepath.Join(moduleRoot, "scripts", "release"), dist, "linux/"+runtime.GOARCH),
		exec.Command("sh", "-c", `cd "$0" && sha256sum -c SHA256SUMS && tar -xzf *.tar.gz --strip-components 1`, dist),
	} {
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", cmd, err, out)
		}
	}
	binary := filepath.Join(dist, "laurel")
	file, err := elf.Open(binary)
	must(t, err)
	defer file.Close()
	if slices.ContainsFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }) {
		t.Error("it needs a dynamic loader")
	}

	cmd := exec.Command(binary, "serve", "--listen", anyLoopbackPort, "--http", anyLoopbackPort)
	cmd.Dir, cmd.Env = elsewhere, []string{}
	s := &server{process: spawn(t, cmd), name: "Laurel"}
	if !s.started() {
		t.Fatal(s.stderr())
	}
	dial(t, s).want(`LB.CREATE b {"period":{"every":"day","zone":"Asia/Seoul"}}`, "+OK")
}
