// The server's load and memory, and the cluster's nodes.

import { signOut } from "./access.js";
import { get, hasStatus } from "./api.js";
import { fill, html, reason, svg } from "./dom.js";
import { bytes, duration, grouped } from "./format.js";
import { drawNodes } from "./nodes.js";
import { repeat } from "./repeat.js";

/**
 * @typedef {{version: string, uptime_seconds: number, memory_bytes: number, max_memory_bytes: number, commands: number, clients: number,
 *   nodes: import("./nodes.js").Node[]}} Server
 */

const pause = 1000;
const maxRates = 40;

/** @param {HTMLElement} element @param {AbortSignal} signal */
export function showServer(element, signal) {
  /** @type {number[]} */
  let rates = [];
  /** @type {{commands: number, at: number} | undefined} */
  let last;
  repeat(pause, signal, async () => {
    /** @type {Server} */
    const server = await get(["server"], {}, signal);
    const now = { commands: server.commands, at: performance.now() };
    // The count starts again when the server does.
    if (last && now.commands >= last.commands) rates = [...rates, (1000 * (now.commands - last.commands)) / (now.at - last.at)].slice(-maxRates);
    last = now;
    fill(element, ...draw(server, rates));
  }, (error) => {
    if (hasStatus(error, 401)) signOut(); // the password has changed
    fill(element, html("h2", {}, "Server"), html("p", { class: "pulse" }, reason(error)));
  });
}

/** @param {Server} server @param {number[]} rates commands a second */
function draw(server, rates) {
  const rate = rates.at(-1);
  const most = Math.max(...rates, 1);
  const line = rates.map((each, i) => `${i / (rates.length - 1 || 1)},${1 - each / most}`).join(" ");
  /** @param {string[][]} pairs */
  const list = (pairs) => html("dl", { class: "pairs" }, ...pairs.flatMap(([term, value]) => [html("dt", {}, term), html("dd", {}, value)]));
  return [
    html("h2", {}, "Server"),
    html("p", { class: "load" }, html("strong", {}, rate === undefined ? "–" : grouped(Math.round(rate))), " commands a second"),
    svg("svg", { class: "spark", viewBox: "0 0 1 1", preserveAspectRatio: "none", "aria-hidden": "true" },
      svg("polygon", { points: `0,1 ${line} 1,1` }), svg("polyline", { points: line })),
    list([["Memory", `${bytes(server.memory_bytes)} of ${bytes(server.max_memory_bytes)}`]]),
    html("div", { class: "gauge", "--share": server.memory_bytes / server.max_memory_bytes }),
    list([["Clients", grouped(server.clients)], ["Up for", duration(server.uptime_seconds)], ["Version", server.version]]),
    ...drawNodes(server.nodes),
  ];
}
