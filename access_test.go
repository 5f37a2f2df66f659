package laurel

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/laurel/laurel/internal/command"
	"github.com/laurel/laurel/internal/server"
	"github.com/laurel/laurel/internal/testclient"
	"github.com/laurel/laurel/internal/vfs/memfs"
)

func TestUnsafeConfigurationsAreRefused(t *testing.T) {
	for want, change := range map[string]func(*Config){
		`"0.0.0.0:0" with no password`:              func(c *Config) { c.Listen = "0.0.0.0:0" },
		`":0" with no password`:                     func(c *Config) { c.HTTP = ":0" },
		"the read and admin passwords are the same": func(c *Config) { c.Password, c.ReadPassword = adminPassword, adminPassword },
		"the read and write passwords are the same": func(c *Config) { c.WritePassword, c.ReadPassword = adminPassword, adminPassword },
		"a space at one end":                        func(c *Config) { c.Password = adminPassword + "\n" },
		"longer than 1,024 bytes":                   func(c *Config) { c.Password = strings.Repeat("x", 1025) },
		"both a certificate and its key":            func(c *Config) { c.TLSCert = "cert.pem" },
		"missing.pem":                               func(c *Config) { c.TLSCert, c.TLSKey = "missing.pem", "missing.pem" },
	} {
		config := onDisk(memfs.New())
		change(&config)
		if _, err := Start(t.Context(), config); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), adminPassword) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAnyPasswordAllowsOtherAddresses(t *testing.T) {
	for _, config := range []Config{{Password: "a"}, {WritePassword: "w"}, {ReadPassword: "r"}} {
		config.Listen, config.HTTP = "0.0.0.0:0", ":0"
		if err := config.complete(); err != nil {
			t.Error(err)
		}
	}
}

func TestARoleWithNoPasswordIsNobodys(t *testing.T) {
	config := onDisk(memfs.New())
	config.ReadPassword = strings.Repeat("x", 1024)
	c := connect(t, start(t, config))
	c.expect("GET a", "-NOAUTH")
	if reply := c.do("AUTH", ""); !strings.HasPrefix(reply.Text, "WRONGPASS") {
		t.Fatalf("an empty password gives %v", reply)
	}
	c.expect("AUTH "+config.ReadPassword, "+OK")
	c.expect("SET a 1", "-NOPERM")
}

func TestARoleLastsUntilTheNextRightPasswordOrRESET(t *testing.T) {
	c := connectAs(t, start(t, guarded()), command.RoleWriter)
	var commands [][]string
	var want []string
	for _, step := range [][2]string{
		{"SET a 1", "+OK"}, {"AUTH wrong", "-WRONGPASS"}, {"SET a 2", "+OK"}, {"HELLO 2 AUTH default " + readPassword, "["}, {"SET a 3", "-NOPERM"},
		{"AUTH admin " + adminPassword, "-WRONGPASS"}, {"RESET", "+RESET"}, {"GET a", "-NOAUTH"}, {"AUTH default " + adminPassword, "+OK"},
		{"MULTI", "+OK"}, {"AUTH " + readPassword, "+QUEUED"}, {"SET a 4", "+QUEUED"}, {"EXEC", "[+OK -NOPERM"},
		{"MULTI", "+OK"}, {"AUTH wrong", "+QUEUED"}, {"AUTH " + adminPassword, "+QUEUED"}, {"EXEC", "[-WRONGPASS"}, // one guess to a transaction
		{"DEL a", "-NOPERM"}, {"GET a", `"2"`},
	} {
		commands, want = append(commands, strings.Fields(step[0])), append(want, step[1])
	}
	for i, reply := range c.pipeline(commands...) {
		if !strings.HasPrefix(reply.String(), want[i]) {
			t.Errorf("step %d, %s, gives %v, want %s", i, commands[i], reply, want[i])
		}
	}
}

func TestRequestsAreShortBeforeAUTH(t *testing.T) {
	s := start(t, guarded())
	echo := func(size int) []byte {
		overhead := len(testclient.Encode([]string{"ECHO", strings.Repeat("x", 10_000)})) - 10_000
		return testclient.Encode([]string{"ECHO", strings.Repeat("x", size-overhead)})
	}
	const tooLong = "ERR Protocol error: unauthenticated request"
	for wire, want := range map[string]string{
		string(echo(16 << 10)):            "NOAUTH",
		string(echo(16<<10 + 1)):          tooLong,
		"*2\r\n$4\r\nAUTH\r\n$100000\r\n": tooLong,
		"*100000\r\n":                     tooLong,
		strings.Repeat("x", 16<<10+1):     tooLong,
	} {
		c := connect(t, s)
		sent := c.SendRaw([]byte(wire))
		if reply, err := c.Receive(); errors.Join(sent, err) != nil || !strings.HasPrefix(reply.Text, want) {
			t.Errorf("%d bytes, %.30q, give %v, %v", len(wire), wire, reply, errors.Join(sent, err))
		}
	}
	long := strings.Repeat("x", 1<<20)
	if replies := connect(t, s).pipeline([]string{"AUTH", readPassword}, []string{"ECHO", long}); replies[1].Text != long {
		t.Errorf("a long request right behind AUTH gives %.80s", replies[1])
	}
}

// wantHangUp reads until the server has closed the connection.
func (c client) wantHangUp() {
	c.t.Helper()
	var err error
	for err == nil {
		_, err = c.Receive()
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		c.t.Fatal("the server did not hang up")
	}
}

func TestAClientThatGivesNoPasswordIsDropped(t *testing.T) {
	config := guarded()
	config.limits = server.DefaultLimits
	config.limits.Handshake = time.Second
	s := start(t, config)
	known, silent, chatty := connectAs(t, s, command.RoleReader), connect(t, s), connect(t, s)
	eventually(t, "it is dropped, though it keeps sending", func() bool {
		_, err := chatty.Do("PING")
		return err != nil
	})
	silent.wantHangUp()
	known.expect("PING", "+PONG")
}

func TestRepliesDoNotPileUpBeforeAUTH(t *testing.T) {
	config := guarded()
	config.limits = server.DefaultLimits
	config.limits.Handshake = time.Hour
	deaf := connect(t, start(t, config))
	pings := bytes.Repeat([]byte("PING\r\n"), 10_000)
	for range 500 { // 170 MB of replies, which a client with a role may leave unread
		if err := deaf.SendRaw(pings); errors.Is(err, os.ErrDeadlineExceeded) {
			break
		} else if err != nil {
			return
		}
	}
	t.Fatal("the server did not hang up")
}

func TestPasswordsAreShownNowhere(t *testing.T) {
	var log bytes.Buffer
	config := guarded()
	config.Logger = slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	s := start(t, config)
	admin, monitor := connectAs(t, s, command.RoleAdmin), connectAs(t, s, command.RoleAdmin)
	admin.expect("CONFIG SET slowlog-log-slower-than 0", "+OK")
	monitor.expect("MONITOR", "+OK")
	var shown []testclient.Reply
	for _, line := range []string{
		"AUTH P", "AUTH default P", "AUTH P default", "AUTH a b P", "AUTH P-mistyped", "AUHT P", "AUHT default P", "HELLO 3 AUTH default P", "HELLO 3 AUTH P",
		"HELLO 3 P", "HELLO P", "HELLO 3 AUTH default a P", "HELLO 3 SETNAME auth AUTH default P-mistyped", "CONFIG SET requirepass P", "ACL SETUSER default P", "PING a P",
	} {
		for _, role := range []command.Role{command.RoleNone, command.RoleAdmin} {
			args := strings.Fields(strings.ReplaceAll(line, " P", " "+writePassword))
			shown = append(shown, connectAs(t, s, role).do(args...))
		}
	}
	shown = append(shown, connect(t, s).do(writePassword))
	shown = append(shown, admin.pipeline([]string{"SLOWLOG", "GET", "-1"}, []string{"INFO", "everything"}, []string{"CONFIG", "GET", "*"}, []string{"CLIENT", "LIST"})...)
	admin.expect("ECHO the-end", `"the-end"`)
	for line := (testclient.Reply{}); !strings.Contains(line.Text, "the-end"); shown = append(shown, line) {
		var err error
		if line, err = monitor.Receive(); err != nil {
			t.Fatal(err)
		}
	}
	s.Close()
	all := fmt.Sprint(shown, log.String())
	if at := strings.Index(all, "secret-of"); at >= 0 || !strings.Contains(all, `"AUTH" "(redacted)"`) {
		t.Fatalf("found at %d: %.200s", at, all[max(at-100, 0):])
	}
}

func TestTheDataFolderIsItsOwnersAlone(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no such modes")
	}
	existing := t.TempDir()
	if err := os.Chmod(existing, 0o755); err != nil {
		t.Fatal(err)
	}
	for _, data := range []string{existing, filepath.Join(t.TempDir(), "new")} {
		config := onDisk(nil)
		config.Data, config.journal.FS = data, nil
		c := connect(t, start(t, config))
		c.expect("SET a 1", "+OK")
		c.expect("SAVE", "+OK")
		files, _ := filepath.Glob(filepath.Join(data, "*"))
		if len(files) < 2 {
			t.Fatalf("the folder has only %q", files)
		}
		for _, path := range slices.Concat(files, []string{data}) {
			if info, err := os.Stat(path); err == nil && info.Mode()&0o077 != 0 {
				t.Errorf("%s has the mode %v", path, info.Mode())
			}
		}
	}
}
