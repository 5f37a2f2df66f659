// @ts-check
// What both versions share: the flags, and the made-up views.

import { parseArgs } from "node:util";

export const DAY_MS = 86_400_000;
const BATCH = 500; // views to a pipeline
const TOPICS = ["garden", "games", "gadgets", "music", "museums", "travel"];

export const { values: flags } = parseArgs({
  options: {
    addr: { type: "string", default: "127.0.0.1:6379" },
    posts: { type: "string", default: "1000" },
    views: { type: "string", default: "20000" }, // each day
    date: { type: "string", default: new Date().toISOString().slice(0, 10) }, // a board asks the server instead
  },
});
export const posts = Number(flags.posts);
const viewsADay = Number(flags.views);

/** @param {number} post */
export const title = (post) => `${TOPICS[post % TOPICS.length]}-${post}`;

let seed = 1;

/**
 * Makes up a day's views in batches, the same on every run. A few posts get most of them.
 * @returns {Generator<string[]>}
 */
export function* views() {
  for (let done = 0; done < viewsADay; done += BATCH) {
    // Each favourite lasts twice as long as the one before, and so overtakes it.
    const favourite = Math.floor(Math.log2(1 + done / BATCH));
    yield Array.from({ length: Math.min(viewsADay - done, BATCH) }, () => {
      seed = (seed * 48_271) % 2_147_483_647;
      return title((favourite + Math.floor(posts * (seed / 2_147_483_647) ** 3)) % posts);
    });
  }
}

/**
 * ioredis hands back a pipeline's errors among its results, where they are easy to miss.
 * @param {import("ioredis").ChainableCommander} pipeline
 */
export async function send(pipeline) {
  for (const [error] of (await pipeline.exec()) ?? []) {
    if (error) throw error;
  }
}
