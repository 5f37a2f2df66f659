// Correcting scores, and hiding members.

import { params } from "./address.js";
import { get, request } from "./api.js";
import { form, labelled, openDialog } from "./dialog.js";
import { fill, html, icon, notice, reason } from "./dom.js";
import { titled } from "./format.js";
import { refresh } from "./repeat.js";

/** @typedef {import("./api.js").Board} Board */

const maxListed = 200;

/** @param {Board} board @param {string} member @param {import("./api.js").Row} row @param {string | null | undefined} period the one that was shown, which may have ended since */
export function openCorrect(board, member, row, period) {
  const values = row.score.split(",");
  const fields = board.definition.fields.map(({ name }, i) => ({ name, input: html("input", { name, value: values[i], required: true, autocomplete: "off" }) }));
  openDialog("Correct a score", [
    html("p", {}, "This replaces the score of ", html("bdi", {}, member), period && ` in period ${period}`, ", even if it is worse."),
    ...fields.map(({ name, input }) => labelled(titled(name), input)),
  ], "Save", () => request(["boards", board.name, "members", member], {
    method: "PUT", query: { ...params(["db"]), period: period ?? "" }, body: JSON.stringify({ score: fields.map(({ input }) => input.value.trim()), meta: row.meta ?? undefined }),
  }));
}

/** @param {Board} board @param {string} member @param {"PUT" | "DELETE"} method */
const setHidden = (board, member, method) => request(["boards", board.name, "hidden", member], { method, query: params(["db"]) });

/** @param {Board} board @param {string} member */
export function openHide(board, member) {
  openDialog("Hide a member", [
    html("p", {}, html("bdi", {}, member), " leaves this board’s standings, and the others move up. Its scores are still recorded, and you can show it again under Hidden."),
  ], "Hide", () => setHidden(board, member, "PUT"));
}

/** @param {Board} board */
export function openHidden(board) {
  const list = html("div", { class: "hidden-members" }, html("div", { class: "skeleton", "--rows": 1 }));
  const filter = html("input", { type: "search", input: () => draw() });
  /** @type {string[]} */
  let hidden = [];
  const draw = () => {
    const matches = hidden.filter((member) => member.includes(filter.value));
    fill(list,
      ...matches.slice(0, maxListed).map((member) => form([html("bdi", {}, member)], [html("button", {}, icon("show"), "Show")], async () => {
        await setHidden(board, member, "DELETE");
        hidden = hidden.filter((other) => other !== member);
        draw();
        filter.focus();
        refresh();
      })),
      matches.length === 0 && notice(hidden.length ? "No match" : "Nobody is hidden"),
      matches.length > maxListed && html("small", {}, "Search to see the rest."));
  };
  openDialog("Hidden members", [labelled("Search", filter), list]);
  get(["boards", board.name, "hidden"], params(["db"])).then((reply) => {
    hidden = reply.members;
    draw();
  }, (error) => fill(list, notice("No answer", html("p", {}, reason(error)))));
}
