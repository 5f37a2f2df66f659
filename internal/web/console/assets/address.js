// The page's state, all of which is in its address so that any view can be linked.

import { search } from "./api.js";
import { html } from "./dom.js";
import { oneAtATime } from "./repeat.js";

/** @typedef {import("./api.js").Query} Query */

/** The parameters that choose rows, which the API takes under the same names. */
export const viewNames = ["db", "period", "window", "segment", "cohort", "tier", "published", "sealed"];

const defaultCount = 15;
const maxCount = 1000; // more rows than this cannot glide smoothly

/** @param {string} name */
export const param = (name) => new URLSearchParams(location.search).get(name) ?? "";

/** @param {string[]} names @returns {Query} */
export const params = (names) => Object.fromEntries(names.map((name) => [name, param(name)]));

export const view = () => params(viewNames);

export const count = () => Math.min(Math.max(Number.parseInt(param("count")) || defaultCount, 1), maxCount);

/** Returns the address with some parameters changed. Empty ones are left out. @param {Query} changes */
function changed(changes) {
  return location.pathname + search({ ...Object.fromEntries(new URLSearchParams(location.search)), ...changes });
}

/** The changes that open a board, and forget what was chosen on the last. @param {string} board @returns {Query} */
export function opening(board) {
  return { ...Object.fromEntries([...viewNames, "member"].map((name) => [name, ""])), db: param("db"), board };
}

/** @param {Query} changes @param {"pushState" | "replaceState"} how */
export function go(changes, how = "pushState") {
  history[how](null, "", changed(changes));
  dispatchEvent(new Event("popstate"));
}

/**
 * A link that changes the state without a reload.
 * @param {Query} changes @param {import("./dom.js").Attributes} attributes @param {import("./dom.js").Child[]} children
 */
export function link(changes, attributes, ...children) {
  const anchor = html("a", { ...attributes, href: changed(changes) }, ...children);
  // The rest of the address may have changed by the time that the link is copied or opened in a new tab.
  anchor.onpointerenter = anchor.onfocus = () => (anchor.href = changed(changes));
  anchor.onclick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(changes);
  };
  return anchor;
}

/**
 * Starts a job now, and afresh whenever one of some parameters changes.
 * @param {string[]} names @param {AbortSignal} signal @param {(signal: AbortSignal) => unknown} job
 */
export function whenever(names, signal, job) {
  const start = oneAtATime(signal);
  const check = () => start(params(names), job);
  addEventListener("popstate", check, { signal });
  check();
}
