-- From Lua to replies
return
return nil
return {true, false, 1}
return false
return {3.99, -3.99, 2^53, 'a\0\r\n', ''}
return {1, nil, 3}
return {{}, {{1}}, x = 1}
return 1, 2
return {type, 1}
return {KEYS, ARGV}
return {ok = 'fine\r\nreally'}
return {err = 'MINE failed\r\nbadly\r\n'}
return {err = 'word'}
return {err = ''}
return {err = 5, ok = true, 1}
return {{err = 'E one'}, {ok = 'two'}, 3}
return {err = 'E first', ok = 'second'}
return {{double = 3.5}, {double = 3}, {double = 1e21}, {double = 1/0}, {double = -1/0}, {double = 0/0}, {double = '1'}}
return {{big_number = '123456789012345678901234567890'}, {big_number = '1\r\n2'}, {big_number = 1}}
return {{verbatim_string = {format = 'txt', string = 'hi'}}, {verbatim_string = {format = 'a', string = ''}}, {verbatim_string = {format = 'markdown', string = 'x'}}, {verbatim_string = {string = 'x'}}}
return {{map = {a = {map = {[5] = true}}}}, {map = {}}, {map = {'x', 'y'}}, {map = 1}}
return {{set = {a = true}}, {set = {}}, {set = {false, false}}}
return setmetatable({}, {__index = function() error('looked') end})
redis.setresp(3) return {true, false, 1}
redis.setresp(3) return nil
local t = {} t[1] = t return t
local t = {} t.map = {k = t} return t
local t = {} t.set = {[t] = true} return t
local t = 1 for i = 1, 500 do t = {t} end return t
return {redis.status_reply('PONG'), redis.error_reply('word'), redis.error_reply('-CODE two words'), redis.error_reply('CODE x\r\n'), redis.error_reply('')}
return {redis.error_reply(), redis.error_reply(1), redis.status_reply('a', 'b')}
-- From replies to Lua
return redis.call('set', KEYS[1], 'v')
return {redis.call('set', KEYS[1], 'v').ok, redis.call('get', KEYS[1]), type(redis.call('del', KEYS[1])), tostring(redis.call('get', KEYS[1]))}
return redis.call('mget', 'absent', 'absent')
redis.call('zadd', 'z', 1.5, 'a', 2, 'b') return {redis.call('zrange', 'z', 0, -1, 'withscores'), redis.call('zscore', 'z', 'a')}
redis.setresp(3) redis.call('zadd', 'z', 1.5, 'a', 'inf', 'b') return {redis.call('zrange', 'z', 0, -1, 'withscores'), tostring(redis.call('zscore', 'z', 'a').double)}
redis.setresp(3) return {type(redis.call('get', 'absent')), type(redis.call('zrank', 'absent', 'a', 'withscore'))}
return type(redis.call('zrank', 'absent', 'a', 'withscore'))
redis.setresp(3) redis.call('hset', 'h', 'f', 'v') return {redis.call('hgetall', 'h'), redis.call('hgetall', 'h').map.f}
redis.setresp(3) redis.call('sadd', 's', 'm') return {redis.call('smembers', 's'), redis.call('smembers', 's').set.m}
redis.setresp(3) redis.setresp(2) return redis.call('hgetall', 'absent')
local t = {} for i, n in ipairs{0, -1, 0.1, 1/3, 1e15, 1e17, 1e20, 2^62 + 2^61, -2^53, 1e-7, 1/0} do t[i] = redis.call('echo', n) end return t
local t = {} for i = 1, 3000 do t[2 * i - 1], t[2 * i] = i, 'm' .. i end return redis.call('zadd', 'many', unpack(t))
local old = redis.call('zscore', 'best', ARGV[2]) if not old or tonumber('4.6E18') > tonumber(old) then redis.call('zadd', 'best', '4.6E18', ARGV[2]) end return redis.call('zscore', 'best', ARGV[2])
-- Failing commands
return redis.call()
return redis.pcall()
return redis.call('get', {})
return redis.pcall('get', true)
return redis.call('get', nil)
return redis.call('nothing')
return redis.pcall('get')
redis.call('set', 'text', 'x')
	return redis.call('incr', 'text')
redis.call('set', 'text', 'x') return {redis.pcall('zadd', 'text', 1, 'a'), redis.pcall('incr', 'text').err}
redis.call('set', 'text', 'x') return {pcall(redis.call, 'incr', 'text')}
-- The rest of the library
return {redis.sha1hex(''), redis.sha1hex('abc'), redis.sha1hex(1.5), redis.sha1hex({})}
return redis.sha1hex()
return redis.log(redis.LOG_DEBUG, 'two', 2, {})
redis.log(1)
redis.log('x', 'y')
redis.log(4, 'y')
redis.setresp()
redis.setresp(4)
redis.set_repl(redis.REPL_ALL) return {redis.REPL_NONE, redis.REPL_AOF, redis.REPL_SLAVE, redis.REPL_REPLICA, redis.REPL_ALL, redis.replicate_commands()}
redis.set_repl()
redis.set_repl(4)
return {redis.LOG_DEBUG, redis.LOG_VERBOSE, redis.LOG_NOTICE, redis.LOG_WARNING}
return {tostring(redis.breakpoint()), select('#', redis.debug('x'))}
return {redis.REDIS_VERSION:sub(1, 4), bit.rshift(redis.REDIS_VERSION_NUM, 8)}
return redis.acl_check_cmd('get', 'k')
return redis.acl_check_cmd()
