package script

import "testing"

// gopher-lua by itself gets each of these wrong. The right values are those of Redis 7.2.

func TestCompilerCorrections(t *testing.T) {
	checkValues(t, []example{
		{"local a, b = 1, 2 a, b = b, a return a, b", "2 1"},
		{"local t, i = {}, 1 i, t[i] = 2, 'x' return t[1]", "x"},
		{"local a, t = 5, {x = false} a = t.x and 7 return a", "false"},
		{"local f = 3 local f = function() return f end return f()", "3"},
		{"local n = 0 for i = '1', ARGV[1] do n = n + i end return n", "6"},
		{"local n = 0 for k in next, (function() return {5, 6} end)() do n = n + k end return n", "3"},
		{"local n = 0 for _, v in pairs{1, 2} do if false then n = 9 end n = n + v end return n", "3"},
		{"local f while true do do local y = 7 f = function() return y end break end end local a, b = 1, 2 return f()", "7"},
		{"local function f() return 9 end return #{1, 2, x = f()}", "2"},
		{"return #loadstring('return {' .. ('1,'):rep(50) .. 'unpack{2, 3}}')()", "52"},
		{"return #loadstring('return {' .. ('1,'):rep(26000) .. '}')()", "26000"},
		{"local n = 0 while (not nil or n) and n < 3 do n = n + 1 end return n", "3"},
		{"return 0010, 1e999", "10 inf"},
	})
}

func TestInterpreterCorrections(t *testing.T) {
	checkValues(t, []example{
		{"return '010' + 0, '1e1' * 2, -'010'", "10 20 -10"},
		{"return 0.1 + 0.2 .. '', 1e15 .. '', 2^53", "0.3 1e+15 9.007199254741e+15"},
		{"return 1e18 % 7, ('%.17g'):format(1.1 ^ 10)", "0 2.5937424601000023"},
		{"local t = {} t[5e7] = 1 return #t, t[5e7], next(t)", "0 1 50000000 1"},
		{"local t = {} t[3], t[1] = 3, 1 local n = #t t[2] = 2 return n, #t", "1 3"},
		{"local t, n = {1, 2, x = 3, [9] = 4, [8] = 5}, 0 for k, v in pairs(t) do t[k] = nil n = n + v end return n, next(t)", "15 nil"},
		{"return #setmetatable({1}, {__len = function() return 9 end})", "1"},
		{"local n = 0 local function add() n = n + 1 end pcall(error, 'x') add() return n", "1"},
		{"local f pcall(function() local x = 4 f = function() return x end error() end) pcall(type, 1) return f()", "4"},
		{"local f = coroutine.wrap(function() local a, b = coroutine.yield() return a, b end) return select('#', f()), f(1)", "0 1 nil"},
	})
}

func TestLibraryCorrections(t *testing.T) {
	checkValues(t, []example{
		{"return tonumber('1e3'), tonumber('4.6E18'), tonumber('inf'), tonumber('010'), tonumber('1_0')", "1000 4.6e+18 inf 10 nil"},
		{"return math.huge, math.log10(1000) == 3", "inf true"},
		{"return string.format('%d %i %u %x %g %c %5s %q', '12', 2.9, 3, -1, 1234567, 65, 'é', '\\0')", `12 2 3 ffffffffffffffff 1.23457e+06 A    é "\000"`},
		{"return ('one two'):gsub('%f[%w]%w', string.upper)", "One Two 2"},
		{"return ('\\200a'):upper():byte(1, 2)", "200 65"},
		{"local t = {} for i = 1, 7000 do t[i] = i end return select('#', unpack(t))", "7000"},
		{"return table.concat({1e15, 0.5}, ',')", "1e+15,0.5"},
		{"local t = {'a', 'b', 'c', 'd', 'e'} table.sort(t, function() return false end) return unpack(t)", "a d c b e"},
		{"return math.random(1000000), math.random(1000000)", "396465 840486"},
		{"math.randomseed(0) return math.random(1000000)", "170829"},
	})
}

func TestEncodings(t *testing.T) {
	checkValues(t, []example{
		{`return cjson.encode(cjson.decode('{"a": [1e2, null, "\\u00e9/"], "b": {}}'))`, `{"a":[100,null,"é\/"],"b":{}}`},
		{"return pcall(cjson.decode, '[1,]')", "false Expected value but found T_ARR_END at character 4"},
		{"return cmsgpack.pack({300, 'a'}, 0.5):byte(1, 8)", "146 205 1 44 161 97 202 63"},
		{"return cmsgpack.unpack_one(cmsgpack.pack('a', 'b'))", "2 a"},
		{"return struct.unpack('>hBc0d', struct.pack('>hBc0d', -2, 2, 'ab', 0.1))", "-2 ab 0.1 14"},
		{"return bit.tohex(bit.bxor(-1, bit.lshift(1, 4))), bit.tobit(2^31)", "ffffffef -2147483648"},
	})
}
