// Finding variables by name, label or group. Enter goes to each match in turn.

import { cards, explain } from "./cards.js";
import { shownNodes, variables } from "./contents.js";
import { part } from "./dom.js";

export function offerSearch() {
  const input = part("search");
  const keys = variables.map(({ name, title, group }) => [name, title, group].map(folded));
  /** @type {number[]} */
  let matches = [];
  let next = 0;
  /** @param {string} typed */
  const find = (typed) => {
    const wanted = folded(typed);
    const found = keys.map((texts) => texts.some((text) => text.includes(wanted)));
    matches = shownNodes.filter((node) => wanted && found[node]);
    matches.sort((a, b) => closeness(b) - closeness(a));
    next = 0;
    for (const node of shownNodes) cards[node].classList.toggle("unmatched", !found[node]);
    part("matches").textContent = wanted ? `${matches.length || "none"} found` : "";
  };
  const clear = () => {
    input.value = "";
    find("");
  };
  input.addEventListener("input", () => find(input.value));
  input.addEventListener("keydown", (event) => {
    if (event.key === "Escape" && input.value) {
      event.stopPropagation();
      clear();
    }
    if (event.key !== "Enter" || !matches.length) return;
    event.preventDefault();
    const node = matches[next];
    part("matches").textContent = `${next + 1} of ${matches.length}`;
    next = (next + 1) % matches.length;
    explain(node);
    if (matches.length > 1 && closeness(node) < 2) return;
    clear();
    cards[node].querySelector("button")?.focus();
  });
  /** How many tests a variable passes, of which each is stricter than the last. @param {number} node */
  const closeness = (node) => {
    const [typed, names] = [input.value.trim(), [variables[node].name, variables[node].title]];
    return [
      keys[node].some((key) => key.startsWith(folded(typed))),
      keys[node].slice(0, 2).includes(folded(typed)),
      names.some((name) => name.toLowerCase() === typed.toLowerCase()),
      names.includes(typed),
    ].filter(Boolean).length;
  };
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target instanceof HTMLInputElement) return;
    event.preventDefault();
    input.select();
  });
}

/** Without letter case, accents, spaces, underscores and brackets. @param {string} text */
function folded(text) {
  return text
    .normalize("NFD")
    .replace(/[\p{M}\s_[\],]/gu, "")
    .toLowerCase();
}
