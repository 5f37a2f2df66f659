//go:build integration && unix

package integration

import (
	"strings"
	"testing"
)

func TestMirrorThatRepeatsItsPassword(t *testing.T) {
	mute := startSource(t, "valkey", "--rename-command", "AUTH", "", "--rename-command", "HELLO", "")
	url := mirrorURL("redis", "", mute.addr, "")
	t.Setenv("LAUREL_MIRROR", url)
	laurel := startLaurel(t, serveFlags{})
	waitUntil(t, "the server complains", func() bool { return strings.Contains(laurel.stderr(), "unknown command") })
	logs := []string{laurel.stderr()}
	for source, want := range map[string]string{
		url:                                  "unknown command",
		"jdbc:mysql://u:s3cr3t@localhost/db": "there is no backup",
		"u:s3cr3t@tcp(localhost)/db":         "there is no backup",
		"mysql://u:s3cr3t#@localhost/db":     "percent-encode any @ : /",
	} {
		p := restore(t, source, t.TempDir())
		p.wantFailure(want)
		logs = append(logs, p.stderr())
	}
	if said := strings.Join(logs, ""); strings.Contains(said, "s3cr3t") {
		t.Errorf("the password is in:\n%s", said)
	}
}
