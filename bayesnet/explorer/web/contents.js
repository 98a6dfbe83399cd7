// What Python wrote into the page, which types.d.ts describes.

/** @type {Contents} */
export const contents = JSON.parse(document.getElementById("contents")?.textContent ?? "");
export const { variables, plan } = contents;
export const { decisions = [], unheeded = [] } = plan;
export const shownNodes = [...variables.keys()];
export const utilities = shownNodes.filter((node) => variables[node].kind === "utility");
export const tableValues = Array.isArray(plan.values) ? plan.values : await unpacked(plan.values);

/** @param {number} node */
export function isChance(node) {
  return variables[node].kind === "chance";
}

/** @param {string} base64 */
async function unpacked(base64) {
  const packed = new Blob([Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0))]);
  const bytes = new Response(packed.stream().pipeThrough(new DecompressionStream("deflate")));
  return [...new Float64Array(await bytes.arrayBuffer())];
}
