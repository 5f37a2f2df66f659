-- Returns the first ARGV[1] rows of the sorted set KEYS[1], as text.
local flat, rows = redis.call('ZREVRANGE', KEYS[1], 0, ARGV[1] - 1, 'WITHSCORES'), {}
for i = 1, #flat, 2 do
  rows[#rows + 1] = string.format('%d. %s %s', #rows + 1, flat[i], flat[i + 1])
end
return rows
