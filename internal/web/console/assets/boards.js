// The list of boards, and its search.

import { may } from "./access.js";
import { go, link, opening, param, params, whenever } from "./address.js";
import { get } from "./api.js";
import { openCreate } from "./create.js";
import { button, fill, html, icon, reason, refill } from "./dom.js";
import { grouped } from "./format.js";
import { repeat } from "./repeat.js";

const pause = 5000;
const maxListed = 200;

export const createButton = () => may("writer") && button("plus", "New board", openCreate);

/** @param {HTMLElement} element @param {AbortSignal} signal */
export function showBoards(element, signal) {
  const input = html("input", {
    type: "search", name: "prefix", placeholder: "Search boards", "aria-label": "Search boards by the start of their names",
    autocomplete: "off", autocapitalize: "off",
  });
  input.oninput = () => go({ prefix: input.value }, "replaceState");
  const list = html("ul");
  /** @param {string} text */
  const remark = (text) => html("li", { class: "remark" }, text);
  fill(element, html("div", { class: "search" }, icon("search"), input), createButton(), list);

  whenever(["db", "prefix", "board"], signal, (signal) => {
    const prefix = (input.value = param("prefix"));
    repeat(pause, signal, async () => {
      /** @type {{boards: {name: string, rows: number}[]}} */
      const { boards } = await get(["boards"], { ...params(["db"]), prefix, count: maxListed }, signal);
      if (!param("board") && !prefix && boards[0]) return go({ board: boards[0].name }, "replaceState");
      refill(list, [boards, prefix, param("board")], () => [
        ...boards.map(({ name, rows }) => html("li", {},
          link(opening(name), { id: `board-${name}`, title: name, "aria-current": name === param("board") && "page" }, html("bdi", {}, name), html("small", {}, grouped(rows))))),
        boards.length === 0 && remark(prefix ? "No board’s name starts with that." : "No boards yet."),
        boards.length === maxListed && remark("Search to see the rest."),
      ]);
    }, (error) => refill(list, reason(error), () => [remark(reason(error))]));
  });
}
