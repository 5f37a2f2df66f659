// Ways to take a view elsewhere: as a file, or in a frame.

import { count, param, view } from "./address.js";
import { request, search } from "./api.js";
import { labelled, openDialog } from "./dialog.js";
import { html } from "./dom.js";

/** @typedef {import("./api.js").Board} Board */

const savingTime = 60_000; // a browser does not say when it has finished with a file

/** @param {Board} board */
export function openExport(board) {
  const format = html("select", { name: "format" }, html("option", { value: "csv" }, "CSV, for a spreadsheet"), html("option", { value: "jsonl" }, "JSON Lines"));
  openDialog("Export", [html("p", {}, "Every row of this view, as it stands at one moment."), labelled("Format", format)], "Download", async () => {
    // A plain link could not send the password.
    const response = await request(["boards", board.name, "export"], { query: { ...view(), format: format.value } });
    const href = URL.createObjectURL(await response.blob());
    html("a", { href, download: `${board.name}.${format.value}` }).click();
    setTimeout(() => URL.revokeObjectURL(href), savingTime);
  });
}

/** @param {Board} board @param {string} extras */
export function openEmbed({ name, definition }, extras) {
  const query = { ...view(), count: count(), fields: definition.fields.map((field) => field.name).join(), with: extras, theme: param("theme") };
  /** @param {import("./api.js").Query} more */
  const address = (more) => `${location.origin}/embed/${encodeURIComponent(name)}${search({ ...query, ...more })}`;
  /** @param {string} text */
  const copyable = (text) => {
    const area = html("textarea", { readonly: true, rows: 3 }, text);
    area.onfocus = () => area.select();
    return area;
  };
  openDialog("Embed", [
    !definition.public && html("p", {}, "This board is not public. On a server with a password, it can be embedded once its definition says ", html("code", {}, '"public": true'), "."),
    labelled("In a web page", copyable(`<iframe src="${address({})}" title="Leaderboard" width="480" height="${100 + 44 * count()}"></iframe>`)),
    labelled("As a stream overlay", copyable(address({ theme: "dark", overlay: 1 })), "Add it as a browser source. Its background is clear."),
    html("a", { href: address({}), target: "_blank" }, "Open it in a new tab"),
  ]);
}
