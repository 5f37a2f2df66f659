package laurel

import (
	"bytes"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"

	"github.com/laurel/laurel/internal/command"
	"github.com/laurel/laurel/internal/testclient"
	"github.com/laurel/laurel/internal/vfs/memfs"
)

// mayRun lists every command under the least role that may run it. It is written
// out, and not taken from the table, so that each new command's role is decided twice.
var mayRun = map[command.Role]string{
	command.RoleNone: `auth hello quit reset`,
	command.RoleReader: `
		lb.among lb.around lb.count lb.export lb.info lb.list lb.periods lb.public lb.quantiles lb.rank lb.rankof lb.segments lb.top lb.watch
		zcard zcount zdiff zinter zintercard zlexcount zmscore zrandmember zrange zrangebylex zrangebyscore zrank
		zrevrange zrevrangebylex zrevrangebyscore zrevrank zscan zscore zunion
		get getrange lcs mget strlen substr
		hexists hget hgetall hkeys hlen hmget hmgetall hrandfield hscan hstrlen hvals
		scard sdiff sinter sintercard sismember smembers smismember srandmember sscan sunion
		lindex llen lpos lrange
		exists expiretime memory|usage object|encoding pexpiretime pttl sort_ro touch ttl type
		dbsize keys randomkey scan
		discard exec multi unwatch watch
		eval eval_ro evalsha evalsha_ro script|exists script|load
		psubscribe punsubscribe ssubscribe subscribe sunsubscribe unsubscribe
		pubsub|channels pubsub|numpat pubsub|numsub pubsub|shardchannels pubsub|shardnumsub
		echo ping select time wait
		client|caching client|getname client|getredir client|id client|info client|no-touch client|reply
		client|setinfo client|setname client|tracking client|trackinginfo
		command command|count command|docs command|getkeys command|info command|list info lastsave role
		lb.after lb.position sentinel|get-master-addr-by-name sentinel|master sentinel|masters sentinel|replicas sentinel|sentinels sentinel|slaves
		lb.cluster|help lb.mirror|help sentinel|help
		client|help command|help config|help latency|help memory|help object|help pubsub|help script|help slowlog|help`,
	command.RoleWriter: `
		lb.create lb.move lb.remove lb.submit
		bzmpop bzpopmax bzpopmin zadd zdiffstore zincrby zinterstore zmpop zpopmax zpopmin zrangestore zrem
		zremrangebylex zremrangebyrank zremrangebyscore zunionstore
		append decr decrby getdel getex getset incr incrby incrbyfloat mset msetnx psetex set setex setnx setrange
		hdel hincrby hincrbyfloat hmset hset hsetnx
		sadd sdiffstore sinterstore smove spop srem sunionstore
		blmove blmpop blpop brpop brpoplpush linsert lmove lmpop lpop lpush lpushx lrem lset ltrim rpop rpoplpush rpush rpushx
		copy del expire expireat move persist pexpire pexpireat rename renamenx sort unlink
		publish spublish`,
	command.RoleAdmin: `
		lb.alter lb.backup lb.clock lb.close lb.erase lb.hidden lb.hide lb.import lb.load lb.member lb.seal lb.set lb.show
		lb.mirror|boards lb.mirror|lists lb.mirror|mark lb.mirror|rows lb.restore
		flushall flushdb swapdb script|flush script|kill
		client|kill client|list client|no-evict client|unblock
		config|get config|resetstat config|set latency|histogram latency|latest monitor slowlog|get slowlog|len slowlog|reset
		lb.cluster|check lb.cluster|remove lb.cluster|status lb.cluster|transfer
		bgrewriteaof bgsave save shutdown`,
}

const (
	readPassword  = "secret-of-readers"
	writePassword = "secret-of-writers"
	adminPassword = "secret-of-admins"

	relay = "return redis.pcall(unpack(ARGV))"
)

func guarded() Config { return withPasswords(onDisk(memfs.New())) }

func withPasswords(config Config) Config {
	config.ReadPassword, config.WritePassword, config.Password = readPassword, writePassword, adminPassword
	return config
}

func connectAs(t *testing.T, s *Server, role command.Role) client {
	t.Helper()
	c := connect(t, s)
	if role != command.RoleNone {
		c.expect("AUTH "+[]string{readPassword, writePassword, adminPassword}[role-command.RoleReader], "+OK")
	}
	return c
}

// refused reports whether a reply, or one of a transaction's, is a refusal for want of a role.
func refused(r testclient.Reply) bool {
	return r.Kind == testclient.Error && (strings.Contains(r.Text, "NOAUTH ") || strings.HasPrefix(r.Text, "NOPERM ")) ||
		slices.ContainsFunc(r.Items, refused)
}

// ways are all by which a client can have a command run. Each returns the replies.
var ways = map[string]func(c client, args []string) []testclient.Reply{
	"directly": func(c client, args []string) []testclient.Reply { return c.pipeline(args) },
	"in MULTI": func(c client, args []string) []testclient.Reply {
		if args[0] == "quit" || args[0] == "reset" { // these run at once
			return c.pipeline([]string{"MULTI"}, args)[1:]
		}
		return c.pipeline([]string{"MULTI"}, args, []string{"EXEC"})[1:]
	},
	"in a script": func(c client, args []string) []testclient.Reply {
		return c.pipeline(append([]string{"EVAL", relay, "0"}, args...))
	},
}

func runnable(table *command.Table) (commands []*command.Command) {
	for _, parent := range table.All() {
		commands = append(append(commands, parent), parent.Subcommands()...)
	}
	return slices.DeleteFunc(commands, func(c *command.Command) bool { return c.Run == nil })
}

// anyCall returns arguments that get past the check of arity, and neither block nor stop the server.
func anyCall(c *command.Command) []string {
	switch c.Name {
	case "auth":
		return []string{"auth", readPassword}
	case "hello":
		return []string{"hello", "2", "auth", "default", readPassword}
	case "shutdown":
		return []string{"shutdown", "abort"}
	}
	args := strings.Split(c.Name, "|")
	return append(args, slices.Repeat([]string{"x"}, max(c.Arity, -c.Arity)-len(args))...)
}

func TestEachRoleMayRunJustItsCommands(t *testing.T) {
	s, least := start(t, guarded()), map[string]command.Role{}
	for role, names := range mayRun {
		for name := range strings.FieldsSeq(names) {
			least[name] = role
		}
	}
	for _, c := range runnable(s.engine.Store.Table) {
		needs, listed := least[c.Name]
		if delete(least, c.Name); !listed {
			t.Errorf("%s is not in mayRun: decide who may run it, and give its table entry that Role", c.Name)
			continue
		}
		for role := range command.RoleAdmin + 1 {
			checkRole(t, s, c, role, role >= needs)
		}
	}
	for name := range least {
		t.Errorf("%s is in mayRun, but not in the table", name)
	}
}

func checkRole(t *testing.T, s *Server, c *command.Command, role command.Role, allowed bool) {
	args := anyCall(c)
	for way, send := range ways {
		conn := connectAs(t, s, role)
		replies := send(conn, args)
		conn.Close()
		right := slices.ContainsFunc(replies, refused) != allowed
		switch {
		case role == command.RoleNone && way == "in MULTI":
			right = refused(replies[0]) != allowed // MULTI itself was refused
		case role == command.RoleNone && way == "in a script":
			right = refused(replies[0])
		case way == "in a script" && c.Flags&command.NoScript != 0:
			right = strings.Contains(replies[0].Text, "not allowed from script")
		case way == "in MULTI" && !allowed:
			right = refused(replies[0]) && strings.HasPrefix(replies[1].Text, "EXECABORT")
		}
		if !right {
			t.Errorf("%s %s with %s password gives %.200s, but allowed is %v", c.Name, way, role, fmt.Sprint(replies), allowed)
		}
	}
	if role != command.RoleNone {
		conn := connectAs(t, s, role)
		defer conn.Close()
		if got := conn.do(append([]string{"EVAL", "return redis.acl_check_cmd(unpack(ARGV))", "0"}, args...)...); (got.Text == "1") != allowed {
			t.Errorf("redis.acl_check_cmd of %s with %s password gives %v, but allowed is %v", c.Name, role, got, allowed)
		}
	}
}

func TestACommandWithNoRoleIsForAdmins(t *testing.T) {
	table := command.NewStore(slog.Default()).Table
	table.Add("Boards", command.Command{Name: "zz.new", Arity: 1})
	if all := table.All(); all[len(all)-1].Role != command.RoleAdmin {
		t.Fatalf("%+v", all[len(all)-1])
	}
}

// Each of these harms the board b when an admin sends it.
var harms = []string{
	"DEL text b", "UNLINK b", "SET b 1", "SET b 1 KEEPTTL", "SETEX b 100 1", "PSETEX b 100000 1", "MSET text 2 b 1",
	"RENAME b c", "RENAMENX b c", "RENAME text b", "MOVE b 2", "COPY text b REPLACE", "COPY zset b REPLACE", "COPY text far DB 1 REPLACE",
	"EXPIRE b 100", "EXPIRE b -1", "PEXPIRE b 100000", "EXPIREAT b 1", "PEXPIREAT b 1", "PERSIST b",
	"ZUNIONSTORE b 1 zset", "ZUNIONSTORE b 1 none", "ZINTERSTORE b 1 zset", "ZDIFFSTORE b 1 zset", "ZRANGESTORE b zset 0 -1",
	"SUNIONSTORE b set", "SINTERSTORE b set", "SINTERSTORE b none", "SDIFFSTORE b set", "SORT set STORE b", "SORT none STORE b", "SORT set STORE c STORE b",
	"SWAPDB 0 1", "FLUSHDB", "FLUSHALL",
}

func TestAWriterCannotHarmABoard(t *testing.T) {
	s := start(t, guarded())
	admin, writer := connectAs(t, s, command.RoleAdmin), connectAs(t, s, command.RoleWriter)
	state := func() []string {
		defer admin.do("SELECT", "0")
		return admin.dump(2)
	}
	for _, harm := range harms {
		for _, setUp := range []string{
			"FLUSHALL", "SELECT 1", "LB.CREATE far", "SELECT 0", "LB.CREATE b", "LB.SUBMIT b ada 1", "EXPIRE b 100000", "SET text 1", "SADD set 1", "ZADD zset 1 a",
		} {
			admin.do(strings.Fields(setUp)...)
		}
		before := state()
		for way, send := range ways {
			if replies := send(writer, strings.Fields(harm)); !slices.ContainsFunc(replies, refused) || !slices.Equal(state(), before) {
				t.Fatalf("%s %s gives %v, and leaves %q", harm, way, replies, state())
			}
		}
		if reply := admin.do(strings.Fields(harm)...); slices.Equal(state(), before) {
			t.Errorf("%s from an admin gives %v and changes nothing, so it tests nothing", harm, reply)
		}
	}
}

func TestABoardIsSparedFromTheMomentItExists(t *testing.T) {
	s := start(t, guarded())
	writer, blocked := connectAs(t, s, command.RoleWriter), connectAs(t, s, command.RoleWriter)
	replies := writer.pipeline([]string{"MULTI"}, []string{"LB.CREATE", "b"}, []string{"DEL", "b"}, []string{"EXEC"})
	if got := replies[3].String(); !strings.HasPrefix(got, "[+OK -NOPERM") {
		t.Errorf("EXEC gives %s", got)
	}
	if got := writer.do("EVAL", "return {redis.acl_check_cmd('del', 'b'), redis.acl_check_cmd('del', 'c')}", "0").String(); got != "[$-1 :1]" {
		t.Errorf("redis.acl_check_cmd gives %s", got)
	}

	// The admin's session runs the blocked command, and must not lend it its role.
	if err := blocked.Send("BLMOVE", "list", "later", "LEFT", "LEFT", "0"); err != nil {
		t.Fatal(err)
	}
	eventually(t, "it blocks", func() bool { return writer.reports("blocked_clients:1") })
	writer.expect("LB.CREATE later", "+OK")
	connectAs(t, s, command.RoleAdmin).expect("RPUSH list a", ":1")
	if reply, err := blocked.Receive(); err != nil || reply.Kind != testclient.Error {
		t.Errorf("BLMOVE gives %v, %v", reply, err)
	}
	writer.expect("LB.COUNT later", ":0")
}

func TestAWriterCannotChangeAClosedPeriod(t *testing.T) {
	disk := memfs.New()
	config := withPasswords(onDisk(disk))
	config.Clock = ClockManual
	s := start(t, config)
	admin, writer := connectAs(t, s, command.RoleAdmin), connectAs(t, s, command.RoleWriter)
	admin.expect("LB.CLOCK 2030-01-01T12:00:00Z", "+OK")
	writer.expect(`LB.CREATE b {"period":{"every":"day","grace":"1h"}}`, "+OK")
	writer.expect("LB.CREATE plain", "+OK")
	for _, member := range []string{"ada", "bo", "cy", "di"} {
		writer.expect("LB.SUBMIT b "+member+" 1", "[")
	}
	writer.expect("LB.SUBMIT plain backfill 1", "[")
	writer.expect("LB.REMOVE plain backfill", ":1")
	writer.expect("LB.REMOVE b ada", ":1")
	admin.expect("LB.CLOCK 2030-01-02T00:30:00Z", "+OK")
	writer.expect("LB.REMOVE b bo PERIOD previous", ":1")
	admin.expect("LB.CLOCK 2030-01-02T01:00:00Z", "+OK")
	for _, line := range []string{"LB.REMOVE b cy PERIOD previous", "LB.REMOVE b cy PERIOD 2030-01-01", "LB.SUBMIT b ed 1 AT 2030-01-01T12:00:00Z BACKFILL"} {
		for way, send := range ways {
			if replies := send(writer, strings.Fields(line)); !slices.ContainsFunc(replies, refused) {
				t.Errorf("%s %s gives %v", line, way, replies)
			}
		}
	}
	admin.expect("LB.COUNT b PERIOD previous", ":2")
	admin.expect("LB.REMOVE b cy PERIOD previous", ":1")
	admin.expect("LB.SUBMIT b ed 2 AT 2030-01-01T12:00:00Z BACKFILL", "[")
	admin.expect("DEL plain", ":1")
	admin.expect("COPY none b REPLACE", ":0")

	// Replay has no password, and must still do what only the admin could.
	want := admin.do("LB.TOP", "b", "PERIOD", "previous").String()
	config.journal.FS = disk.Kill()
	again := connectAs(t, start(t, config), command.RoleReader)
	again.expect("LB.TOP b PERIOD previous", want)
	again.expect("EXISTS plain", ":0")
}

func TestAReadersScriptsFillNeitherLogsNorMemory(t *testing.T) {
	var log bytes.Buffer
	config := guarded()
	config.Logger = slog.New(slog.NewTextHandler(&log, nil))
	s := start(t, config)
	reader, writer := connectAs(t, s, command.RoleReader), connectAs(t, s, command.RoleWriter)
	kept := writer.do("SCRIPT", "LOAD", "return 'kept'").Text
	logged := s.journal.Stats().LogBytes

	first := reader.do("SCRIPT", "LOAD", "return 'first'").Text
	reader.expect("EVALSHA "+first+" 0", `"first"`)
	writer.expect("SCRIPT EXISTS "+first, "[:0]")
	for i := range 20 {
		if got := reader.do("EVAL", fmt.Sprint("return ", i, " --", strings.Repeat("x", 100_000)), "0"); got.Text != fmt.Sprint(i) {
			t.Fatalf("script %d gives %v", i, got)
		}
	}
	reader.expect("EVALSHA "+first+" 0", "-NOSCRIPT")
	reader.expect("EVALSHA "+kept+" 0", `"kept"`)
	if now := s.journal.Stats().LogBytes; now != logged {
		t.Errorf("the log grew from %d to %d bytes", logged, now)
	}

	reader.expect("EVAL redis.log(3,'from-reader') 0", "$-1")
	writer.expect("EVAL redis.log(3,'from-writer') 0", "$-1")
	s.Close()
	if text := log.String(); strings.Contains(text, "from-reader") || !strings.Contains(text, "from-writer") {
		t.Errorf("the server's log has %q", text)
	}
}

func TestInvalidationsAreRedirectedOnlyWithinARole(t *testing.T) {
	s := start(t, guarded())
	reader := connectAs(t, s, command.RoleReader)
	reader.expect("CLIENT TRACKING ON REDIRECT "+connectAs(t, s, command.RoleAdmin).do("CLIENT", "ID").Text, "-NOPERM")
	reader.expect("CLIENT TRACKING ON REDIRECT "+connectAs(t, s, command.RoleReader).do("CLIENT", "ID").Text, "+OK")
}
