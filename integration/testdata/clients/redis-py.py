"""Works through redis-py, with its default settings, on the empty server at the given address."""

import sys
from concurrent.futures import ThreadPoolExecutor
from unittest import TestCase

from redis import Redis, ResponseError, WatchError

check = TestCase()
redis = Redis.from_url(f"redis://{sys.argv[1]}")

# Values
redis.hset("profile", mapping={"name": "Ada", "bytes": b"\0\xff\r\n"})
check.assertEqual(redis.hgetall("profile"), {b"name": b"Ada", b"bytes": b"\0\xff\r\n"})
check.assertEqual([redis.incrbyfloat("sum", step) for step in (0.1, 0.2)], [0.1, 0.3])
with check.assertRaisesRegex(ResponseError, "WRONGTYPE"):
    redis.get("profile")

# Replies that it takes apart, and so needs in Redis's exact form
check.assertEqual(redis.info()["db0"]["keys"], 2)
check.assertEqual(redis.client_info()["id"], redis.client_id())
check.assertEqual([client["db"] for client in redis.client_list()], ["0"])
check.assertEqual(redis.command()["zadd"]["arity"], -4)
check.assertEqual(redis.config_get("databases"), {"databases": "16"})
redis.config_set("slowlog-log-slower-than", 0)
redis.keys("prof*")
check.assertEqual(redis.slowlog_get(1)[0]["command"], b"KEYS prof*")
redis.config_set("slowlog-log-slower-than", 10_000)

# It writes a whole pipeline before it reads. This one overfills the sockets in both directions.
pipe = redis.pipeline(transaction=False)
filler = b"x" * 4096
for _ in range(5000):
    pipe.echo(filler)
check.assertEqual(pipe.execute().count(filler), 5000)

# A transaction, and one that another client spoils
scores = {f"m{i}".encode(): i + 0.5 for i in range(1000)}
check.assertEqual(redis.pipeline().zadd("board", scores).incr("count").execute(), [1000, 1])
check.assertEqual(dict(redis.zscan_iter("board")), scores)
with redis.pipeline() as pipe, check.assertRaises(WatchError):
    pipe.watch("count")
    redis.incr("count")
    pipe.multi()
    pipe.incr("count").execute()

# A script, which it loads on NOSCRIPT; and its lock, which is made of scripts
add = redis.register_script("return redis.call('INCRBY', KEYS[1], ARGV[1])")
check.assertEqual(add(["count"], [10]), 12)
with redis.lock("lock", timeout=1000) as lock:
    lock.extend(1000)
    check.assertGreater(redis.ttl("lock"), 1000)
    check.assertFalse(redis.lock("lock").acquire(blocking=False))
check.assertEqual(redis.exists("lock"), 0)

# A blocking pop
with ThreadPoolExecutor() as pool:
    popped = pool.submit(redis.blpop, "queue")
    while redis.info("clients")["blocked_clients"] == 0 and not popped.done():
        pass
    redis.rpush("queue", "job")
    check.assertEqual(popped.result(), (b"queue", b"job"))

# Pub/sub, with a keyspace notification
redis.config_set("notify-keyspace-events", "Kz")
listener = redis.pubsub()
listener.subscribe("news", "__keyspace@0__:board")
messages = listener.listen()
check.assertEqual([next(messages)["data"] for _ in range(2)], [1, 2])
check.assertEqual(redis.publish("news", "hello"), 1)
redis.zincrby("board", 1, "m7")
check.assertEqual([next(messages)["data"] for _ in range(2)], [b"hello", b"zincr"])
