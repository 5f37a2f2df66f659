// A table of rows that glide to their new ranks.

import { tint } from "./colour.js";
import { html, refill } from "./dom.js";
import { fieldText, grouped, titled } from "./format.js";
import { avatar, names } from "./profile.js";

/** @typedef {import("./api.js").Row} Row */

const glide = { duration: 650, easing: "cubic-bezier(.25, .3, .1, 1)" };
const flashTime = 1800;
const stillness = matchMedia("(prefers-reduced-motion: reduce)");

/** @param {string} tier */
export const tierBadge = (tier) => html("span", { class: "badge tinted", ...tint(tier) }, tier);

/** @param {number | null | undefined} places */
function arrow(places) {
  if (!places) return html("span", { class: "still", "aria-hidden": "true" }, "–");
  const [way, mark] = places > 0 ? ["up", "▲"] : ["down", "▼"];
  return html("span", { class: way, role: "img", "aria-label": `${way} ${Math.abs(places)}` }, html("small", {}, mark), grouped(Math.abs(places)));
}

export class Table {
  #head = html("tr");
  #body = html("tbody");
  /** @type {Map<string | number, {tr: HTMLElement, who: HTMLElement, row: Row}>} */
  #lines = new Map();
  #chosen = "";

  /**
   * @param {string} label @param {string[]} fields the names of a score's fields, as far as they are known
   * @param {(member: string) => HTMLElement} [linkTo] makes the element that holds a member's name
   */
  constructor(label, fields, linkTo) {
    this.fields = fields;
    this.linkTo = linkTo;
    this.element = html("table", { class: "standings", "aria-label": label }, html("thead", {}, this.#head), this.#body);
  }

  /** Marks one member's row. @param {string} member */
  choose(member) {
    this.#chosen = member;
    for (const [key, { tr }] of this.#lines) tr.classList.toggle("chosen", key === member);
  }

  /** @param {Row[]} rows */
  show(rows) {
    const before = this.#lines;
    const places = this.#places();
    const focused = this.#body.querySelector("a:focus");
    const columns = {
      change: rows.some((row) => row.change !== undefined),
      segments: Object.keys(rows[0]?.segments ?? {}),
      tier: rows.some((row) => row.tier),
      fields: (rows[0]?.score ?? "").split(",").map((_, i) => this.fields[i] ?? (i ? "" : "score")),
    };
    refill(this.#head, columns, () => [
      html("th", { class: "rank" }, "Rank"),
      columns.change && html("th", { class: "change", title: "Places gained since the latest publication" }, "Move"),
      html("th", { class: "member" }, "Member"),
      ...columns.segments.map((name) => html("th", { class: "segment" }, titled(name))),
      columns.tier && html("th", { class: "tier" }, "Tier"),
      ...columns.fields.map((name) => html("th", { class: "score" }, name === "seconds" ? "Time" : titled(name))),
    ]);

    this.#lines = new Map(rows.map((row, position) => {
      // A name that was erased, or is not UTF-8, does not tell its row from others, and cannot be looked up.
      const member = row.member_encoded ? null : row.member;
      const key = member ?? position;
      const { tr, who } = before.get(key) ?? this.#newLine(member);
      refill(/** @type {Element} */ (who.firstChild), [row.member, row.profile], () => [avatar(row), names(row)]);
      // The member's cell stays in place, so that a click on it survives an update.
      for (const cell of [...tr.children]) if (cell !== who) cell.remove();
      who.before(html("td", { class: "rank" }, html("span", {}, grouped(row.rank))));
      tr.dataset.rank = String(row.rank);
      tr.classList.toggle("medal", row.rank <= 3);
      if (columns.change) who.before(html("td", { class: "change" }, arrow(row.change)));
      tr.append(...columns.segments.map((name) => html("td", { class: "segment" }, html("bdi", {}, row.segments?.[name]))));
      if (columns.tier) tr.append(html("td", { class: "tier" }, row.tier && tierBadge(row.tier)));
      tr.append(...row.score.split(",").map((value, i) => html("td", { class: i ? "score minor" : "score" }, fieldText(value, this.fields[i]))));
      if (this.#body.children[position] !== tr) this.#body.insertBefore(tr, this.#body.children[position] ?? null);
      return [key, { tr, who, row }];
    }));
    for (const [key, { tr }] of before) if (!this.#lines.has(key)) tr.remove();
    if (focused instanceof HTMLElement) focused.focus({ preventScroll: true });
    this.choose(this.#chosen);
    if (before.size && !stillness.matches) this.#animate(before, places);
  }

  /** @param {string | null} member */
  #newLine(member) {
    const holder = (member && this.linkTo?.(member)) || html("span");
    holder.classList.add("who");
    const who = html("th", { class: "member", scope: "row" }, holder);
    return { tr: html("tr", {}, who), who };
  }

  /** Where each row belongs, and where it is drawn, which differ during a glide. */
  #places() {
    const origin = this.element.getBoundingClientRect().top;
    return new Map([...this.#lines.values()].map(({ tr }) => [tr, { laid: tr.offsetTop, drawn: tr.getBoundingClientRect().top - origin }]));
  }

  /** @param {Map<string | number, {row: Row}>} before @param {Map<HTMLElement, {laid: number, drawn: number}>} places */
  #animate(before, places) {
    const bottom = this.element.offsetHeight;
    const lines = [...this.#lines].map(([key, { tr, row }]) => ({ tr, row, old: before.get(key)?.row, from: places.get(tr), to: tr.offsetTop }));
    for (const { tr, row, old, from, to } of lines) {
      // A glide whose goal is the same runs on. Begun again at every update, it would never arrive.
      if (from?.laid !== to) {
        const distance = (from?.drawn ?? bottom) - to;
        const zIndex = distance > 0 ? 1 : 0; // a row that climbs passes in front of those that it beat
        tr.animate({ transform: [`translateY(${distance}px)`, "none"], opacity: [old ? 1 : 0, 1], zIndex: [zIndex, zIndex] }, glide);
      }
      if (!old || (row.rank < old.rank && row.score !== old.score)) {
        tr.animate([{ backgroundColor: "var(--flash)", offset: 0 }, { backgroundColor: "var(--flash)", offset: 0.3 }], flashTime);
      }
    }
  }
}
