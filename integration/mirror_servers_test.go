//go:build integration && unix

package integration

import (
	"database/sql"
	"flag"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	_ "github.com/go-sql-driver/mysql"
	_ "github.com/jackc/pgx/v5/stdlib"
	"github.com/redis/go-redis/v9"
)

var mysqld = flag.String("mysqld", "", "MySQL's own server program, to be tested in place of MariaDB's")

// Every mirror has this password, which needs escaping in a URL.
const mirrorPassword = "s3cr3t/@:#, x"

// A mirrorServer is a real database, and the test's own connection to it: either db or kv.
type mirrorServer struct {
	name, url string
	processes []*process
	db        *sql.DB
	kv        redis.UniversalClient
}

func mirrorURL(scheme, user, addr, path string) string {
	return (&url.URL{Scheme: scheme, User: url.UserPassword(user, mirrorPassword), Host: addr, Path: path}).String()
}

func startMirrorServers(t *testing.T) []*mirrorServer {
	all := []*mirrorServer{launchMariaDB(t), launchPostgres(t),
		keyValueMirror(t, "Redis", startSource(t, "redis-7.2")),
		keyValueMirror(t, "Valkey", startSource(t, "valkey")),
		keyValueMirror(t, "Cluster", startRedisCluster(t)...)}
	for _, m := range all[:2] {
		t.Cleanup(func() { m.db.Close() })
		waitUntil(t, m.name+" is up", func() bool { return m.db.Ping() == nil || m.processes[0].exited() })
		must(t, m.db.Ping())
	}
	return all
}

func keyValueMirror(t *testing.T, name string, nodes ...*server) *mirrorServer {
	m := &mirrorServer{name: name, url: mirrorURL("redis", "", nodes[0].addr, "")}
	options := &redis.UniversalOptions{Password: mirrorPassword}
	for _, node := range nodes {
		dial(t, node).all([]string{"CONFIG", "SET", "requirepass", mirrorPassword})
		m.processes, options.Addrs = append(m.processes, node.process), append(options.Addrs, node.addr)
	}
	m.kv = redis.NewUniversalClient(options)
	t.Cleanup(func() { m.kv.Close() })
	return m
}

func launchMariaDB(t *testing.T) *mirrorServer {
	data, port, script := t.TempDir(), unusedPort(t), filepath.Join(t.TempDir(), "init.sql")
	must(t, os.WriteFile(script, fmt.Appendf(nil,
		"CREATE DATABASE scores CHARACTER SET latin1;\nCREATE USER laurel IDENTIFIED BY '%s';\nGRANT ALL ON scores.* TO laurel;\n", mirrorPassword), 0o600))
	flags := []string{"--no-defaults", "--datadir=" + data, "--skip-name-resolve"}
	if os.Geteuid() == 0 {
		flags = append(flags, "--user=root")
	}
	program := *mysqld
	if program != "" {
		run(t, exec.Command(program, append(flags, "--initialize-insecure")...))
		flags = append(flags, "--mysqlx=off")
	} else {
		// This is what mariadb-install-db does, which needs programs of other packages.
		tables, err := os.ReadFile("/usr/share/mysql/mysql_system_tables.sql")
		if err != nil {
			t.Fatalf("%v\nInstall MariaDB from the module's root:\n\t.ci/run tools", err)
		}
		program = "/usr/sbin/mariadbd"
		bootstrap := exec.Command(program, append(flags, "--bootstrap")...)
		bootstrap.Stdin = strings.NewReader("CREATE DATABASE mysql;\nUSE mysql;\n" + string(tables))
		run(t, bootstrap)
	}
	p := spawn(t, exec.Command(program, append(flags, "--bind-address=127.0.0.1", "--port="+port, "--socket="+filepath.Join(data, "s"), "--init-file="+script)...))
	db, err := sql.Open("mysql", "laurel:"+mirrorPassword+"@tcp(127.0.0.1:"+port+")/scores?parseTime=true")
	must(t, err)
	return &mirrorServer{name: "MariaDB", url: mirrorURL("mysql", "laurel", "127.0.0.1:"+port, "/scores"), processes: []*process{p}, db: db}
}

func launchPostgres(t *testing.T) *mirrorServer {
	home, err := os.MkdirTemp("", "laurel-postgres-")
	must(t, err)
	t.Cleanup(func() { os.RemoveAll(home) })
	tools, err := filepath.Abs(filepath.Join(moduleRoot, ".tools", "postgres"))
	must(t, err)
	if tools, err = filepath.EvalSymlinks(tools); err != nil {
		t.Fatalf("%v\nInstall PostgreSQL from the module's root:\n\t.ci/run tools", err)
	}
	attributes := &syscall.SysProcAttr{}
	if os.Geteuid() == 0 {
		const nobody = 65534 // PostgreSQL will not run as root
		attributes.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
		must(t, os.Chown(home, nobody, nobody))
	}
	command := func(name string, args ...string) *exec.Cmd {
		cmd := exec.Command(filepath.Join(tools, "bin", name), append([]string{"-D", "data"}, args...)...)
		cmd.Dir, cmd.SysProcAttr = home, attributes
		return cmd
	}
	must(t, os.WriteFile(filepath.Join(home, "password"), []byte(mirrorPassword), 0o644))
	run(t, command("initdb", "--username=laurel", "--pwfile=password", "--auth=scram-sha-256", "--encoding=UTF8", "--no-locale", "--no-sync"))
	port := unusedPort(t)
	p := spawn(t, command("postgres", "-h", "127.0.0.1", "-p", port, "-k", ""))
	t.Cleanup(func() { // unlike a kill, this ends its children too
		_ = p.cmd.Process.Signal(syscall.SIGQUIT)
		<-p.done
	})
	m := &mirrorServer{name: "PostgreSQL", url: mirrorURL("postgres", "laurel", "127.0.0.1:"+port, "/postgres"), processes: []*process{p}}
	m.db, err = sql.Open("pgx", m.url)
	must(t, err)
	return m
}

// freeze stops the server's processes where they are, so that it neither answers nor hangs up.
func (m *mirrorServer) freeze(t *testing.T) (thaw func()) {
	var pids []int
	stop := func(pid int) {
		_ = syscall.Kill(pid, syscall.SIGSTOP) // a child may have just ended
		pids = append(pids, pid)
	}
	for _, p := range m.processes {
		pid := p.cmd.Process.Pid
		stop(pid)
		children, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%d/children", pid, pid))
		for child := range strings.FieldsSeq(string(children)) {
			pid, err := strconv.Atoi(child)
			must(t, err)
			stop(pid)
		}
	}
	thaw = func() {
		for _, pid := range pids {
			_ = syscall.Kill(pid, syscall.SIGCONT)
		}
		pids = nil
	}
	t.Cleanup(thaw)
	return thaw
}

// edit runs whichever of two changes is for this kind of mirror.
func (m *mirrorServer) edit(t *testing.T, statement string, command ...any) {
	t.Helper()
	if m.db != nil {
		_, err := m.db.Exec(statement)
		must(t, err)
	} else {
		must(t, m.kv.Do(t.Context(), command...).Err())
	}
}

func (m *mirrorServer) empty(t *testing.T) {
	m.edit(t, "DROP TABLE IF EXISTS laurel_mirror, laurel_boards, laurel_lists, laurel_standings",
		"EVAL", "return redis.call('FLUSHALL')", 1, "{laurel}")
}
