// The cluster's nodes, as the one that serves this page sees them.

import { html } from "./dom.js";
import { grouped } from "./format.js";

/** @typedef {{name: string, address: string, role: string, voter: boolean, self: boolean, lag: number | null, problem?: string}} Node */

/** @param {Node[]} nodes */
export function drawNodes(nodes) {
  return [
    html("h2", {}, "Nodes"),
    ...(nodes.some((node) => node.role === "leader") ? [] : [html("p", { class: "pulse stopped" }, "No leader, so no writes")]),
    html("ul", { class: "nodes" }, ...nodes.map(drawNode)),
  ];
}

/** @param {Node} node */
function drawNode({ name, address, role, voter, self, lag, problem }) {
  const alone = !name;
  const facts = [voter ? "votes" : "no vote", role !== "leader" && lag !== null && (lag ? `${grouped(lag)} behind` : "up to date")];
  return html("li", { class: `${role} ${problem ? "troubled" : ""}`, title: `${name} ${address}`.trim() },
    html("span", { class: "who" }, html("b", {}, name || address), self && !alone && html("small", {}, "this node")),
    html("span", { class: "role" }, alone ? "alone" : role),
    !alone && html("small", {}, facts.filter(Boolean).join(" · "), problem && html("span", { class: "problem" }, ` · ${problem}`)));
}
