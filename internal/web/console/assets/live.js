// Follows a board's top rows. EventSource cannot send a password, so the stream is read with fetch.

import { get, request } from "./api.js";
import { repeat } from "./repeat.js";

const retryPause = 1500;
const quietPause = 4000;

/**
 * @param {string} board @param {import("./api.js").Query} query @param {AbortSignal} signal
 * @param {(list: import("./api.js").List) => void} show @param {(error: unknown) => void} failed
 */
export function follow(board, query, signal, show, failed) {
  let events = 0;
  repeat(retryPause, signal, async () => {
    // A browser opens only six connections to a host, so a tab that is out of sight gives its own back.
    const seen = new AbortController();
    document.addEventListener("visibilitychange", () => seen.abort(), { signal: seen.signal });
    try {
      const response = await request(["boards", board, "events"], { query, signal: AbortSignal.any([signal, seen.signal]) });
      for await (const data of eventsOf(response, "top")) {
        events++;
        show(JSON.parse(data));
      }
      throw new Error("The server ended the stream.");
    } catch (error) {
      if (!seen.signal.aborted) throw error;
    } finally {
      seen.abort();
    }
  }, failed);

  // No event tells of a new profile, of a score that faded, or of rows added further down.
  let before = 0;
  repeat(quietPause, signal, async () => {
    if (events > 0 && events === before) {
      const list = await get(["boards", board, "top"], query, signal);
      if (events === before) show(list);
    }
    before = events;
  }, failed);
}

/** Yields the data of each server-sent event of a type. @param {Response} response @param {string} type */
async function* eventsOf(response, type) {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = "", chunk; (chunk = (await reader?.read())?.value); ) {
    const events = (rest + chunk).split("\n\n");
    rest = events.pop() ?? "";
    for (const event of events) {
      /** @param {string} name */
      const field = (name) => event.split("\n").filter((line) => line.startsWith(`${name}:`)).map((line) => line.slice(name.length + 1).trim()).join("\n");
      if (field("event") === type) yield field("data");
    }
  }
}
