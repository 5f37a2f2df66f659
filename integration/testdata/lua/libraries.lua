-- Base
local t = {} for i, s in ipairs{'1e3', '4.6E18', 'inf', '-inf', 'nan', 'infinity', '010', '0x1F', '0x.8p1', ' 7 ', '', ' ', '1 2', '1e', '1_0', '0b1', '.5', '5.', '+3', '1e999', '1e-999', '--1', '1\0x'} do t[i] = tostring(tonumber(s)) end return t
return {tonumber('ff', 16), tonumber('0xff', 16), tonumber('z', 36), tonumber(' 101 ', 2), tostring(tonumber('2', 2)), tostring(tonumber('-1', 16)), tonumber(11, 8)}
return {tostring(tonumber(nil)), tostring(tonumber({})), tostring(tonumber(false))}
return {tostring(nil), tostring(true), tostring(12), tostring(-1.5), tostring(1e15), tostring(123456789012345), tostring({}):sub(1, 9), tostring(type):sub(1, 12)}
return {select(-1, 1, 2, 3), select(2, 'a', 'b', 'c')}
return {select(9, 1)}
return {unpack({1, 2, 3}, 2)}
return {unpack({[0] = 5, 6}, 0, 1)}
local t = {} for i = 1, 7000 do t[i] = i end return {select('#', unpack(t)), math.max(unpack(t))}
local t = {} for i = 1, 8000 do t[i] = i end return unpack(t)
local t = {} for i, v in ipairs{1, 2, nil, 4} do t[i] = v end return t
return {tostring(rawequal('a', 'a')), tostring(rawequal({}, {})), rawget({5}, 1), rawset({}, 1, 2)}
return {collectgarbage(), type(collectgarbage('count')), type(gcinfo())}
collectgarbage('other')
-- Strings
local s = 'leaderboard' return {s:sub(1, 6), s:sub(-5), s:sub(0), s:sub(7, 99), s:sub(5, 2), s:sub(-99, 2), s:sub(2.9, '4')}
return {('abc'):byte(), ('abc'):byte(-1), ('abc'):byte(1, 9)}
return {('abc'):byte(0)}
return {string.char(), string.char(104, 0, 255)}
return string.char(256)
return {('ab'):rep(3), ('ab'):rep(0), ('ab'):rep(-1), (''):rep(1e6), string.rep(12, 2)}
return {('aB\200é'):upper(), ('Ab\200É'):lower(), ('abc\200'):reverse(), string.len(100), #'a\0b'}
return string.format('%d|%5d|%-5d|%05d|%+d|% d|%.3d|%i|%d|%d', 1, 2, 3, -4, 5, 6, 7, 8, 3.99, '12')
return string.format('%x|%X|%#x|%#x|%o|%#o|%u|%08x|%#08x|%x|%+x', 255, 255, 255, 0, 8, 8, 3, 255, 255, -1, 1)
return string.format('%f|%.2f|%10.3f|%-8.1f|%08.2f|%.0f|%.0f|%+.1f|%#.0f', 1, 2.675, 3.14159, 2, -1.5, 0.5, 1.5, 1, 3)
return string.format('%e|%.2E|%g|%g|%g|%g|%G|%.3g|%.17g|%#g|%.0g|%g', 12345.678, 0.00012, 1e5, 1e6, 0.0001, 1e-5, 1e-10, 1234.5, 0.1, 1, 15, 1234567)
return string.format('%f|%5g|%E|%+f|%05f', 1/0, -1/0, 1/0, 1/0, 1/0)
return string.format('%s|%10s|%-4s|%.2s|%s|%4s|%05s|%c%c|%%', 'a', 'b', 'c', 'defg', 1.5, 'é', 'x', 72, 200)
return string.format('%q', 'a"b\\c\n\r\0\1\200')
return string.format('%d|%d|%.0f|%s', 2^53, 9e18, 9e19, 2^53)
return {string.format('%s', 'a\0b'), #string.format('%s', ('a\0'):rep(60))}
return string.format('%d')
return string.format('%d', 'x')
return string.format('%s', {})
return string.format('%s', nil)
return string.format('%y', 1)
return string.format('%100d', 1)
return string.format('%------d', 1)
return string.format('%', 1)
-- Patterns
return {{('a.b'):find('.', 1, true)}, {('a.b'):find('%.')}, {('abc'):find('')}, {('abc'):find('', 10)}, {('abc'):find('c', -1)}, {('abc'):find('x')}, {('a\0b'):find('\0')}}
return {('key:42:x'):find('(%a+):(%d+)()')}
return {('  trim me  '):match('^%s*(.-)%s*$'), ('2027-01-02'):match('(%d+)-(%d+)-(%d+)')}
return {('THE (quick) fox'):find('%f[%a]%a+%f[%A]', 2)}
return {('one two,three'):gsub('%f[%w]%w', string.upper)}
return {('f(a(b)c)d'):match('%b()'), ('"a" "b"'):match('%b""'), tostring(('(('):match('%b()'))}
return {('say "hi" or \'ho\''):match('(["\'])(.-)%1')}
return {('a]-^b'):match('[]]'), ('a-z'):match('[a%-]+'), ('x-'):match('[a-]'), ('^a'):match('[%^]'), ('ab1'):match('[^%a]'), ('a$b'):match('a$b'), ('a^'):match('a^')}
local all, t = '', {} for i = 0, 255 do all = all .. string.char(i) end for c in ('acdlpsuwxzACDLPSUWXZgG.'):gmatch('.') do t[#t + 1] = select(2, all:gsub('%' .. c, '')) end return t
return {('aaa'):match('a-'), ('aaa'):match('a-$'), ('aaab'):match('a*ab'), ('b'):match('a?b'), ('ab'):match('a?ab'), tostring(('b'):match('a+')), ('*a'):match('*a')}
local t = {} for k, v in ('a=1, b=2'):gmatch('(%w+)=(%w+)') do t[#t + 1] = k .. v end return t
local t = {} for w in ('a,b,,c'):gmatch('[^,]*') do t[#t + 1] = w end return t
local t = {} for w in ('^a^a'):gmatch('^a') do t[#t + 1] = w end return t
return {{('hello'):gsub('l', 'L', 1)}, {('abc'):gsub('', '-')}, {('abc'):gsub('%w*', 'x')}, {('aaa'):gsub('^a', 'b')}, {('abc'):gsub('b*', '-')}, {('abc'):gsub('.', 'x', 0)}, {('abc'):gsub('$', '!')}}
return {{('ab cd'):gsub('(%w)(%w)', '%2%1%0%%')}, {('ab'):gsub('%w', '<%1>')}, {('ab'):gsub('()', '%1')}, {('a'):gsub('a', '%x')}, {('a'):gsub('a', 1.5)}}
return {{('$a $b $c'):gsub('%$(%w)', {a = 1, b = false})}, {('1 2'):gsub('%d', function(d) if d == '1' then return d * 2 end end)}}
return ('a'):gsub('a', '%2')
return ('a'):gsub('a', {a = {}})
return ('a'):gsub('a', true)
return ('a'):match('[a')
return ('a'):match('%')
return ('a'):match('(a')
return ('a'):match('a)')
return ('a'):match('%1')
return ('a'):match('%f')
return ('a'):match('%b(')
return ('a'):match(('()'):rep(33))
return #('x'):rep(300000):match('.-$')
-- Tables
return {table.concat({1, 2.5, 'x', 1e15}, ', '), table.concat({}), table.concat({1, 2, 3}, '', 2), table.concat({1, 2, 3}, '-', 3, 2), table.concat({[7] = 'a', [8] = 'b'}, 0, 7, 8)}
return table.concat({1, {}, 3})
return table.concat({1}, '', 1, 2)
local t = {} table.insert(t, 'a') table.insert(t, 1, 'b') table.insert(t, 3, 'c') table.insert(t, 9, 'd') table.insert(t, nil) return {t, t[9]}
table.insert({}, 1, 2, 3)
table.insert(nil, 1)
local t = {1, 2, 3, 4} return {table.remove(t), table.remove(t, 1), select('#', table.remove(t, 9)), select('#', table.remove({})), t}
return {table.getn{1, 2}, table.maxn{1, [9] = 1, [20.5] = 1}, table.maxn{}}
table.setn({}, 1)
local n = 0 table.foreach({a = 1, b = 2}, function(_, v) n = n + v end) return {n, table.foreachi({5, 6, 7}, function(i, v) if v == 6 then return i end end)}
local t = {5, 2, 8, 1, 9, 3} table.sort(t) return t
local t = {'b', 'B', 'a', '10', '9'} table.sort(t, function(a, b) return a > b end) return t
local t = {} for i = 1, 200 do t[i] = {i, i * 7919 % 5} end table.sort(t, function(a, b) return a[2] < b[2] end) for i, v in ipairs(t) do t[i] = v[1] end return t
table.sort({1, 'a', 2})
table.sort({1, 1, 1, 1, 1}, function() return true end)
table.sort({1, 1, 1, 1, 1}, function(a, b) return a <= b end)
table.sort({}, 1)
-- Mathematics
return {tostring(math.huge), tostring(-math.huge), tostring(math.huge == 1/0), tostring(math.pi), math.floor(-0.5), math.ceil(2.1), math.abs(-3), math.floor('3.7')}
return {math.max(1, '5', 3), math.min(4, 2), math.fmod(-7, 3), math.mod(7, 3), math.pow(2, 10), math.sqrt(81), math.ldexp(3, 4)}
return math.max()
local t = {} for i = 0, 22 do t[i + 1] = math.floor(math.log10(10 ^ i)) end return t
local t = {} for i, f in ipairs{'exp', 'log', 'log10', 'sin', 'cos', 'tan', 'asin', 'acos', 'atan', 'sinh', 'cosh', 'tanh', 'deg', 'rad'} do t[i] = tostring(math[f](0.7)) end return t
return {table.concat({math.modf(-3.25)}, ' '), table.concat({math.modf(1/0)}, ' '), table.concat({math.frexp(48)}, ' '), tostring(math.atan2(1, -1)), tostring(math.log(0))}
return {math.random(1000000), math.random(5, 9), tostring(math.random())}
math.randomseed(42) return {math.random(1000000), math.random(-5, 5), tostring(math.random())}
math.randomseed(-7.5) return math.random(1000000)
return math.random(0)
return math.random(3, 2)
return math.random(1, 2, 3)
-- bit
return {bit.tobit(2^32 + 5), bit.tobit(2^31), bit.tobit(-1), bit.tobit(2.5), bit.tobit('3.5'), bit.bnot(0), bit.bswap(0x01020304)}
return {bit.band(0xff, 0x3c, 0x0f), bit.bor(1, 2, 4), bit.bxor(5, 3), bit.lshift(1, 31), bit.lshift(1, 33), bit.rshift(-1, 28), bit.arshift(-256, 4), bit.rol(0x80000001, 1), bit.ror(1, 1)}
return {bit.tohex(255), bit.tohex(-1, -4), bit.tohex(0x1234, 2), bit.tohex(1, 20), bit.tohex(1, 0), bit.tohex(65535, -2147483648)}
return bit.band()
return bit.bor(1, 'x')
-- Scores made with powers and logarithms show all their digits
return string.format('%.17g %.17g %.17g %.17g %.17g', 19.5 ^ 1.8, (-3.5) ^ 7, math.exp(-2.5), math.log(7), math.log10(1000))
