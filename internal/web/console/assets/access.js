// The password, and what its role may do. The server enforces roles: this only keeps useless controls off the page.

import { get, hasStatus, usePassword } from "./api.js";
import { form, labelled } from "./dialog.js";
import { fill, html, notice, reason } from "./dom.js";
import { repeat } from "./repeat.js";

const roles = ["reader", "writer", "admin"];
const retryPause = 1500;

// Session storage lasts through a reload, and ends with the tab.
const key = "laurel-password";
let role = "";

/** @param {"writer" | "admin"} needed */
export const may = (needed) => roles.indexOf(role) >= roles.indexOf(needed);

export const hasPassword = () => sessionStorage.getItem(key) !== null;

export function signOut() {
  sessionStorage.removeItem(key);
  location.reload();
}

/** @param {string | null} password */
async function learnRole(password) {
  if (password !== null) usePassword(password);
  ({ role } = await get(["server"], {}));
}

/** Waits until the server answers, and has been given a password if it wants one. @param {HTMLElement} main */
export async function signIn(main) {
  const waiting = new AbortController();
  repeat(retryPause, waiting.signal, () => learnRole(sessionStorage.getItem(key)).then(() => waiting.abort()), (error) => {
    if (hasStatus(error, 401)) waiting.abort();
    else fill(main, notice("Waiting for the server", html("p", {}, reason(error))));
  });
  await new Promise((done) => waiting.signal.addEventListener("abort", done));
  if (!role) await askForPassword(main);
}

/** @param {HTMLElement} main */
async function askForPassword(main) {
  const input = html("input", { type: "password", name: "password", required: true, autocomplete: "current-password" });
  document.body.classList.add("locked");
  await new Promise((done) => {
    const content = [html("h1", {}, "Sign in"), html("p", {}, "This server has a password. A reader’s, a writer’s or an admin’s will do."), labelled("Password", input)];
    fill(main, html("div", { class: "card signin" }, form(content, [html("button", { class: "primary" }, "Sign in")], async () => {
      await learnRole(input.value).catch((error) => {
        input.select();
        throw hasStatus(error, 401) ? new Error("That is not one of this server’s passwords.") : error;
      });
      done(sessionStorage.setItem(key, input.value));
    })));
    input.focus();
  });
  document.body.classList.remove("locked");
}
