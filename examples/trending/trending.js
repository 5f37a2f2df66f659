// @ts-check
// Ranks posts by their views in the last seven days, and announces each new leader of today.

import { Redis } from "ioredis";
import { DAY_MS, flags, posts, send, title, views } from "./common.js";

const WEIGHTS = [1, 0.8, 0.6, 0.4, 0.3, 0.2, 0.1]; // today first

const TODAY = "trending:today";
const WEEK = "trending:week";
const TITLES = "trending:titles";
const LEADERS = "trending:leaders"; // a channel

const today = Date.parse(flags.date);

/** @param {number} daysAgo */
const dayKey = (daysAgo) => `trending:${new Date(today - daysAgo * DAY_MS).toISOString().slice(0, 10)}`;

/**
 * Counts an earlier day under its date.
 * @param {Redis} redis
 * @param {number} daysAgo
 */
async function countPastDay(redis, daysAgo) {
  for (const batch of views()) {
    const pipeline = redis.pipeline();
    for (const post of batch) pipeline.zincrby(dayKey(daysAgo), 1, post);
    await send(pipeline);
  }
}

/**
 * Counts today under its date, and in a key that empties itself at midnight, UTC.
 * @param {Redis} redis
 */
async function countToday(redis) {
  let leader = "";
  for (const batch of views()) {
    const pipeline = redis.pipeline();
    for (const post of batch) pipeline.zincrby(dayKey(0), 1, post).zincrby(TODAY, 1, post);
    await send(pipeline.pexpireat(TODAY, today + DAY_MS));

    const [top] = await redis.zrevrange(TODAY, 0, 0);
    if (top && top !== leader) {
      leader = top;
      await redis.publish(LEADERS, leader);
    }
  }
}

/**
 * Keeps the week's top 100, in which older views count for less.
 * @param {Redis} redis
 */
async function rankWeek(redis) {
  const days = WEIGHTS.map((_, daysAgo) => dayKey(daysAgo));
  const union = redis.multi().zunionstore(WEEK, days.length, ...days, "WEIGHTS", ...WEIGHTS);
  await send(union.zremrangebyrank(WEEK, 0, -101));
}

/**
 * Members with equal scores sort by name, so the titles with one prefix are a range.
 * @param {Redis} redis
 * @param {string} prefix
 */
function complete(redis, prefix) {
  const end = Buffer.concat([Buffer.from(`[${prefix}`), Buffer.of(0xff)]); // no byte of UTF-8 is as high
  return redis.zrangebylex(TITLES, `[${prefix}`, end, "LIMIT", 0, 5);
}

const redis = new Redis(`redis://${flags.addr}`);
const listener = redis.duplicate();
listener.on("message", (_channel, post) => console.log(`new leader: ${post}`));
await listener.subscribe(LEADERS);

await redis.del(TODAY, WEEK, TITLES, ...WEIGHTS.map((_, daysAgo) => dayKey(daysAgo)));
const titles = redis.pipeline();
for (let post = 0; post < posts; post++) titles.zadd(TITLES, 0, title(post));
await send(titles);

for (let daysAgo = WEIGHTS.length - 1; daysAgo > 0; daysAgo--) await countPastDay(redis, daysAgo);
await countToday(redis);
await listener.unsubscribe(); // its reply comes after every announcement
await rankWeek(redis);

console.log(`today ends at ${new Date(await redis.pexpiretime(TODAY)).toISOString()}`);
console.log(`the week's top 10 of ${await redis.zcard(WEEK)}:`);
for (const post of await redis.zrevrange(WEEK, 0, 9)) {
  console.log(`  ${post} ${Number(await redis.zscore(WEEK, post)).toFixed(1)}`);
}
console.log(`titles that start with "mus": ${(await complete(redis, "mus")).join(" ")}`);

await Promise.all([redis.quit(), listener.quit()]);
