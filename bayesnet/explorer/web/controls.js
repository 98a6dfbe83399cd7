// What belongs to no one view: undoing, the notice, the theme, and finding a variable.

import { cards, explain } from "./cards.js";
import { contents, shownNodes, variables } from "./contents.js";
import { button, element, part, refill } from "./dom.js";
import { retrace, session, show, trail, watch } from "./session.js";

part("description").textContent = contents.description;
part("about").hidden = !contents.description;

for (const way of /** @type {const} */ (["undo", "redo"])) {
  part(way).addEventListener("click", () => retrace(way));
  watch(["findings", "scenarios", "pinned", "target"], () => {
    part(way).ariaDisabled = String(!trail[way].length);
  });
}
document.addEventListener("keydown", (event) => {
  if (document.querySelector("dialog[open]")) return;
  const [key, { target }] = [event.key.toLowerCase(), event];
  if (key === "/" && !(target instanceof HTMLInputElement)) {
    event.preventDefault();
    part("search").select();
  }
  if (key === "escape") show(session.notice ? { notice: undefined } : { selected: undefined });
  if (!(event.ctrlKey || event.metaKey) || event.altKey || !["z", "y"].includes(key)) return;
  // Text that is still being typed has the browser's own undo.
  if (target instanceof HTMLInputElement && target.value !== target.defaultValue) return;
  event.preventDefault();
  retrace(key === "y" || event.shiftKey ? "redo" : "undo");
});
part("skip").addEventListener("click", () => part("findings").focus());
part("theme").addEventListener("click", () => {
  const { style } = document.documentElement;
  const other = matchMedia("(prefers-color-scheme: dark)").matches ? "light" : "dark";
  style.colorScheme = style.colorScheme ? "" : other;
});

let isPointerLow = false;
document.addEventListener("pointerdown", ({ clientY }) => {
  isPointerLow = clientY > window.innerHeight / 2;
});
watch(["notice"], () => {
  if (!session.notice) return refill(part("notice"), []);
  part("notice").classList.toggle("high", isPointerLow);
  refill(part("notice"), [
    element("p", {}, session.notice.message),
    ...session.notice.offers.map(({ words, take }) => button(words, "", take)),
    button("Close", "", () => show({ notice: undefined })),
  ]);
});

const searchField = part("search");
const searchKeys = variables.map(({ name, title, group }) => [name, title, group].map(folded));
/** The best first. Enter goes to each in turn. @type {number[]} */
let matches = [];
let visited = 0;
searchField.addEventListener("input", () => search(searchField.value));
searchField.addEventListener("keydown", (event) => {
  if (event.key === "Escape" && searchField.value) {
    event.stopPropagation();
    search("");
  }
  if (event.key !== "Enter" || !matches.length) return;
  event.preventDefault();
  const place = visited++ % matches.length;
  const node = matches[place];
  part("matches").textContent = `${place + 1} of ${matches.length}`;
  explain(node);
  if (matches.length > 1 && closeness(node) < 2) return;
  search("");
  cards[node].querySelector("button")?.focus();
});

/** By name, label or group. @param {string} typed */
function search(typed) {
  if (!typed) searchField.value = "";
  const wanted = folded(typed);
  const found = searchKeys.map((keys) => keys.some((key) => key.includes(wanted)));
  matches = shownNodes.filter((node) => wanted && found[node]);
  matches.sort((a, b) => closeness(b) - closeness(a));
  visited = 0;
  for (const node of shownNodes) cards[node].classList.toggle("unmatched", !found[node]);
  part("matches").textContent = wanted ? `${matches.length || "none"} found` : "";
}

/** How many tests a variable passes, of which each is stricter than the last. @param {number} node */
function closeness(node) {
  const [typed, names] = [searchField.value.trim(), [variables[node].name, variables[node].title]];
  return [
    searchKeys[node].some((key) => key.startsWith(folded(typed))),
    names.map(folded).includes(folded(typed)),
    names.some((name) => name.toLowerCase() === typed.toLowerCase()),
    names.includes(typed),
  ].filter(Boolean).length;
}

/** Without letter case, accents, spaces, underscores and brackets. @param {string} text */
function folded(text) {
  return text
    .normalize("NFD")
    .replace(/[\p{M}\s_[\],]/gu, "")
    .toLowerCase();
}
