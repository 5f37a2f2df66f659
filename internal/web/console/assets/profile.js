// A member's name and picture.

import { hueOf } from "./colour.js";
import { html } from "./dom.js";

/** @typedef {Pick<import("./api.js").Row, "member" | "profile">} Someone */

const graphemes = new Intl.Segmenter();

/** @param {string} text */
const firstOf = (text) => graphemes.segment(text).containing(0)?.segment ?? "";

/** A sealed row has no member once that is erased, and one of only spaces would not be seen. @param {Someone} row */
const nameOf = ({ profile, member }) => profile?.name?.trim() || (member === null ? "Erased" : member.trim() ? member : `“${member}”`);

/**
 * A player may choose the address, so it must not reach another host, which would
 * learn who is watching, nor this server's API. A proxy can serve /avatars/.
 * @param {string} source
 */
function isPicture(source) {
  return /^data:image\//.test(source) || /^\/avatars(\/[\w-][\w.-]*)+$/.test(source);
}

/** @param {Someone} row */
export function avatar(row) {
  const given = row.profile?.avatar ?? "";
  const emoji = given === firstOf(given) && /\p{Extended_Pictographic}|\p{Regional_Indicator}/u.test(given);
  const words = nameOf(row).split(/[^\p{L}\p{M}\p{N}]+/u).filter(Boolean);
  const initials = words.slice(0, 2).map(firstOf).join("").toUpperCase() || firstOf(nameOf(row));
  const disc = html("span", { class: emoji ? "avatar emoji" : "avatar", "aria-hidden": "true", "--hue": hueOf(row.member ?? "") }, emoji ? given : initials);
  if (isPicture(given)) html("img", { src: given, alt: "", load: (event) => disc.replaceChildren(/** @type {Node} */ (event.target)) });
  return disc;
}

/** The name, and the member if that differs. bdi keeps right-to-left text from turning its neighbours round. @param {Someone} row */
export function names(row) {
  const name = nameOf(row);
  return html("span", { class: "names" }, html("bdi", { class: "name" }, name), name !== row.member && row.member && html("bdi", { class: "id" }, row.member));
}
