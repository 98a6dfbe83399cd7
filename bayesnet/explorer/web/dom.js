// Building the page. Text enters it as text nodes and attributes, and is never read as markup.

import { movement } from "./wording.js";

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Record<string, string>} [attributes] @param {(Node | string)[]} children
 */
export function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

/** @param {string} text @param {string} classes @param {(click: MouseEvent) => void} action
 * @param {string} [label] its name for a screen reader */
export function button(text, classes, action, label) {
  const made = element("button", { class: classes }, text);
  made.addEventListener("click", action);
  if (label) made.ariaLabel = label;
  return made;
}

/** A table's row. @param {Node | string} heading @param {(HTMLElement | string)[]} contents */
export function tableRow(heading, contents, attributes = {}) {
  const cells = contents.map((content) => element("td", {}, content));
  return element("tr", attributes, element("th", { scope: "row" }, heading), ...cells);
}

/** How far a probability moved. @param {number} from @param {number} to */
export function moveMark(from, to) {
  return element("span", { class: to > from ? "up" : "down" }, movement(from, to) || "none");
}

/** A number in large type after its name, or nothing.
 * @param {HTMLElement} line @param {string} name @param {string} figure */
export function showFigure(line, name, figure) {
  const parts = [element("span", { class: "wide clipped" }, name), element("strong", {}, figure)];
  line.replaceChildren(...(figure ? parts : []));
}

/** A part of page.html, typed as the kind that has a value. @param {string} id */
export function part(id) {
  return /** @type {HTMLInputElement} */ (document.getElementById(id));
}

/** A bar, as long as its share of 1. @param {number} share */
export function meter(share) {
  return element("span", { class: "meter", "aria-hidden": "true", style: `--p: ${share}` });
}

/** Replace what a part holds. If that had the focus, it goes to the control now in the same place.
 * @param {HTMLElement} parent @param {Element[]} children */
export function refill(parent, children) {
  const controls = () => [...parent.querySelectorAll("button")];
  const focused = controls().findIndex((control) => control.isSameNode(document.activeElement));
  const kept = new Set(children); // left where they are, they cost the browser nothing
  for (const old of [...parent.children]) if (!kept.has(old)) old.remove();
  children.forEach((child, place) => {
    if (parent.children[place] !== child) parent.insertBefore(child, parent.children[place]);
  });
  if (focused < 0) return;
  const next = controls()[focused] ?? controls().pop() ?? parent.closest("section");
  next?.focus({ preventScroll: true });
}
