-- Assignment
local a, b = 1, 2 a, b = b, a return {a, b}
local a, b, c = 1, 2, 3 a, b, c = c, a, b return {a, b, c}
local a, b = 0, 1 for i = 1, 20 do a, b = b, a + b end return a
local t, i = {}, 1 t[i], i = 'x', 2 return {t[1], i}
local t, i = {}, 1 i, t[i] = 2, 'x' return {t[1], i}
local t = {1, 2} t[1], t[2] = t[2], t[1] return t
local t = {x = 1, y = 2} t.x, t.y = t.y, t.x return {t.x, t.y}
local t = {} local u = t t.x, t = 1, {} return {u.x, tostring(t.x)}
local a a, a = 1, 2 return a
local a, b, c = 1, 1, 1 a, b, c = (function() return 7, 8 end)() return {a, b, tostring(c)}
local a, n = 0, 0 a = 1, (function() n = n + 1 end)() return {a, n}
local function f(a) local b = 5 a = tostring(a) return {a, b} end return f(1)
local function f(a, b) b = math.max(a, b) return b end return f(3, 9)
local a, t = 5, {x = false} a = t.x and 7 return tostring(a)
local a, b = 1, nil a = (b or 2) and a return a
local a = 1 a = {a, a} return a
local function f(...) local a, b = 0, 0 a = ... return {a, b} end return f(4, 5)
local f = 3 local f = function() return f end return f()
local function f(n) if n == 0 then return 0 end return n + f(n - 1) end return f(5000)
local function f(n) if n == 0 then return 'done' end return f(n - 1) end return f(100000)
local t = {u = {}} function t.u.f(a) return a end function t.u:g(a) return self.f(a) + 1 end return t.u:g(1)
local f function f() return 2 end return f()
-- Loops and closures
local s = 0 for i = '1', '10', '3' do s = s + i end return s
local s = 0 for i = 1, ARGV[1] do s = s + i end return s
local t = {} for i = 1, 0, -0.25 do t[#t + 1] = tostring(i) end return t
for i = 1, 'x' do end
for i = {}, 2 do end
for i = 1, 2, nil do end
local f = {} for i = 1, 3 do f[i] = function() return i end end return {f[1](), f[2](), f[3]()}
local f for i = 1, 3 do if i == 2 then local y = i * 10 f = function() return y end break end end local a, b, c, d, e, g, h = 1, 2, 3, 4, 5, 6, 7 return f()
local f, i = {}, 0 while true do i = i + 1 local y = i if i > 2 then break end f[i] = function() y = y + 1 return y end end return {f[1](), f[1](), f[2]()}
local f, i = {}, 0 repeat local y = i i = i + 1 f[i] = function() return y end until y == 2 return {f[1](), f[2](), f[3]()}
local f repeat local y = 4 f = function() return y end if y then break end until false local a, b, c = 1, 2, 3 return f()
local n = 0 for k, v in pairs{1, 2, 3} do if false then n = 100 end n = n + v end return n
local n = 0 while n < 3 do while false do end n = n + 1 end return n
local n = 0 repeat if nil then n = 9 end n = n + 1 until n > 2 return n
local n = 0 do local a, b, c = 7, 7, 7 end for k in next, {5, 6} do n = n + k end return n
local n = 0 for k in next, (function() return {5, 6} end)() do n = n + k end return n
local n = 0 for a, b, c, d in function(_, i) if i < 3 then return i + 1, 2 end end, nil, 0 do n = n + a * b + (d or 1) end return n
for k in nil do end
for k in {} do end
local n = 0 local function add() n = n + 1 end pcall(error, 'x') add() return n
local n = 0 pcall(function() n = 1 error('x') end) local function get() return n end n = 2 return get()
local f pcall(function() local x = 42 f = function() return x end error('x') end) pcall(function() local a, b = 1, 2 end) return f()
local function f(...) return select('#', ...) end return {f(), f(nil), f(nil, nil), f(f(), f())}
local function f(...) return arg.n .. arg[2] end return f('a', 'b')
local function f() return 1, 2, 3 end return {f(), (f()), f()}
local function f() return 1, 2 end local t = {'a', 'b'} return {t[f()], f() .. f(), 5 % f(), #t}
return select('#', ...)
-- Tables
return {#{1, 2, 3}, #{1, nil, 3}, #{}, #{n = 1}, #{nil}, #{[1] = 1, [2] = 2}, #{[2] = 2}}
local t = {} t[5] = 1 return #t
local t = {} t[50000000] = 1 t[2^40] = 2 return {#t, t[50000000], t[2^40]}
local t = {} for i = 10, 1, -1 do t[i] = i end return {#t, t}
local t = {} for i = 1, 50000 do t[#t + 1] = i end while #t > 1 do t[#t] = nil end return t
local t, n = {1, 2, 3, x = 1, y = 2, [10] = 1, [20] = 2}, 0 for k in pairs(t) do t[k] = nil n = n + 1 end return {n, tostring(next(t))}
local t, n = {[0] = 1, [-1] = 2, [1.5] = 4, [true] = 8, 16}, 0 for _, v in pairs(t) do n = n + v end return {n, t[0], t[-1], t[1.5], t[true]}
local function f() return 9, 8 end local t = {1, 2, x = f()} return {#t, t.x}
local function f() return 9, 8 end local t = {x = 1, 7, f()} return t
local function f() end local t = {x = 1, 7, f()} return t
local t = loadstring('return {' .. string.rep('1,', 50) .. 'unpack{2, 3}}')() return {#t, t[1], t[52]}
local t = loadstring('return {' .. string.rep('1,', 50) .. 'x = 5, y = {}}')() return {#t, t[1], t[2], t.x}
return #loadstring('return {' .. string.rep('1,', 30000) .. '}')()
local t = {} t[nil] = 1
local t = {} t[0/0] = 1
return {[nil] = 1}
local t = {} return {tostring(t[nil]), tostring(t[0/0])}
-- Numbers
return {'010' + 0, '0x10' + 0, '1e2' * 1, ' 5 ' - 1, -'2', '7' % '4', '2' ^ '3', '9' / 3, 0010, 0xff}
return {tostring(1e999), tostring(-1e999), tostring(0xffffffffffffffff), tostring(.5), tostring(3.)}
return {5 % 3, -5 % 3, 5 % -3, tostring(5.5 % 2), tostring(5 % math.huge ~= 5), tostring(1e18 % 7), tostring(1 % 0.1)}
return {tostring(7 / 2), math.floor(-7 / 2), tostring(1 / 0), tostring(-1 / 0), tostring(2 ^ -1), -2 ^ 2}
return {string.format('%.17g %.17g %.17g %.17g', 1.1 ^ 10, 10 ^ -5, 0.9 ^ 100, 7 ^ 30)}
return {1e15 .. '', 1e14 .. '', 99999999999999 .. '', 0.1 + 0.2 .. '', 1 / 3 .. '', 2 ^ 53 .. '', 1e-5 .. '', 1e100 .. ''}
local z = 0 return tostring(-z)
return {tostring(1 == '1'), tostring('a' < 'b'), tostring('a' < 'B'), tostring('10' < '9'), tostring('' <= ''), tostring('a\0b' < 'a\0c'), tostring('\200' > 'z')}
return {tostring(nil and 1), tostring(false or nil), 1 and 2, nil or 3, tostring(not nil), tostring(1 < 2 and 2 < 1)}
return {'\65\066\0067', "a\
	b", [[
	x]], [==[]]]==], '\q'}
-- Metatables
local m = {__add = function(a, b) return 'add' end, __mod = function() return 'mod' end, __pow = function() return 'pow' end, __unm = function() return 'unm' end} local o = setmetatable({}, m) return {o + 1, 1 + o, '1' + o, o % 2, 2 ^ o, -o}
local o = setmetatable({}, {__concat = function(a, b) return type(a) .. type(b) end}) return {o .. 1, 1 .. o, 'a' .. 'b' .. o, o .. 'a' .. 1}
return #setmetatable({1}, {__len = function() return 9 end})
local o = setmetatable({}, {__index = function(_, k) return k .. '!' end}) return {o.a, o[1], o[500]}
local o = setmetatable({}, {__index = {[700] = 'far', 'near'}}) return {o[1], o[700]}
local log = {} local o = setmetatable({}, {__newindex = function(t, k, v) log[#log + 1] = k rawset(t, k, v) end}) o[9] = 1 o[9] = 2 o.x = 1 o.x = 2 return log
local u = {} local o = setmetatable({}, {__newindex = u}) o[3] = 1 return {u[3], tostring(rawget(o, 3))}
return setmetatable({}, {__call = function(_, a, b) return a + b end})(1, 2)
local m = {__eq = function() return true end, __lt = function() return true end} local a, b = setmetatable({}, m), setmetatable({}, m) return {tostring(a == b), tostring(a < b), tostring(a <= b)}
return tostring(setmetatable({}, {__tostring = function() return 'mine' end}))
local o = setmetatable({}, {__metatable = 'hidden'}) return {getmetatable(o), select(2, pcall(setmetatable, o, {}))}
local t = {} setmetatable(t, {__index = t}) return t.x
local t, k = {}, 5 setmetatable(t, {__newindex = t}) t[k] = 1
local o, k = setmetatable({}, {__index = function() error('mine', 2) end}), 7 return o[k]
-- Coroutines
local co = coroutine.create(function(a, b) local c, d = coroutine.yield(a + b) return c, tostring(d) end) return {{coroutine.resume(co, 1, 2)}, {coroutine.resume(co, 4)}, {coroutine.resume(co)}, coroutine.status(co)}
local n = 0 for v in coroutine.wrap(function() for i = 1, 4 do coroutine.yield(i) end end) do n = n + v end return n
local f = coroutine.wrap(function() return coroutine.yield() end) return {select('#', f()), f(1, 2)}
return {coroutine.resume(coroutine.create(function() error('inside') end))}
coroutine.wrap(function() error('inside') end)()
local f = coroutine.wrap(function() end) f() f()
local a a = coroutine.create(function() return coroutine.status(a), coroutine.wrap(function() return coroutine.status(a) end)(), coroutine.resume(a) end) return {coroutine.resume(a)}
return {coroutine.wrap(function() return pcall(coroutine.yield) end)()}
return {tostring(coroutine.running()), coroutine.wrap(function() return type(coroutine.running()) end)()}
coroutine.yield()
coroutine.create(tostring)
return coroutine.wrap(function() coroutine.yield(redis.call('echo', 'from inside')) end)()
-- Loops that start with a constant
local n = 0 while (not nil or n) and n < 3 do n = n + 1 end return n
local n = 0 while (1 and true) ~= (n > 2) do n = n + 1 end return n
