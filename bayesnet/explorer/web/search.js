// Finding variables by name, label or group. Enter goes to each match in turn.

import { field, part } from "./dom.js";

/** @param {Variable[]} variables @param {HTMLElement[]} cards @param {(node: number) => void} goTo */
export function offerSearch(variables, cards, goTo) {
  const input = field("search");
  const keys = variables.map(({ name, title, group = "" }) => [name, title, group].map(folded));
  /** @type {number[]} */
  let matches = [];
  let next = 0;
  input.addEventListener("input", () => {
    const wanted = folded(input.value);
    const found = keys.map((texts) => texts.some((text) => text.includes(wanted)));
    /** @param {number} node */
    const isExact = (node) => Number(keys[node].includes(wanted));
    matches = [...keys.keys()].filter((node) => wanted && found[node]);
    matches.sort((a, b) => isExact(b) - isExact(a));
    next = 0;
    cards.forEach((card, node) => {
      card.classList.toggle("unmatched", !found[node]);
    });
    part("matches").textContent = wanted ? `${matches.length || "none"} found` : "";
  });
  input.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || !matches.length) return;
    event.preventDefault();
    const node = matches[next];
    part("matches").textContent = `${next + 1} of ${matches.length}`;
    next = (next + 1) % matches.length;
    goTo(node);
    if (matches.length > 1 && !isNamedInFull(node)) return;
    input.value = "";
    input.dispatchEvent(new Event("input"));
    cards[node].querySelector("button")?.focus();
  });
  /** @param {number} node */
  const isNamedInFull = (node) => keys[node].slice(0, 2).includes(folded(input.value));
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target instanceof HTMLInputElement) return;
    event.preventDefault();
    input.select();
  });
}

/** Without letter case, accents, spaces and underscores. @param {string} text */
function folded(text) {
  return text
    .normalize("NFD")
    .replace(/[\p{M}\s_]/gu, "")
    .toLowerCase();
}
