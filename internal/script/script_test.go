package script

import (
	"bytes"
	"log/slog"
	"strings"
	"testing"

	"github.com/laurel/laurel/internal/resp"
)

// hostFunc is a Host for which a test gives the replies.
type hostFunc func(args [][]byte) string

func (f hostFunc) Call(args [][]byte, _ bool) []byte { return []byte(f(args)) }

// parrot replies with its first argument, as raw RESP.
var parrot = hostFunc(func(args [][]byte) string { return string(args[0]) })

func newTestRunner() *Runner { return NewRunner(slog.New(slog.DiscardHandler)) }

func mustCompile(t testing.TB, source string) *Script {
	t.Helper()
	s, err := Compile([]byte(source))
	if err != nil {
		t.Fatalf("%s: %v", source, err)
	}
	return s
}

// eval returns a script's reply in RESP3, with spaces for line ends and SHA for its digest.
func eval(t *testing.T, r *Runner, host Host, source string) string {
	t.Helper()
	const earlier = "+an earlier reply\r\n"
	s, out := mustCompile(t, source), resp.Writer{Buf: []byte(earlier), RESP3: true}
	r.Run(s, [][]byte{[]byte("key")}, [][]byte{[]byte("3")}, host, &out)
	reply, ok := strings.CutPrefix(string(out.Buf), earlier)
	if !ok {
		t.Fatalf("%s: overwrote an earlier reply", source)
	}
	return strings.TrimSpace(strings.NewReplacer("\r\n", " ", s.SHA, "SHA").Replace(reply))
}

type example struct{ source, want string }

func checkReplies(t *testing.T, examples []example) {
	t.Helper()
	r := newTestRunner()
	for _, e := range examples {
		if got := eval(t, r, parrot, e.source); got != e.want {
			t.Errorf("%s\n got %s\nwant %s", e.source, got, e.want)
		}
	}
}

// checkValues is checkReplies for what a script returns, as tostring shows it.
func checkValues(t *testing.T, examples []example) {
	t.Helper()
	for i, e := range examples {
		examples[i] = example{`local function show(...)
			local t = {} for i = 1, select('#', ...) do t[i] = tostring((select(i, ...))) end
			return {ok = table.concat(t, ' ')}
		end return show((function() ` + e.source + ` end)())`, "+" + e.want}
	}
	checkReplies(t, examples)
}

func TestCompile(t *testing.T) {
	body := []byte("#!lua flags=no-writes,allow-stale flags=allow-oom\nreturn 1")
	s, err := Compile(body)
	if err != nil || s.Flags != (Flags{Declared: true, NoWrites: true, AllowOOM: true}) {
		t.Fatalf("got %+v, %v", s, err)
	}
	if clear(body); !bytes.HasPrefix(s.Body, []byte("#!lua")) {
		t.Error("the script shares its caller's memory")
	}
	if s := mustCompile(t, ""); s.SHA != "da39a3ee5e6b4b0d3255bfef95601890afd80709" || s.Flags != (Flags{}) {
		t.Errorf("got %+v", s)
	}
}

func TestCompileErrors(t *testing.T) {
	const prefix = "ERR Error compiling script (new function): user_script:"
	for _, e := range []example{
		{"#!lua", "ERR Invalid script shebang"},
		{"#!js\n", "ERR Unexpected engine in script shebang: #!js"},
		{"#!lua a=b\n", "ERR Unknown lua shebang option: a=b"},
		{"#!lua flags=fast\n", "ERR Unexpected flag in script shebang: fast"},
		{"\nreturn 1 +", prefix + "2: unexpected symbol near '<eof>'"},
		{"goto done", prefix + "1: '=' expected near 'done'"},
		{"return " + strings.Repeat("{", maxSyntaxDepth) + strings.Repeat("}", maxSyntaxDepth), prefix + "1: chunk has too many syntax levels"},
		{strings.Repeat(" ", maxSourceBytes+1), prefix + "1: chunk is longer than 4194304 bytes"},
	} {
		if _, err := Compile([]byte(e.source)); err == nil || err.Error() != e.want {
			t.Errorf("%.40s\n got %v\nwant %s", e.source, err, e.want)
		}
	}
	mustCompile(t, strings.Repeat(" ", maxSourceBytes))
}

func TestReplies(t *testing.T) {
	checkReplies(t, []example{
		{"return {KEYS[1], ARGV[1] + 0.9, true, false, nil, 1}", "*4 $3 key :3 :1 _"},
		{"redis.setresp(3) return {true, false}", "*2 #t #f"},
		{"return {{ok = 'a\\nb'}, {err = 'E x'}, {double = 1.5}, {big_number = '12'}}", "*4 +a b -E x ,1.5 (12"},
		{"return {{map = {a = 1}}, {set = {a = 1}}}", "*2 %1 $1 a :1 ~1 $1 a"},
		{"return {verbatim_string = {format = 'md', string = 'x'}}", "=5 md :x"},
		{"local t = {} t[1] = t return t", strings.Repeat("*1 ", maxReplyDepth) + "-ERR reached lua stack limit"},
		{`return redis.call('*5\r\n+a\r\n,inf\r\n(1\r\n=5\r\ntxt:x\r\n%1\r\n:1\r\n~1\r\n$0\r\n\r\n')`, "*5 +a ,inf (1 =5 txt:x %1 :1 ~1 $0"},
		{`return redis.pcall('-WRONGTYPE no\r\n')`, "-WRONGTYPE no"},
		{"\n" + `redis.call('-WRONGTYPE no\r\n')`, "-WRONGTYPE no script: SHA, on @user_script:2."},
		{"error({})", "-ERR unknown error script: SHA, on @user_script:1."},
		{"local t = {}\nreturn t.a.b", "-ERR user_script:2: attempt to index field 'a' (a nil value) script: SHA, on @user_script:2."},
	})
}

func TestNumbersAsArguments(t *testing.T) {
	var got string
	eval(t, newTestRunner(), hostFunc(func(args [][]byte) string {
		got = string(bytes.Join(args, []byte(" ")))
		return "+OK\r\n"
	}), "redis.call('x', 10^12, 1/3, 9e19, -1/0)")
	if want := "x 1000000000000 0.3333333333333333 9e+19 -inf"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

type readerGate struct{ Host }

func (readerGate) MayLog() bool { return false }

func (readerGate) Permits(args [][]byte) (known, permitted bool) {
	return string(args[0]) != "nothing", string(args[0]) == "get"
}

func TestGate(t *testing.T) {
	got := eval(t, newTestRunner(), readerGate{}, "local may = redis.acl_check_cmd return {may('get'), may('set'), select(2, pcall(may, 'nothing'))}")
	if want := "*3 :1 _ $51 ERR Invalid command passed to redis.acl_check_cmd()"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestLog(t *testing.T) {
	var log bytes.Buffer
	eval(t, NewRunner(slog.New(slog.NewTextHandler(&log, nil))), nil, "redis.log(redis.LOG_WARNING, 'top', 10) redis.log(redis.LOG_DEBUG, 'quiet')")
	if got := log.String(); !strings.Contains(got, `level=WARN msg="top 10"`) || strings.Contains(got, "quiet") {
		t.Errorf("logged %s", got)
	}
}

func TestScriptsAreIsolated(t *testing.T) {
	r := newTestRunner()
	for _, source := range []string{
		"x = 1", "_G.x = 1", "rawset(_G, 'x', 1)", "setmetatable(_G, nil)", "loadstring('x = 1')()",
		"redis.call = nil", "rawset(string, 'len', 1)", "table.insert(math, 1)", "function table.x() end",
		"getmetatable('').__index = {}", "getmetatable('').__index.len = nil", "getmetatable(_G).__index = nil",
		"setmetatable({}, {__newindex = bit}).x = 1", "for _, t in pairs(_G) do if t == cjson then t.x = 1 end end",
	} {
		if got := eval(t, r, nil, source); !strings.Contains(got, readOnly) {
			t.Errorf("%s: got %s", source, got)
		}
	}
	eval(t, r, nil, "cjson.encode_number_precision(1) redis.setresp(3) KEYS.x, KEYS[2] = 1, 2 setmetatable(ARGV, {})")
	if got, want := eval(t, r, nil, "return {cjson.encode(1.25), true, KEYS.x or KEYS[2] or getmetatable(ARGV)}"), "*2 $4 1.25 :1"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

type scoreHost struct{ score, added []byte }

func (h *scoreHost) Call(args [][]byte, _ bool) []byte {
	if len(args) == 3 {
		return h.score
	}
	return h.added
}

func BenchmarkPersonalBest(b *testing.B) {
	s := mustCompile(b, `local old = redis.call('ZSCORE', KEYS[1], ARGV[1])
		if not old or tonumber(ARGV[2]) > tonumber(old) then redis.call('ZADD', KEYS[1], ARGV[2], ARGV[1]) return 1 end
		return 0`)
	r, host := newTestRunner(), &scoreHost{[]byte("$4\r\n1200\r\n"), []byte(":0\r\n")}
	keys, args := [][]byte{[]byte("board")}, [][]byte{[]byte("player:123456"), []byte("1500")}
	var out resp.Writer
	b.ReportAllocs()
	for b.Loop() {
		out.Buf = out.Buf[:0]
		r.Run(s, keys, args, host, &out)
	}
}

func BenchmarkTableLoop(b *testing.B) {
	s := mustCompile(b, "local t, sum = {}, 0 for i = 1, 10000 do t[#t + 1] = i end for i = 1, #t do sum = sum + t[i] % 7 end return sum")
	r := newTestRunner()
	for b.Loop() {
		r.Run(s, nil, nil, nil, &resp.Writer{})
	}
}
