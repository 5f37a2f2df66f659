// The pickers that choose a view. Each offers only what can go with the others' choices.

import { go, param, params } from "./address.js";
import { get } from "./api.js";
import { html, refill } from "./dom.js";
import { titled } from "./format.js";
import { repeat } from "./repeat.js";

/** @typedef {import("./api.js").Board} Board */
/** @typedef {[value: string, label: string]} Option */
/** @typedef {{name: string, label: string, value: string, options: Option[], clears?: string[]}} Picker name is its parameter */

const pause = 15_000;
const maxPeriods = 400; // older ones can still be named in the address

const dimension = () => param("segment").split(":")[0];

/** The tiers that cut the chosen view. @param {Board} board */
export function tiersIn({ definition: { tiers = [], tiers_within: within } }) {
  const chosen = param("cohort") ? "cohort" : dimension();
  return !within || within === chosen ? tiers.map((tier) => tier.name) : [];
}

/** @param {Picker} picker */
export function drawPicker({ name, label, value, options, clears = [] }) {
  // A link may name what the lists do not have.
  const all = options.some(([each]) => each === value) ? options : [...options, [value, value]];
  const select = html("select", { id: `pick-${name}-${label}` }, ...all.map(([each, text]) => html("option", { value: each, selected: each === value }, text)));
  select.onchange = () => go({ ...Object.fromEntries(clears.map((other) => [other, ""])), [name]: select.value });
  return html("label", { class: value && name !== "count" ? "picker set" : "picker" }, html("span", {}, label), select);
}

/** @param {string} name @param {Option[]} options @param {string[]} [clears] @returns {Picker} */
const picker = (name, options, clears) => ({ name, label: titled(name), value: param(name), options, clears });

/** @param {string[]} names @returns {Option[]} */
const named = (names) => names.map((name) => [name, name]);

/** @param {Board} board @param {AbortSignal} signal @returns {Promise<Picker[]>} */
async function pickersOf(board, signal) {
  const { period, windows = {}, segments = [], cohorts, publish, tiers_within } = board.definition;
  // A view that the server refuses still needs its pickers, as they are the way out of it. The table says why.
  /** @param {string[]} route @param {string[]} names */
  const read = (route, names) => get(["boards", board.name, ...route], params(["db", "window", ...names]), signal).catch(() => ({}));
  const window = param("window");
  const calendar = windows[window]?.calendar;
  const moved = ["segment", "cohort", ...(tiers_within ? ["tier"] : [])];
  const pickers = [];

  if (period && !param("published") && (!window || (calendar && calendar !== "all"))) {
    /** @type {{periods?: {id: string}[]}} */
    const { periods = [] } = await read(["periods"], []);
    const ids = periods.slice(-maxPeriods).map(({ id }) => id).reverse();
    pickers.push(picker("period", [["", "Current"], ["previous", "Previous"], ...named(ids)], ["sealed"]));
  }
  if (Object.keys(windows).length || window) {
    pickers.push(picker("window", [["", "None"], ...named(Object.keys(windows))], ["period", "sealed", ...(cohorts ? moved : [])]));
  }
  for (const name of cohorts && !window && !param("cohort") ? [...segments, "cohort"] : segments) {
    /** @type {{segments?: {value: string}[]}} */
    const { segments: values = [] } = await read(["segments", name], ["period", "published", "sealed"]);
    const options = values.map(({ value }) => /** @type {Option} */ ([`${name}:${value}`, value]));
    pickers.push({ ...picker("segment", [["", "All"], ...options], moved), label: titled(name), value: dimension() === name ? param("segment") : "" });
  }
  if (param("cohort")) pickers.push({ ...picker("cohort", [["", "All"]], moved), label: "Cohort of" });
  if (tiersIn(board).length || param("tier")) pickers.push(picker("tier", [["", "All"], ...named(tiersIn(board))]));
  if (param("period")) pickers.push({ ...picker("sealed", [["", "Live"], ["true", "Sealed"]]), label: "Standings" });
  else if (publish) pickers.push({ ...picker("published", [["", "Live"], ["true", "Published"]]), label: "Standings" });
  return pickers;
}

/** @param {Board} board @param {HTMLElement} element @param {AbortSignal} signal */
export function showPickers(board, element, signal) {
  repeat(pause, signal, async () => {
    const pickers = await pickersOf(board, signal);
    if (!signal.aborted) refill(element, pickers, () => pickers.map(drawPicker));
  }, reportError);
}
