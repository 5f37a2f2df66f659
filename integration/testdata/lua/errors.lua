-- Raised
error('plain')
error('no place', 0)
error('caller', 2)
local function f() error('caller', 2) end
	f()
error()
error(5)
error(true)
error({err = 'MINE as a table'})
error(redis.error_reply('MINE made'))
error('100%d')
assert(false)
assert(nil, 'why')
assert()
return {assert(1, 2, 3)}
return {pcall(error, {err = 'X y'})}
return select(2, pcall(error, {code = 7})).code
return {pcall(error)}
return {pcall(nil)}
return {pcall(function() return 1, 2 end)}
return {pcall(pcall, error, 'x')}
return {xpcall(function() error('x') end, function(e) return 'handled ' .. e end)}
return {xpcall(function() return 1, 2 end, error)}
return {xpcall(error, error)}
return select(2, xpcall(function() redis.call('incr') end, function(e) return e.err end))
local a = 1
	local b = 2
	return a + nil
-- The interpreter's own
local a return a.b
local t = {} return t.a.b
local t = {} return t[1][2]
local t, k = nil, 3 return t[k]
local a a.b = 1
local a = 5 a[2] = 1
local a return (function() return a.b end)()
local s = 'x' s.y = 1
return tostring(('x').y)
local f f()
local t = {} t.f()
local t = {} t:m()
local t t:m()
local t = {} t()
return ('x')()
return redis.nothing()
local a = 'x' return a + 1
local a, b = 1, {} return a * b
local a, b = {}, {} return a - b
local a = {} return -a
return -'x'
local t = {} return t.n % 2
return redis.call('get', 'absent') + 1
local a return 'x' .. a
local a = {} return a .. 'x' .. 'y'
return 'x' .. true
local a return #a
return #5
return 1 < '2'
return {} < {}
return nil > 1
return true <= false
return cjson.null.x
local function f() return 1 + f() end return f()
-- Arguments
return ('x'):rep()
return string.rep()
return {pcall(string.rep)}
local t = {f = string.len} return t:f()
return math.floor('x')
return ipairs()
return pairs(nil)
return setmetatable(1, {})
return setmetatable({}, 1)
return tostring()
return type()
return tonumber()
return tonumber('1', 99)
return select(0)
return unpack({}, 1, 1e7)
return unpack({}, -2^31, 2^31 - 1)
-- The sandbox
return missing
return os
return io
return require
return dofile
return loadfile
return print
return debug
return setfenv
return getfenv
return newproxy
return _G[nil]
fresh = 1
redis = nil
KEYS = {}
function fresh() end
local a a, fresh = 1, 2
_G.fresh = 1
redis.call = nil
function string.mine() end
cjson[1] = 1
rawset(_G, 'fresh', 1)
rawset(math, 'pi', 3)
setmetatable(_G, nil)
setmetatable(bit, {})
table.insert(table, 1)
getmetatable(_G).__index = nil
getmetatable('').__index = nil
getmetatable('').__index.len = nil
loadstring('fresh = 1')()
return {tostring(getmetatable(redis)), tostring(getmetatable(1)), tostring(getmetatable(nil)), tostring(getmetatable('').__index == string)}
return {type(rawget(_G, 'redis')), tostring(rawget(_G, 'nothing')), _G.KEYS[1], tostring(_G._G == _G), _VERSION}
local all = {} for _, t in ipairs{redis, string, table, math, coroutine, cjson, struct, bit} do local names = {} for k in pairs(t) do names[#names + 1] = k end table.sort(names) all[#all + 1] = names end return all
local redis, tonumber = {call = function() return 'mine' end}, type return {redis.call(), tonumber(1)}
KEYS[1] = 'changed' return KEYS
return KEYS
-- Compiling
return 1 +
return )
return 'open
return [[open
return @
return 0x
return {select(2, loadstring('return 1 +')), select(2, loadstring('?', '=named')), (select(2, loadstring('\n?')))}
return loadstring('error("in a chunk")')()
return loadstring('return KEYS[1], ...')(1)
local pieces = {'return ', '4', '2'} return load(function() return table.remove(pieces, 1) end)()
#!lua
	return 1
#!lua flags=no-writes,allow-oom,allow-stale,no-cluster,allow-cross-slot-keys
	error('on line two')
#!lua flags=
	return 1
#!lua flags=unknown
	return 1
#!lua name=x
	return 1
#!js
	return 1
#!lua "open
	return 1
#!lua
