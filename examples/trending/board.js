// @ts-check
// Ranks posts on a board by their views in the last seven days, and announces each new leader of today.

import { Redis } from "ioredis";
import { DAY_MS, flags, send, views } from "./common.js";

const BOARD = "trending:board";
const DEFINITION = {
  keep: "sum",
  period: { every: "day", history: 6 },
  windows: { week: { last: 7, weights: [10, 8, 6, 4, 3, 2, 1] } }, // in tenths, as weights are whole
};

const redis = new Redis(`redis://${flags.addr}`);
const watcher = redis.duplicate();
let counting = true;

async function announceLeaders() {
  for (let version = "0", leader = "", more = true; more; ) {
    more = counting; // one more look after the last view
    const change = /** @type {any} */ (await watcher.call("LB.WATCH", BOARD, version, "COUNT", 1, "BLOCK", 100));
    version = change?.[0] ?? version;
    const top = change?.[1][0]?.[1];
    if (top && top !== leader) console.log(`new leader: ${(leader = top)}`);
  }
}

await send(redis.pipeline().del(BOARD).call("LB.CREATE", BOARD, JSON.stringify(DEFINITION)));
const { period } = JSON.parse(String(await redis.call("LB.INFO", BOARD)));
const announced = announceLeaders();
for (let daysAgo = 6; daysAgo >= 0; daysAgo--) {
  const when = daysAgo ? ["AT", Date.parse(period.start) - daysAgo * DAY_MS, "BACKFILL"] : [];
  for (const batch of views()) {
    await send(redis.pipeline(batch.map((post) => ["call", "LB.SUBMIT", BOARD, post, 1, ...when])));
  }
}
counting = false;
await announced;

console.log(`today ends at ${period.end}\nthe week's top 10:`);
for (const [, post, tenths] of /** @type {any} */ (await redis.call("LB.TOP", BOARD, "WINDOW", "week"))) {
  console.log(`  ${post} ${(tenths / 10).toFixed(1)}`);
}

await Promise.all([redis.quit(), watcher.quit()]);
