// Starts the console.

import { hasPassword, signIn, signOut } from "./access.js";
import { count, go, param, whenever } from "./address.js";
import { showBoard } from "./board.js";
import { createButton, showBoards } from "./boards.js";
import { byId, fill, html, icon, notice } from "./dom.js";
import { showServer } from "./server.js";

const { signal } = new AbortController();
const main = byId("main");

/** @param {string} symbol @param {string} label @param {() => void} click */
const tool = (symbol, label, click) => html("button", { class: "plain", "aria-label": label, title: label, click }, icon(symbol));

function switchTheme() {
  const [usual, other] = matchMedia("(prefers-color-scheme: dark)").matches ? ["dark", "light"] : ["light", "dark"];
  go({ theme: (param("theme") || usual) === usual ? other : "" }, "replaceState");
}

whenever(["theme"], signal, () => (document.body.dataset.theme = param("theme")));
byId("tools").append(tool("theme", "Switch between light and dark", switchTheme));

await signIn(main);
if (hasPassword()) byId("tools").append(tool("leave", "Sign out", signOut));

whenever(["wall", "count"], signal, () => {
  document.body.classList.toggle("wall", Boolean(param("wall")));
  document.documentElement.style.setProperty("--rows", String(count()));
});
addEventListener("keydown", (event) => event.key === "Escape" && param("wall") && go({ wall: "" }));

showBoards(byId("boards"), signal);
showServer(byId("server"), signal);
whenever(["db", "board"], signal, (signal) => {
  const board = param("board");
  document.title = board ? `${board} · Laurel` : "Laurel";
  if (board) showBoard(board, main, signal);
  else fill(main, notice("Welcome to Laurel", html("p", {}, "Boards and sorted sets appear here as soon as they exist."), createButton()));
});
