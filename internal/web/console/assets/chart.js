// How a view's scores are distributed, with the tier cuts on it.

import { view } from "./address.js";
import { get } from "./api.js";
import { tint } from "./colour.js";
import { fill, html, notice, reason, refill } from "./dom.js";
import { counted, fieldText, firstField, grouped } from "./format.js";
import { tiersIn } from "./pickers.js";
import { repeat } from "./repeat.js";
import { tierBadge } from "./table.js";

/** @typedef {import("./api.js").Row} Row */
/** @typedef {{name: string, total: number, last: string}} Cut a tier, and the worst score in it */

const pause = 5000;
const maxBars = 36;
const samples = 1000; // each stands for as many rows, so a board of any size costs the same

/** @param {import("./api.js").Board} board @param {HTMLElement} element @param {AbortSignal} signal */
export function showChart(board, element, signal) {
  const whole = { ...view(), tier: "" };
  const tiers = tiersIn(board);
  const body = html("div", {}, html("div", { class: "skeleton", "--rows": 3 }));
  fill(element, html("h2", {}, "Distribution"), body);
  /** @param {string} route @param {import("./api.js").Query} query @returns {Promise<import("./api.js").List>} */
  const read = (route, query) => get(["boards", board.name, route], { ...whole, ...query }, signal);

  repeat(pause, signal, async () => {
    const { total, rows: best } = await read("top", { count: 1, with: "tier" });
    if (!total) return refill(body, null, () => [notice("Nothing to chart yet")]);
    const { rows } = await read("quantiles", { n: Math.min(total, samples), with: "tier" });
    const cuts = await Promise.all(tiers.map(async (name) => {
      const tier = await read("quantiles", { n: 1, tier: name });
      return tier.rows.map((row) => ({ name, total: tier.total, last: firstField(row.score) }));
    }));
    // The first sample stands for the best rows, so the axis may as well reach the very best.
    rows.splice(0, 1, ...best);
    refill(body, [total, rows, cuts], () => draw(board.definition.fields[0], total, rows, cuts.flat()));
  }, (error) => refill(body, reason(error), () => [notice("No chart", html("p", {}, reason(error)))]));
}

/** @param {import("./api.js").Field | undefined} field @param {number} total @param {Row[]} sampled @param {Cut[]} cuts */
function draw(field, total, sampled, cuts) {
  // Scores become numbers only to be placed. A sorted set's may be infinite.
  const points = sampled.map((row) => ({ text: firstField(row.score), tier: row.tier })).filter((point) => Number.isFinite(Number(point.text)));
  const [best, worst, median] = [points[0], points.at(-1), points[Math.floor((points.length - 1) / 2)]];
  if (!best || !worst || !median) return [notice("Nothing to chart yet")];
  /** @param {string} score */
  const text = (score) => fieldText(score, field?.name);
  const range = Number(best.text) - Number(worst.text);
  /** From 0 for the worst to 1 for the best. @param {string} score */
  const place = (score) => (range ? (Number(score) - Number(worst.text)) / range : 0.5);

  // More bars than whole scores would draw gaps where there are none.
  const steps = range && points.every((point) => !point.text.includes(".")) ? Math.abs(range) + 1 : maxBars;
  const n = Math.min(maxBars, steps, 8 + Math.ceil(points.length / 3));
  const bars = Array.from({ length: n }, (_, i) => points.filter((point) => Math.min(Math.floor(place(point.text) * n), n - 1) === i));
  const tallest = Math.max(...bars.map((bar) => bar.length));

  const summary = `${counted(total, "score")} from ${text(worst.text)} to ${text(best.text)}, with a median of ${text(median.text)}`;
  return [
    html("p", { class: "median" }, html("strong", {}, text(median.text)), " is the median"),
    html("div", { class: "plot", role: "img", "aria-label": summary },
      ...bars.map((bar) => html("div", {
        class: bar.length ? "bar tinted" : "bar", "--height": bar.length / tallest, ...tint(bar[bar.length >> 1]?.tier),
        title: bar[0] && `About ${counted(Math.round((bar.length * total) / sampled.length), "member")}, up to ${text(bar[0].text)}`,
      })),
      ...cuts.filter((cut) => place(cut.last) > 0).map((cut) =>
        html("div", { class: "cut tinted", title: `${cut.name}: ${text(cut.last)}`, "--at": Math.min(place(cut.last), 1), ...tint(cut.name) }))),
    html("div", { class: "axis", "aria-hidden": "true" }, html("span", {}, text(worst.text)), html("span", {}, "better →"), html("span", {}, text(best.text))),
    cuts.length > 0 && html("table", { class: "cuts" },
      html("tr", {}, html("th", {}, "Tier"), html("th", {}, "Members"), html("th", {}, "Cut")),
      ...cuts.map((cut) => html("tr", {}, html("td", {}, tierBadge(cut.name)), html("td", {}, grouped(cut.total)), html("td", {}, text(cut.last))))),
  ];
}
