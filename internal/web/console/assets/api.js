// The HTTP API, as /openapi.json describes it.

/**
 * @typedef {{name: string, order?: string}} Field
 * @typedef {{last?: number, calendar?: string}} Window
 * @typedef {{fields: Field[], keep?: string, half_life?: string, period?: {every: string}, windows?: Record<string, Window>,
 *   segments?: string[], cohorts?: object, tiers?: {name: string}[], tiers_within?: string, publish?: string,
 *   profile?: string, public?: boolean}} Definition
 * @typedef {{definition?: Definition | null, period?: {id: string, end: string | null} | null}} Info
 * @typedef {{name: string, definition: Definition, sortedSet: boolean}} Board
 * @typedef {{rank: number, member: string | null, member_encoded?: string, score: string, profile?: Record<string, string> | null,
 *   tier?: string | null, change?: number | null, percentile?: number | null, meta?: string | null, time?: string | null,
 *   segments?: Record<string, string | null>}} Row
 * @typedef {{total: number, period?: string | null, rows: Row[]}} List
 * @typedef {Record<string, string | number | undefined>} Query
 * @typedef {{query?: Query, signal?: AbortSignal, method?: string, body?: string}} Options
 */

/** A refusal. Status 0 means that the server did not answer. */
export class Problem extends Error {
  /** @param {number} status @param {string} detail */
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

/** @param {unknown} error @param {number[]} statuses */
export const hasStatus = (error, ...statuses) => error instanceof Problem && statuses.includes(error.status);

/** @type {Record<string, string>} */
let credentials = {};

// Of the latest write. A follower passes a write on, and could else answer the next read without it.
let position = "";

/** @param {string} password */
export function usePassword(password) {
  // A header holds bytes, and fetch takes one from each character.
  credentials = { Authorization: `Bearer ${String.fromCharCode(...new TextEncoder().encode(password))}` };
}

/** @param {Query} query */
export function search(query) {
  const given = Object.entries(query).flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
  return given.length ? `?${new URLSearchParams(given)}` : "";
}

/** @param {string} name */
function escape(name) {
  // However it is escaped, a browser resolves such a step, and would ask for another route.
  if (name === "." || name === "..") throw new Problem(400, `A browser cannot ask for the name “${name}”. Use a Redis client.`);
  return encodeURIComponent(name);
}

/** @param {string[]} path the steps after /v1 @param {Options} options */
export async function request(path, { query = {}, signal, method, body } = {}) {
  const url = `/v1/${path.map(escape).join("/")}${search(query)}`;
  const headers = { ...credentials, ...(body && { "Content-Type": "application/json" }), ...(position && { "Laurel-Position": position }) };
  const response = await fetch(url, { method, body, headers, signal, cache: "no-store" }).catch(() => {
    throw new Problem(0, "The server does not answer.");
  });
  if (response.ok && method) position = response.headers.get("Laurel-Position") ?? "";
  if (response.ok) return response;
  const problem = await response.json().catch(() => ({}));
  if (problem.code === "BEHIND") position = ""; // a server that was restored may never get there
  throw new Problem(response.status, problem.detail ?? `The server answered ${response.status}.`);
}

/** @param {string[]} path @param {Query} query @param {AbortSignal} [signal] @returns {Promise<any>} */
export async function get(path, query, signal) {
  return (await request(path, { query, signal })).json();
}
