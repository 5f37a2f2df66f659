// Numbers and rules in words. A score is only ever rearranged as text, since a JavaScript number would round it.

/** @param {string | number} number */
export function grouped(number) {
  return String(number).replace(/^-?\d+(?=\.|$)/, (whole) => whole.replace(/\B(?=(\d{3})+$)/g, ","));
}

/** One field of a score. A field named seconds reads as a clock does. @param {string} value @param {string} [field] */
export function fieldText(value, field) {
  const [, whole, fraction = ""] = value.match(/^(\d+)(\.\d+)?$/) ?? [];
  if (field !== "seconds" || !whole) return grouped(value);
  const seconds = BigInt(whole);
  const clock = [seconds / 3600n, (seconds / 60n) % 60n, seconds % 60n].map((part) => String(part).padStart(2, "0")).join(":");
  return clock.replace(/^(00:)?0?/, "") + fraction;
}

/** @param {string} score */
export const firstField = (score) => score.split(",")[0] ?? "";

/** @param {string} name */
export const titled = (name) => name.replaceAll("_", " ").replace(/^./, (first) => first.toUpperCase());

/** @param {number} n @param {string} noun */
export const counted = (n, noun) => `${grouped(n)} ${noun}${n === 1 ? "" : "s"}`;

/** @param {number} seconds */
export function duration(seconds) {
  const parts = Object.entries({ d: seconds / 86400, h: (seconds / 3600) % 24, m: (seconds / 60) % 60, s: seconds % 60 });
  const first = parts.findIndex(([unit, n]) => n >= 1 || unit === "s");
  return parts.slice(first, first + 2).map(([unit, n]) => `${Math.floor(n)}${unit}`).join("\u00a0");
}

/** @param {number} n */
export function bytes(n) {
  const power = Math.min(Math.floor(Math.log2(n || 1) / 10), 4);
  return `${Number((n / 1024 ** power).toPrecision(3))} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
}

/** @param {import("./api.js").Board} board */
export function rules({ definition: d, sortedSet }) {
  if (sortedSet) return ["Sorted set"];
  const kept = d.keep === "sum" ? "Running totals" : d.keep === "last" ? "Latest scores" : "Personal bests";
  return [
    d.half_life ? `Scores halve every ${d.half_life}` : kept,
    d.fields[0]?.order === "asc" && "less is better",
    d.period && (d.period.every === "manual" ? "in seasons" : `afresh each ${d.period.every}`),
  ].flatMap((rule) => rule || []);
}
