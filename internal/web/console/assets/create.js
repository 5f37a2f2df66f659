// The form that creates a board.

import { go, opening, params } from "./address.js";
import { request } from "./api.js";
import { labelled, openDialog } from "./dialog.js";
import { html } from "./dom.js";
import { templates } from "./templates.js";

/** JSON with a line for each rule. @param {object} definition */
function spelt(definition) {
  return `{\n${Object.entries(definition).map(([name, value]) => `  "${name}": ${JSON.stringify(value)}`).join(",\n")}\n}`;
}

export function openCreate() {
  const name = html("input", { name: "name", required: true, autocomplete: "off", autocapitalize: "off", spellcheck: "false" });
  const definition = html("textarea", { name: "definition", rows: 8, spellcheck: "false" });
  const choices = templates.map((template, i) => {
    const change = () => (definition.value = spelt({ ...template.definition, public: false }));
    if (i === 0) change();
    return html("label", { class: "choice" },
      html("span", { class: "mark", "aria-hidden": "true" }, template.mark),
      html("span", {}, html("strong", {}, template.name), html("small", {}, template.about)),
      html("input", { type: "radio", name: "template", value: template.name, checked: i === 0, change }));
  });
  openDialog("New board", [
    labelled("Name", name),
    html("fieldset", {}, html("legend", {}, "Template"), ...choices),
    html("details", {}, html("summary", {}, "Edit the definition"), labelled("JSON, as LB.CREATE takes it", definition)),
  ], "Create", async () => {
    await request(["boards", name.value], { method: "PUT", query: params(["db"]), body: definition.value });
    go(opening(name.value));
  });
}
