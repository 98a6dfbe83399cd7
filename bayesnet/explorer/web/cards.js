// A card for each variable, with a toggle button and a bar for each state, and a field for a number.

import { moments } from "./answers.js";
import { shownNodes, variables } from "./contents.js";
import { button, element, part } from "./dom.js";
import { readTyped } from "./evidence.js";
import { afterClick } from "./pointer.js";
import { baseline, enter, session, show, watch } from "./session.js";
import { reveal } from "./viewport.js";
import { amount, brief, findingText, movement, percent, withUnit } from "./wording.js";

const MOST_ANIMATED = 60; // bars: more would slow a click down
const LEAST_ON_CELLS = 1e-9; // the digits of a number's rarer intervals do not hold

export const cards = shownNodes.map(makeCard);
const board = part("cards");
board.append(...cards);
board.classList.toggle("animated", board.querySelectorAll(".state").length <= MOST_ANIMATED);
board.addEventListener("keydown", moveByArrows);
watch(["selected"], () => lightArcs(session.selected));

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
  const heading = button("", "heading row", toggle, `${title}: details`);
  heading.title = `${title}\n${description}`.trimEnd();
  heading.append(element("span", { class: "wide" }, title));
  heading.append(element("small", {}, kind === "chance" ? unit : kind));
  const rows = kind === "utility" ? [] : states.map((_, state) => stateRow(node, state));
  const card = element("div", { role: "group", "aria-label": title, "data-name": name }, heading);
  card.append(element("div", { class: "states" }, ...rows));
  styleCard(card, variables[node]);
  const mean = element("span", { class: "mean hint wide clipped" });
  const reading = bins && kind === "chance" ? readingField(node) : [];
  if (reading.length || (numbers.length && kind !== "decision")) {
    card.append(element("div", { class: "foot row" }, mean, ...reading));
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

/** A toggle button whose background is its bar. @param {number} node @param {number} state */
function stateRow(node, state) {
  const { stateTitles, kind, crowded, cells } = variables[node];
  const [name, isOption] = [findingText(node, { state }), kind === "decision"];
  const isSet = () => session.findings.get(node)?.state === state;
  /** As a press began. @type {boolean | undefined} */
  let wasSet;
  const row = button("", "", (click) => {
    // A number that was typed is entered as the click begins, and may have set this very state.
    const wanted = !((click.detail ? wasSet : undefined) ?? isSet());
    wasSet = undefined;
    if (wanted !== isSet()) enter(node, wanted ? { state } : undefined);
  });
  row.addEventListener("mousedown", () => (wasSet = isSet()));
  if (crowded) row.title = stateTitles[state];
  const [small, large] = [new Text(), new Text()];
  row.append(
    element("span", { class: `name wide ${crowded ? "clipped" : ""}` }, stateTitles[state]),
    element("small", {}, small),
    element("span", { class: "value" }, large),
  );
  // A click costs the browser more than it costs inference, so only what changes is touched.
  /** @param {string} attribute @param {unknown} value */
  const set = (attribute, value) => {
    if (row.getAttribute(attribute) !== `${value}`) row.setAttribute(attribute, `${value}`);
  };
  watch(["findings", "scenarios", "pinned"], () => {
    const now = session.answer.marginals[node][state];
    const before = isOption ? now : baseline().marginals[node][state];
    const chance = cells !== node && now > 0 && now < LEAST_ON_CELLS ? "≈ 0%" : percent(now);
    const moved = movement(before, now);
    const trend = now > before ? "rose" : "fell";
    const advice = session.answer.advice.get(node);
    const [rating, isBest] = [advice && amount(advice.totals[state]), advice?.best.includes(state)];
    const worth = rating ? `, expected utility ${rating}${isBest ? ", the best" : ""}` : "";
    set("class", `state row ${isBest ? "best" : ""} ${moved && !isSet() ? trend : ""}`);
    set("style", barStyle(now, moved ? before : now));
    set("aria-pressed", isSet());
    set("aria-label", `${name}, ${chance}${worth}`);
    set("aria-description", moved && `was ${percent(before)}`);
    set("data-probability", now);
    if (isOption) set("data-utility", advice?.totals[state]);
    const texts = isOption ? [chance, isBest ? `★ ${rating}` : (rating ?? "–")] : [moved, chance];
    if (small.data !== texts[0]) small.data = texts[0];
    if (large.data !== texts[1]) large.data = texts[1];
  });
  return row;
}

/** Two backgrounds: a line that spans the move, and the bar. @param {number} now @param {number} before */
function barStyle(now, before) {
  const [bar, from] = [now, before].map((share) => Math.round(200 * share) / 2);
  const span = Math.abs(bar - from);
  // A background's position is a share of the room that its size leaves.
  const position = span > 0 && span < 100 ? (100 * Math.min(bar, from)) / (100 - span) : 0;
  return `background-size: ${span}% 2px, ${bar}% 100%; background-position-x: ${position}%, 0`;
}

/** A field for a number or a date. Text that is refused stays, with the reason. @param {number} node */
function readingField(node) {
  const { title, unit, bins } = variables[node];
  const wanted = bins?.dated ? "date" : "number";
  const reason = element("p", { class: "reason caution", role: "alert", id: `reason-${node}` });
  const input = element("input", {
    placeholder: wanted,
    autocomplete: "off",
    "aria-label": `${title}, as a ${wanted}${unit && ` in ${unit}`}`,
    "aria-describedby": reason.id,
  });
  /** @type {Finding | undefined} */
  let standing;
  const reset = () => {
    standing = session.findings.get(node);
    input.value = input.defaultValue = standing?.typed ?? "";
    input.ariaInvalid = reason.textContent = null;
  };
  /** @param {string} why */
  const refuse = (why) => {
    input.ariaInvalid = "true";
    reason.textContent = standing ? `${why} ${findingText(node, standing)} still holds.` : why;
  };
  const take = () => {
    const text = input.value.trim();
    if (text === input.defaultValue) return reset();
    const finding = text ? readTyped(variables[node], text) : undefined;
    if (typeof finding === "string") refuse(finding);
    else if (!enter(node, finding)) refuse(`“${text}” does not fit your other findings.`);
  };
  input.addEventListener("change", () => afterClick(take));
  input.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && input.ariaInvalid) take();
    if (event.key !== "Escape" || input.value === input.defaultValue) return;
    event.stopPropagation();
    reset();
  });
  watch(["findings"], () => session.findings.get(node) !== standing && reset());
  return [input, reason];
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
