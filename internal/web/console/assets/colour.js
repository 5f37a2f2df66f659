// Colours that follow from names, so that they are the same on every page.

/** @param {string} name */
export function hueOf(name) {
  let hash = 0;
  for (const character of name) hash = Math.imul(hash ^ (character.codePointAt(0) ?? 0), 0x01000193);
  return (hash >>> 0) % 360;
}

/** The chroma and hue of tiers whose names promise a colour. */
const materials = new Map([
  ["legend", [0.17, 315]], ["master", [0.16, 20]], ["diamond", [0.11, 225]], ["platinum", [0.06, 190]],
  ["gold", [0.14, 88]], ["silver", [0.02, 250]], ["bronze", [0.09, 48]], ["promotion", [0.13, 155]], ["relegation", [0.15, 25]],
]);

/** The styles that the class "tinted" reads. @param {string | null | undefined} tier */
export function tint(tier) {
  const [chroma, hue] = tier ? (materials.get(tier.toLowerCase()) ?? [0.11, hueOf(tier)]) : [0.06, 160];
  return { "--chroma": chroma, "--hue": hue };
}
