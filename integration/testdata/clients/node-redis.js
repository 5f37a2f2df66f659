// @ts-check
// Works through node-redis, with its default settings, on the empty server at the given address.

import assert from "node:assert/strict";
import { createClient, WatchError } from "redis";

const redis = await createClient({ url: `redis://${process.argv[2]}` }).connect();
const other = await redis.duplicate().connect();

// Values
await redis.hSet("profile", { name: "Ada", city: "Kraków" });
assert.deepEqual({ ...(await redis.hGetAll("profile")) }, { name: "Ada", city: "Kraków" });
await redis.sAdd("friends", ["bo", "cy"]);
assert.deepEqual(await redis.sMembers("friends"), ["bo", "cy"]);
await assert.rejects(redis.get("profile"), /WRONGTYPE/);
assert.equal((await redis.clientInfo()).id, await redis.clientId());

// Commands made in one tick share a pipeline
const added = Array.from({ length: 1000 }, (_, i) => redis.zAdd("board", { score: i + 0.5, value: `m${i}` }));
assert.deepEqual(await Promise.all(added), Array(1000).fill(1));
await redis.zAdd("board", { score: Infinity, value: "top" });
assert.deepEqual(await redis.zRangeWithScores("board", 0, 1, { REV: true }), [
  { value: "top", score: Infinity },
  { value: "m999", score: 999.5 },
]);
const scanned = new Set();
for await (const page of redis.zScanIterator("board")) page.forEach(({ value }) => scanned.add(value));
assert.equal(scanned.size, 1001);

// A transaction, and one that another client spoils
assert.deepEqual(await redis.multi().incr("count").zRank("board", "m7").exec(), [1, 7]);
await redis.watch("count");
await other.incr("count");
await assert.rejects(redis.multi().incr("count").exec(), WatchError);

// A script
const sha = await redis.scriptLoad("return redis.call('INCRBY', KEYS[1], ARGV[1])");
assert.equal(await redis.evalSha(sha, { keys: ["count"], arguments: ["10"] }), 12);

// A blocking pop
const popped = other.bzPopMax("queue", 0);
while (!(await redis.info("clients")).includes("blocked_clients:1\r"));
await redis.zAdd("queue", { score: 1.5, value: "job" });
assert.deepEqual(await popped, { key: "queue", value: "job", score: 1.5 });

// Pub/sub
/** @type {string[]} */
const heard = [];
await other.subscribe("news", (message) => heard.push(message));
await other.sSubscribe("shard", (message) => heard.push(message));
assert.equal(await redis.publish("news", "hello"), 1);
assert.equal(await redis.sPublish("shard", "again"), 1);
await other.unsubscribe(); // its reply comes after both messages
assert.deepEqual(heard, ["hello", "again"]);

await Promise.all([redis.close(), other.close()]);
