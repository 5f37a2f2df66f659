//go:build integration

package integration

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/laurel/laurel/internal/testclient"
)

// serveWith starts Laurel with further flags and variables, and does not wait for it.
func serveWith(t *testing.T, flags []string, variables ...string) *server {
	t.Helper()
	cmd := exec.Command(laurelBinary(t), append([]string{"serve", "--data", t.TempDir(), "--listen", anyLoopbackPort, "--http", anyLoopbackPort}, flags...)...)
	cmd.Env = append(os.Environ(), variables...)
	return &server{process: spawn(t, cmd), name: "Laurel"}
}

func TestPasswordsAreAnsweredAsByRedis(t *testing.T) {
	laurel, reference := serveWith(t, []string{"--password", "secret"}), startRedis(t)
	if !laurel.started() {
		t.Fatal(laurel.stderr())
	}
	dial(t, reference).want("CONFIG SET requirepass secret", "+OK")
	ours, theirs := dial(t, laurel), dial(t, reference)
	for _, line := range []string{
		"PING", "GET a", "GET", "MULTI", "EXEC", "SUBSCRIBE a", "HELLO", "HELLO 3", "HELLO 4", "HELLO 3 SETNAME ada", "HELLO 3 AUTH default",
		"AUTH", "AUTH a b c", "AUTH wrong", `AUTH ""`, "AUTH default wrong", "AUTH nobody secret", `AUTH "" secret`, "HELLO 3 AUTH default wrong SETNAME ada", "RESET", "PING",
		"AUTH secret", "CLIENT GETNAME", "AUTH wrong", "PING", "RESET", "PING", "AUTH default secret", "MULTI", "AUTH secret", "EXEC", "RESET",
		"HELLO 3 AUTH default secret SETNAME ada", "CLIENT GETNAME", "GET a", "RESET", "GET a", "QUIT",
	} {
		got, want := ours.do(split(t, line)...), theirs.do(split(t, line)...)
		if got.Kind == testclient.Map && want.Kind == testclient.Map {
			continue // a greeting, with its own version and id
		}
		if !got.Equal(want) {
			t.Errorf("%s = %s, but on Redis %s", line, got, want)
		}
	}
}

func TestRealClientsOverTLSWithPasswords(t *testing.T) {
	cert, err := testclient.NewCertificate(t.TempDir())
	must(t, err)
	laurel := serveWith(t, []string{"--tls-cert", cert.CertFile, "--read-password", "reads"},
		"LAUREL_TLS_KEY="+cert.KeyFile, "LAUREL_PASSWORD=rules", "LAUREL_WRITE_PASSWORD=writes")
	if !laurel.started() || !strings.HasPrefix(laurel.url, "https://") {
		t.Fatal(laurel.stdout(), laurel.stderr())
	}
	ctx := t.Context()
	for _, protocol := range []int{2, 3} {
		as := func(password string) *redis.Client {
			c := redis.NewClient(&redis.Options{Addr: laurel.addr, Password: password, TLSConfig: cert.Trust, Protocol: protocol})
			t.Cleanup(func() { c.Close() })
			return c
		}
		reader, writer := as("reads"), as("writes")
		must(t, writer.Do(ctx, "LB.CREATE", "b").Err())
		must(t, writer.Do(ctx, "LB.SUBMIT", "b", "ada", 1).Err())
		if n, err := redis.NewScript("return redis.call('LB.COUNT', KEYS[1])").Run(ctx, reader, []string{"b"}).Int(); n != 1 {
			t.Errorf("a reader's script gives %d, %v", n, err)
		}
		news := reader.Subscribe(ctx, "news")
		_, err := news.Receive(ctx)
		must(t, err)
		must(t, writer.Publish(ctx, "news", "hello").Err())
		if message, err := news.ReceiveMessage(ctx); err != nil || message.Payload != "hello" {
			t.Errorf("the subscriber got %v, %v", message, err)
		}
		must(t, news.Close())
		for i, right := range []bool{
			redis.IsPermissionError(reader.Set(ctx, "a", 1, 0).Err()), redis.IsPermissionError(writer.Del(ctx, "b").Err()),
			redis.IsAuthError(as("").Ping(ctx).Err()), redis.IsAuthError(as("wrong").Ping(ctx).Err()),
		} {
			if !right {
				t.Errorf("RESP%d: go-redis does not recognise refusal %d", protocol, i)
			}
		}
	}
	for _, c := range []struct{ args, want string }{
		{"LB.COUNT b", "NOAUTH"}, {"-a reads LB.COUNT b", "1\n"}, {"-3 --user default -a writes DEL b", "NOPERM"}, {"-a rules DEL b", "1\n"},
	} {
		if got := run(t, tool(t, laurel, "redis-cli", "--tls --cacert "+cert.CertFile+" "+c.args)); !strings.HasPrefix(got, c.want) {
			t.Errorf("redis-cli %s printed %q, want %q", c.args, got, c.want)
		}
	}
}

func TestMistakenPasswordFlagsAreRefusedAndNotShown(t *testing.T) {
	for _, c := range []struct{ flags, variable, want string }{
		{"", "LAUREL_PASSWORD=", "is empty"},
		{"--write-password=", "", "is empty"},
		{"--password --fsync=always", "", "is missing"},
		{"--password -hush", "", "join it to the flag"},
		{"--password two hush", "", "put it in quotes"},
		{"--password hush", "LAUREL_READ_PASSWORD=hush", "are the same"},
	} {
		s := serveWith(t, strings.Fields(c.flags), strings.Fields(c.variable)...)
		if s.started() || !strings.Contains(s.stderr(), c.want) || strings.Contains(s.stdout()+s.stderr(), "hush") {
			t.Errorf("%s %s printed %q and %q, want %q", c.variable, c.flags, s.stdout(), s.stderr(), c.want)
		}
	}
	help := serveWith(t, []string{"--read-password", "hush", "--help"}, "LAUREL_PASSWORD=hush")
	if help.wantExit(0); !strings.Contains(help.stdout(), "LAUREL_PASSWORD") || strings.Contains(help.stdout(), "hush") {
		t.Errorf("--help printed %s", help.stdout())
	}
}
