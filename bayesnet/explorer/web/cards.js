// A card for each variable, with a toggle button and a bar for each state.

import { moments } from "./answers.js";
import { shownNodes, variables } from "./contents.js";
import { button, element, part } from "./dom.js";
import { readingField } from "./reading.js";
import { stateRow } from "./row.js";
import { session, show, watch } from "./session.js";
import { reveal } from "./viewport.js";
import { amount, brief, withUnit } from "./wording.js";

const MOST_ANIMATED = 60; // bars: more would slow a click down

export const cards = shownNodes.map(makeCard);

export function showCards() {
  const board = part("cards");
  board.append(...cards);
  board.classList.toggle("animated", board.querySelectorAll(".state").length <= MOST_ANIMATED);
  board.addEventListener("keydown", moveByArrows);
  watch(["selected"], () => lightArcs(session.selected));
}

/** Go to a card, and open its details. @param {number} node */
export function explain(node) {
  show({ selected: node });
  reveal(cards[node]);
}

/** Go to a card, ready to observe it, with the side panel as it was. @param {number} node */
export function goTo(node) {
  const card = cards[node];
  const [heading, first] = card.querySelectorAll("button");
  reveal(card);
  (first ?? heading).focus({ preventScroll: true });
  card.classList.add("sought");
  card.addEventListener("focusout", () => card.classList.remove("sought"), { once: true });
}

/** @param {number} node */
function makeCard(node) {
  const { name, title, kind, description, states, bins, numbers, unit } = variables[node];
  const toggle = () => show({ selected: session.selected === node ? undefined : node });
  const heading = button("", "heading", toggle, `${title}: details`);
  heading.title = `${title}\n${description}`.trimEnd();
  heading.append(element("span", {}, title), element("small", {}, kind === "chance" ? unit : kind));
  const rows = kind === "utility" ? [] : states.map((_, state) => stateRow(node, state));
  const card = element("div", { role: "group", "aria-label": title, "data-name": name }, heading);
  card.append(element("div", { class: "states" }, ...rows));
  styleCard(card, variables[node]);
  const mean = element("span", { class: "mean" });
  const reading = bins && kind === "chance" ? readingField(node) : [];
  if (reading.length || (numbers.length && kind !== "decision")) {
    card.append(element("div", { class: "foot" }, mean, ...reading));
  }
  card.addEventListener("pointerenter", () => lightArcs(node));
  card.addEventListener("pointerleave", () => lightArcs(session.selected));
  watch(["findings", "selected", "target"], () => {
    card.classList.toggle("observed", session.findings.has(node));
    card.classList.toggle("selected", node === session.selected);
    card.classList.toggle("target", node === session.target?.node);
    if (numbers.length) mean.textContent = meanText(node);
  });
  return card;
}

/** @param {HTMLElement} card @param {Variable} variable */
function styleCard(card, { title, kind, box: [left, top, width, height], crowded, hidden, color }) {
  const letters = Math.max(...title.split(" ").map((word) => word.length), title.length / 2);
  card.className = `card ${kind} ${crowded ? "crowded" : ""} ${hidden ? "latent" : ""}`;
  card.style.cssText = `--at: ${top}px auto auto ${left}px; --width: ${width}px; --height: ${height}px`;
  card.style.setProperty("--letters", String(letters));
  card.style.setProperty("--tint", color);
}

/** @param {number} node */
function meanText(node) {
  const { mean, sd } = moments(node, session.answer);
  if (variables[node].kind === "utility") return withUnit(amount(mean), variables[node].unit);
  if (session.findings.get(node)?.typed) return "entered";
  return `mean ${brief(mean, 3)}${sd ? ` ± ${brief(sd, 2)}` : ""}`;
}

/** Make one variable's arcs stand out, or nobody's. @param {number} [node] */
function lightArcs(node) {
  const arcs = part("arcs");
  for (const arc of arcs.querySelectorAll(".lit")) arc.classList.remove("lit");
  for (const arc of arcs.querySelectorAll(`[data-ends~="${node}"]`)) arc.classList.add("lit");
}

/** Up and down move within a card; left and right, from card to card. @param {KeyboardEvent} event */
function moveByArrows(event) {
  const from = event.target;
  if (!(from instanceof HTMLElement) || event.altKey || event.metaKey) return;
  if (from instanceof HTMLInputElement && event.key !== "ArrowUp") return;
  const card = from.closest(".card");
  const controls = [...(card?.querySelectorAll("button, input") ?? [])];
  const next = {
    ArrowUp: controls[controls.indexOf(from) - 1],
    ArrowDown: controls[controls.indexOf(from) + 1],
    ArrowLeft: card?.previousElementSibling?.querySelector("button"),
    ArrowRight: card?.nextElementSibling?.querySelector("button"),
  }[event.key];
  if (!(next instanceof HTMLElement)) return;
  event.preventDefault();
  next.focus();
}
