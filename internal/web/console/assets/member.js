// Finds a member, and shows who is around it.

import { may } from "./access.js";
import { go, link, param, view, viewNames, whenever } from "./address.js";
import { get } from "./api.js";
import { button, byId, fill, html, icon, notice, reason, refill } from "./dom.js";
import { fieldText, firstField, grouped } from "./format.js";
import { openCorrect, openHide } from "./moderate.js";
import { avatar, names } from "./profile.js";
import { repeat } from "./repeat.js";
import { tierBadge } from "./table.js";

/** @typedef {import("./api.js").Board} Board */
/** @typedef {import("./api.js").Row} Row */

const pause = 1500;
const neighbours = 5;

/**
 * @param {Board} board @param {HTMLElement} element @param {(label: string) => import("./table.js").Table} newTable
 * @param {string} extras @param {AbortSignal} signal
 */
export function showMember(board, element, newTable, extras, signal) {
  const input = html("input", {
    type: "search", name: "member", placeholder: "Member ID", "aria-labelledby": "find", autocomplete: "off", autocapitalize: "off", spellcheck: "false",
  });
  input.oninput = () => input.value || go({ member: "" });
  const finder = html("form", { class: "search", role: "search" }, icon("search"), input, html("button", {}, "Find"));
  finder.onsubmit = (event) => {
    event.preventDefault();
    go({ member: input.value });
  };
  const found = html("div", { id: "found" });
  fill(element, html("h2", { id: "find" }, "Find a member"), finder, found);

  whenever([...viewNames, "member"], signal, (signal) => {
    const member = (input.value = param("member"));
    if (!member) return fill(found);
    const [summary, around, actions] = [html("div"), html("div", { class: "rows" }), html("div", { class: "actions" })];
    const table = newTable(`Around ${member}`);
    table.choose(member);
    fill(found, summary, around, actions);
    /** @param {string} title @param {string} advice */
    const absent = (title, advice) => {
      refill(summary, advice, () => [notice(title, html("p", {}, advice))]);
      fill(around);
      refill(actions, null, () => []);
    };

    repeat(pause, signal, async () => {
      const query = { ...view(), count: neighbours, with: `${extras && `${extras},`}percentile,time,meta` };
      /** @type {import("./api.js").List} */
      const { rows, total, period } = await get(["boards", board.name, "members", member, "around"], query, signal);
      const row = rows.find((each) => each.member === member);
      if (!row) return absent("Not in this view", `“${member}” has no score here, or is hidden.`);
      refill(summary, [row, total], () => describe(board, row, total));
      if (!table.element.isConnected) fill(around, table.element);
      table.show(rows.map(({ change, ...rest }) => rest));
      refill(actions, [row.score, period], () => actionsOn(board, member, row, period));
    }, (error) => absent("No answer", reason(error)));
  });
  // On a narrow screen the panel is below the table, where a choice would go unseen.
  whenever(["member"], signal, () => param("member") && byId("member").scrollIntoView({ block: "nearest" }));
}

/** @param {[string, string | null | undefined][]} pairs */
const terms = (pairs) => pairs.flatMap(([term, value]) => (value ? [[html("dt", {}, term), html("dd", {}, value)]] : []));

/** @param {Board} board @param {Row} row @param {number} total */
function describe(board, row, total) {
  return [
    html("div", { class: "portrait" }, avatar(row), names(row), row.tier && tierBadge(row.tier)),
    html("dl", { class: "figures" }, ...terms([
      [`Rank of ${grouped(total)}`, grouped(row.rank)],
      ["Score", fieldText(firstField(row.score), board.definition.fields[0]?.name)],
      ["Ahead of", `${row.percentile ?? 0}%`],
    ]).map((pair) => html("div", {}, ...pair))),
    html("dl", { class: "pairs" }, ...terms([
      ["Reached", row.time && new Date(row.time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" })],
      ["Meta", row.meta],
    ]).flat()),
  ];
}

/** @param {Board} board @param {string} member @param {Row} row @param {string | null | undefined} period */
function actionsOn(board, member, row, period) {
  const moderates = may("admin") && !board.sortedSet && !param("sealed");
  // A window's scores follow from its periods', and a publication ignores corrections.
  const correctable = moderates && !param("window") && !param("published");
  return [
    correctable && Object.assign(button("correct", "Correct", () => openCorrect(board, member, row, period)), { id: "correct" }),
    moderates && Object.assign(button("hide", "Hide", () => openHide(board, member)), { id: "hide" }),
    board.definition.cohorts && !param("window") && !param("cohort") && link({ cohort: member, segment: "", tier: "" }, { id: "cohort" }, "Its cohort"),
  ];
}
