// One board's page.

import { may } from "./access.js";
import { count, go, link, param, params, viewNames, whenever } from "./address.js";
import { get, hasStatus } from "./api.js";
import { showChart } from "./chart.js";
import { button, fill, html, notice, reason, refill } from "./dom.js";
import { duration, rules } from "./format.js";
import { showMember } from "./member.js";
import { openHidden } from "./moderate.js";
import { drawPicker, showPickers } from "./pickers.js";
import { oneAtATime, repeat } from "./repeat.js";
import { openEmbed, openExport } from "./share.js";
import { showStandings } from "./standings.js";
import { Table } from "./table.js";

/** @typedef {import("./api.js").Board} Board */

const pause = 5000;
const maxSegments = 2; // more columns would crowd out the names
const counts = ["10", "15", "25", "50", "100"];

/** Draws the page afresh whenever the board's definition changes. @param {string} name @param {HTMLElement} main @param {AbortSignal} signal */
export function showBoard(name, main, signal) {
  const start = oneAtATime(signal);
  const ending = html("span");
  let drawn = false;
  fill(main, html("div", { class: "skeleton", role: "status", "aria-label": "Loading", "--rows": 8 }));

  repeat(pause, signal, async () => {
    /** @type {import("./api.js").Info} */
    const { definition, period } = await get(["boards", name], params(["db"]), signal);
    const board = { name, definition: definition ?? { fields: [{ name: "score" }] }, sortedSet: !definition };
    ending.textContent = period?.end ? ` · next in ${duration(Math.max(Date.parse(period.end) - Date.now(), 0) / 1000)}` : "";
    drawn = true;
    start(board, (signal) => draw(board, ending, main, signal));
  }, (error) => {
    if (drawn && !hasStatus(error, 404)) return; // the table says that it is reconnecting
    const title = hasStatus(error, 404) ? `There is no board named “${name}”` : "This board cannot be shown";
    start(reason(error), () => fill(main, notice(title, html("p", {}, hasStatus(error, 404) ? "It will appear here if it is created." : reason(error)))));
  });
}

/** @param {Board} board @param {HTMLElement} ending @param {HTMLElement} main @param {AbortSignal} signal */
function draw(board, ending, main, signal) {
  const { fields, tiers, publish, profile, segments = [] } = board.definition;
  const extras = [profile && "profile", tiers && "tier", publish && "change"].filter(Boolean).join();
  const columns = [extras, ...segments.slice(0, maxSegments).map((name) => `segment:${name}`)].filter(Boolean).join();
  /** @param {string} label */
  const newTable = (label) => new Table(label, fields.map((field) => field.name), (member) => link({ member }, {}));
  const pickers = html("div");
  const body = html("div", { id: "top", class: "rows" });
  const length = html("div");
  const status = html("div", { class: "status" });
  const member = html("section", { id: "member", class: "card" });
  const chart = html("section", { id: "chart", class: "card" });
  const wall = Object.assign(button("wall", "Wall", () => go({ wall: param("wall") ? "" : 1 })), { id: "wall", ariaLabel: "Wall" });

  fill(main,
    html("header", { class: "heading" },
      html("div", {}, html("div", { class: "title" }, html("h1", {}, board.name), status), html("p", {}, rules(board).join(" · "), ending)),
      html("div", { class: "actions" },
        may("admin") && !board.sortedSet && button("hide", "Hidden", () => openHidden(board)),
        button("export", "Export", () => openExport(board)),
        button("embed", "Embed", () => openEmbed(board, extras)),
        wall)),
    html("div", { class: "pickers", role: "group", "aria-label": "View" }, pickers, length),
    html("div", { class: "panels" },
      html("section", { class: "card top", "aria-label": "Standings" }, body),
      html("div", { class: "beside" }, member, chart)));

  whenever([...viewNames, "count"], signal, (signal) => {
    const table = newTable(`The top of ${board.name}`);
    showStandings(board.name, table, columns, { body, status }, signal, ...howToSubmit(board));
    whenever(["member"], signal, () => table.choose(param("member")));
    refill(length, count(), () => [drawPicker({ name: "count", label: "Top", value: String(count()), options: counts.map((n) => [n, n]) })]);
  });
  whenever(viewNames, signal, (signal) => {
    showPickers(board, pickers, signal);
    showChart(board, chart, signal);
  });
  showMember(board, member, newTable, extras, signal);
}

/** @param {Board} board */
function howToSubmit({ name, definition }) {
  if (viewNames.some((other) => other !== "db" && param(other))) return [html("p", {}, "Nobody has a score in this view.")];
  const key = /^[\w:./-]+$/.test(name) ? name : JSON.stringify(name);
  const score = definition.fields.map(() => 90).join();
  return [html("p", {}, "Send one from any Redis client, and it appears at once:"), html("code", {}, `LB.SUBMIT ${key} ada ${score}`)];
}
