// The live table of one view, with its loading, empty and broken states. The console and the embed both show it.

import { count, view } from "./address.js";
import { hasStatus } from "./api.js";
import { fill, html, notice, reason, refill } from "./dom.js";
import { counted } from "./format.js";
import { follow } from "./live.js";

/**
 * @param {string} board @param {import("./table.js").Table} table @param {string} extras
 * @param {{body: HTMLElement, status: HTMLElement}} parts @param {AbortSignal} signal
 * @param {import("./dom.js").Child[]} advice for an empty view
 */
export function showStandings(board, table, extras, { body, status }, signal, ...advice) {
  const state = html("span", { role: "status" });
  const facts = html("span", { class: "facts" });
  /** @param {string} word */
  const say = (word) => refill(state, word, () => [html("span", { class: `pulse ${word.toLowerCase()}` }, word)]);
  const empty = notice("No scores here yet", ...advice);
  fill(status, facts, state);
  fill(body, html("div", { class: "skeleton", role: "status", "aria-label": "Loading", "--rows": count() }));
  say("Connecting");

  follow(board, { ...view(), count: count(), with: extras }, signal, (list) => {
    const content = list.rows.length ? table.element : empty;
    if (!content.isConnected) fill(body, content);
    table.show(list.rows);
    facts.textContent = [list.period, counted(list.total, "member")].filter(Boolean).join(" · ");
    say("Live");
  }, (error) => {
    const refused = hasStatus(error, 400, 401, 403, 404, 409, 422);
    say(refused ? "Stopped" : "Reconnecting");
    // While the server is away, the last standings serve a wall better than an error does.
    if (table.element.isConnected && !refused) return;
    const why = hasStatus(error, 401) ? "Without a password, only a board that is public can be shown." : reason(error);
    if (!body.textContent?.endsWith(why)) fill(body, notice("These standings cannot be shown", html("p", {}, why)));
  });
}
