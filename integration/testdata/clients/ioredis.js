// @ts-check
// Works through ioredis, with its default settings, on the empty server at the given address.

import assert from "node:assert/strict";
import { once } from "node:events";
import { Redis } from "ioredis";

const redis = new Redis(`redis://${process.argv[2]}`);
const other = redis.duplicate();
// Left alone, it would reconnect and hide the failure.
for (const client of [redis, other]) client.on("error", (error) => assert.fail(error));

// Values
const bytes = Buffer.of(0, 255, 13, 10);
await redis.set("bytes", bytes, "EX", 1000);
assert.deepEqual(await redis.getBuffer("bytes"), bytes);
await redis.hset("profile", { name: "Ada", city: "Kraków" });
assert.deepEqual(await redis.hgetall("profile"), { name: "Ada", city: "Kraków" });
await assert.rejects(redis.get("profile"), /WRONGTYPE/);
assert.match(await redis.client("INFO"), /lib-name=ioredis/);

// A pipeline, and a scan of what it wrote
const pipeline = redis.pipeline();
for (let i = 0; i < 1000; i++) pipeline.zadd("board", i + 0.5, `m${i}`);
assert.deepEqual(await pipeline.exec(), Array(1000).fill([null, 1]));
assert.deepEqual(await redis.zrevrange("board", 0, 1, "WITHSCORES"), ["m999", "999.5", "m998", "998.5"]);
const scanned = new Set((await redis.zscanStream("board").toArray()).flat());
assert.equal(scanned.size, 2000); // members and scores

// A transaction, and one that another client spoils
assert.deepEqual(await redis.multi().incr("count").zrank("board", "m7").exec(), [[null, 1], [null, 7]]);
await redis.watch("count");
await other.incr("count");
assert.equal(await redis.multi().incr("count").exec(), null);

// A script, sent whole and then by its hash
redis.defineCommand("add", { numberOfKeys: 1, lua: "return redis.call('INCRBY', KEYS[1], ARGV[1])" });
for (const want of [12, 22]) assert.equal(await /** @type {any} */ (redis).add("count", 10), want);

// A blocking pop
const popped = other.blpop("queue", 0);
while (!(await redis.info("clients")).includes("blocked_clients:1\r"));
await redis.rpush("queue", "job");
assert.deepEqual(await popped, ["queue", "job"]);

// Pub/sub
await other.subscribe("news");
await other.psubscribe("n*");
const heard = Promise.all([once(other, "message"), once(other, "pmessage")]);
assert.equal(await redis.publish("news", "hello"), 2);
assert.deepEqual(await heard, [["news", "hello"], ["n*", "news", "hello"]]);

assert.deepEqual(await Promise.all([redis.quit(), other.quit()]), ["OK", "OK"]);
