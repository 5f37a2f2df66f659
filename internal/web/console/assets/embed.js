// The live table alone. It never holds a password, since any site may frame it.

import { count, param } from "./address.js";
import { byId } from "./dom.js";
import { showStandings } from "./standings.js";
import { Table } from "./table.js";

const board = decodeURIComponent(location.pathname.slice("/embed/".length));
const title = param("title") || board;
document.title = byId("title").textContent = title;
document.body.dataset.theme = param("theme");
document.body.classList.toggle("overlay", Boolean(param("overlay")));
document.documentElement.style.setProperty("--rows", String(count()));

// A board's definition is not public, so the address names its fields.
const table = new Table(title, param("fields").split(",").filter(Boolean));
table.choose(param("member"));
showStandings(board, table, param("with") || "profile,tier", { body: byId("rows"), status: byId("status") }, new AbortController().signal);
