// @ts-check
// Adds points for ever through ioredis's Sentinel support, and prints each new score.
// Its arguments are the password, the sentinels' password and their addresses.

import assert from "node:assert/strict";
import { setTimeout } from "node:timers/promises";
import { Redis } from "ioredis";

const [password, sentinelPassword, ...addresses] = process.argv.slice(2);
const sentinels = addresses.map((address) => ({ host: address.split(":")[0], port: Number(address.split(":")[1]) }));
const redis = new Redis({ name: "laurel", sentinels, password, sentinelPassword });
redis.on("error", (error) => console.error(error.message)); // it reconnects and sends again by itself

for (let id = 1; ; id++) {
  const row = /** @type {string[]} */ (await redis.call("LB.SUBMIT", "points", "ioredis", 1, "ID", id));
  assert.equal(row[1], String(id));
  console.log(id);
  await setTimeout(2);
}
