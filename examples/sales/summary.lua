-- Returns how many sales a shop made, and their total in cents.
--
--   redis-cli --eval summary.lua 10000 , 77
--
-- KEYS[1] is not a key but the number of sales, and it arrives as a string.
local count, cents = 0, 0
for i = 1, KEYS[1] do
  local amount = redis.call('HGET', 'sales:' .. ARGV[1] .. ':' .. i, 'cents')
  if amount then
    count, cents = count + 1, cents + amount
  end
end
return {count, cents}
