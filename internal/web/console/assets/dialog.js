// Modal forms. The browser's own dialog keeps the focus inside, and closes on Escape.

import { html, reason } from "./dom.js";
import { refresh } from "./repeat.js";

/** @typedef {import("./dom.js").Child} Child */

/** @param {string} label @param {HTMLElement} control @param {string} [hint] */
export function labelled(label, control, hint) {
  return html("label", { class: "field" }, html("span", {}, label), control, hint && html("small", {}, hint));
}

/**
 * A form whose action may fail, which it then says without losing what was typed.
 * @param {Child[]} content @param {Child[]} buttons @param {() => Promise<unknown>} action
 */
export function form(content, buttons, action) {
  const alert = html("p", { class: "error", role: "alert" });
  const element = html("form", {}, ...content, alert, html("footer", {}, ...buttons));
  element.onsubmit = async (event) => {
    event.preventDefault();
    event.stopPropagation(); // a dialog's form may hold a list of others
    if (element.ariaBusy) return;
    element.ariaBusy = "true";
    alert.textContent = "";
    await action().catch((error) => (alert.textContent = reason(error)));
    element.ariaBusy = null;
  };
  return element;
}

/**
 * Opens a dialog, which closes once its action has succeeded.
 * @param {string} title @param {Child[]} content @param {string} [verb] @param {() => Promise<unknown>} [action]
 */
export function openDialog(title, content, verb, action) {
  const dialog = html("dialog", { "aria-label": title });
  dialog.onclose = () => dialog.remove();
  const buttons = [
    html("button", { type: "button", click: () => dialog.close() }, verb ? "Cancel" : "Close"),
    verb && html("button", { class: "primary" }, verb),
  ];
  dialog.append(form([html("h2", {}, title), ...content], buttons, async () => {
    if (!action) return;
    await action();
    dialog.close();
    refresh();
  }));
  document.body.append(dialog);
  dialog.showModal();
}
