package script

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
)

const testMemory = 24 << 20

func checkWorks(t *testing.T, r *Runner) {
	t.Helper()
	if got := eval(t, r, nil, "return select(2, pcall(coroutine.wrap(function() return #KEYS end)))"); got != ":1" {
		t.Fatalf("the next script got %s", got)
	}
}

func TestMemoryLimit(t *testing.T) {
	const big = "local s = ('x'):rep(2^20) "
	const doubled = "local t = {} for i = 1, 14 do t = {t, t, t, t, ('x'):rep(1000)} end "
	r := newTestRunner()
	r.limit = testMemory
	host := hostFunc(func([][]byte) string { return fmt.Sprintf("$%d\r\n%s\r\n", 1<<20, make([]byte, 1<<20)) })
	for _, source := range []string{
		"return ('x'):rep(2^31 - 1)",
		"local s = 'x' while true do s = s .. s end",
		"local t = {} while true do t[#t + 1] = true end",
		"local t = {} for i = 1, 1e9 do t[i * 2] = i end",
		"local t while true do t = {next = t} end",
		"local f while true do local g = f f = function() return g end end",
		"local t = {} while true do t[#t + 1] = redis.call('get') end",
		"while true do coroutine.wrap(function() coroutine.yield() end)() end",
		"while true do pcall(string.rep, 'x', 2^30) end",
		big + "return s:gsub('.', s)",
		big + "local t = {} for i = 1, 1000 do t[i] = s end return table.concat(t)",
		big + "local t = {} for i = 1, 1000 do t[i] = s end return redis.call(unpack(t))",
		big + "local t = {} for i = 1, 1000 do t[i] = s end return ('%s'):rep(1000):format(unpack(t))",
		big + "local t = {} for i = 1, 1000 do t[i] = s end return struct.pack(('s'):rep(1000), unpack(t))",
		"return cjson.decode('[' .. ('{\"a\":1},'):rep(2^18) .. '1]')",
		"return cmsgpack.unpack('\\221\\255\\255\\255\\255' .. ('\\145\\1'):rep(2^20))",
		doubled + "return cjson.encode(t)",
		doubled + "return cmsgpack.pack(t)",
		doubled + "return t",
	} {
		if got := eval(t, r, host, source); !strings.HasPrefix(got, "-ERR Script stopped for needing too much memory") {
			t.Errorf("%s: got %.100s", source, got)
		}
		checkWorks(t, r)
	}
}

func TestGarbageIsNotHeldAgainstAScript(t *testing.T) {
	r := newTestRunner()
	r.limit = testMemory
	if got := eval(t, r, nil, "local kept = ('x'):rep(2^23) for i = 1, 200 do local s = ('x'):rep(2^20) end return #kept"); got != ":8388608" {
		t.Errorf("got %s", got)
	}
}

func TestDepthLimits(t *testing.T) {
	r := newTestRunner()
	for _, e := range []example{
		{"local function f() return 1 + f() end f()", "stack overflow"},
		{"return unpack({}, 1, 8000)", "too many results"},
		{"local function f(...) f(1, ...) end f()", "stack overflow"},
		{"return setmetatable({}, {__index = function(t, k) return t[k + 1] + 1 end})[1]", "stack overflow"},
		{"local function f() ('x'):gsub('.', f) end f()", "stack overflow"},
		{"local function f() error(select(2, pcall(f)), 0) end f()", "C stack overflow"},
		{"local function f() error(select(2, coroutine.resume(coroutine.create(f))), 0) end f()", "C stack overflow"},
		{"return ('a'):rep(1e4):match(('a?'):rep(1e4))", "pattern too complex"},
		{"cjson.decode_max_depth(2^30) return cjson.decode(('['):rep(1e6))", "too many nested"},
		{"local t = {} t[1] = t cjson.encode_max_depth(2^30) return cjson.encode(t)", "excessive nesting"},
		{"return cmsgpack.unpack(('\\145'):rep(1e6))", "stack overflow"},
		{"assert(loadstring('return ' .. ('not '):rep(1e5) .. '1'))", "too many syntax levels"},
	} {
		if got := eval(t, r, nil, e.source); got[0] != '-' || !strings.Contains(got, e.want) {
			t.Errorf("%s: got %.100s", e.source, got)
		}
		checkWorks(t, r)
	}
}

func TestStop(t *testing.T) {
	r := newTestRunner()
	for _, source := range []string{
		"while true do end",
		"repeat until false",
		"local function f() return f() end f()",
		"for _ in math.random, 9, 9 do end",
		"while true do pcall(function() while true do end end) end",
		"return xpcall(function() while true do end end, function() return 1 end)",
		"return coroutine.resume(coroutine.create(function() while true do end end))",
		"return pcall(string.match, ('a'):rep(99), ('a*'):rep(99) .. 'b')",
		"table.insert({}, -2^31, 1) while true do end",
	} {
		// The stop comes from another goroutine, some time after the script has begun.
		host := hostFunc(func([][]byte) string {
			go r.Stop("ERR killed")
			return "+OK\r\n"
		})
		if got := eval(t, r, host, "redis.call('begun') "+source); got != "-ERR killed script: SHA, on @user_script:1." {
			t.Errorf("%s: got %s", source, got)
		}
		checkWorks(t, r)
	}
	r.Stop("ERR too late")
	checkWorks(t, r)
}

func TestPanicEndsTheScript(t *testing.T) {
	r := newTestRunner()
	got := eval(t, r, hostFunc(func([][]byte) string { panic("a bug") }), "pcall(redis.call, 'get') return 1")
	if !strings.HasPrefix(got, "-ERR Script stopped by an internal error") {
		t.Errorf("got %s", got)
	}
	checkWorks(t, r)
}

func TestCoroutinesEndWithTheirScript(t *testing.T) {
	const many = 100
	before := runtime.NumGoroutine()
	eval(t, newTestRunner(), nil, fmt.Sprintf(`for i = 1, %d do
		coroutine.create(function() end)
		coroutine.wrap(function() coroutine.yield() end)()
	end error('x')`, many))
	if left := runtime.NumGoroutine() - before; left >= many {
		t.Errorf("%d goroutines are left", left)
	}
}
