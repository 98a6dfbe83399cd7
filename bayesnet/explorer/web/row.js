// One state of a card: a toggle button whose background is its bar.
// A click costs the browser more than it costs inference, so only what changes is touched.

import { variables } from "./contents.js";
import { button, element } from "./dom.js";
import { baseline, enter, session, watch } from "./session.js";
import { amount, findingText, movement, percent } from "./wording.js";

const LEAST_ON_CELLS = 1e-9; // the digits of a number's rarer intervals do not hold

/** @param {number} node @param {number} state */
export function stateRow(node, state) {
  const { stateTitles, kind, crowded, cells } = variables[node];
  const [name, least] = [findingText(node, { state }), cells === node ? 0 : LEAST_ON_CELLS];
  const isSet = () => session.findings.get(node)?.state === state;
  /** As a press began. @type {boolean | undefined} */
  let wasSet;
  const row = button("", "state", (click) => {
    // A number that was typed is entered as the click begins, and may have set this very state.
    const wanted = !((click.detail ? wasSet : undefined) ?? isSet());
    wasSet = undefined;
    if (wanted !== isSet()) enter(node, wanted ? { state } : undefined);
  });
  row.addEventListener("mousedown", () => (wasSet = isSet()));
  if (crowded) row.title = stateTitles[state];
  const [small, large] = [new Text(), new Text()];
  row.append(
    element("span", { class: "name" }, stateTitles[state]),
    element("span", { class: "moved" }, small),
    element("span", { class: "value" }, large),
  );

  /** @type {Record<string, string>} */
  const shown = {};
  /** @param {string} attribute @param {unknown} value */
  const set = (attribute, value) => {
    if (shown[attribute] !== String(value)) row.setAttribute(attribute, String(value));
    shown[attribute] = String(value);
  };
  /** @param {Text} text @param {string} words */
  const write = (text, words) => {
    if (text.data !== words) text.data = words;
  };
  watch(["findings", "scenarios", "pinned"], () => {
    const now = session.answer.marginals[node][state];
    const chance = now > 0 && now < least ? "≈ 0%" : percent(now);
    set("data-probability", now);
    set("aria-pressed", isSet());
    if (kind === "decision") {
      const advice = session.answer.advice.get(node);
      const [total, isBest] = [advice?.totals[state], !!advice?.best.includes(state)];
      const rating = total === undefined ? "" : amount(total);
      const worth = rating && `, expected utility ${rating}${isBest ? ", the best" : ""}`;
      set("aria-label", `${name}, ${chance}${worth}`);
      set("style", barStyle(now, now));
      set("data-utility", total);
      row.classList.toggle("best", isBest);
      write(small, chance);
      write(large, rating || "–");
    } else {
      const before = baseline().marginals[node][state];
      const moved = movement(before, now);
      set("aria-label", `${name}, ${chance}`);
      set("style", barStyle(now, moved ? before : now));
      set("aria-description", moved && `was ${percent(before)}`);
      set("data-trend", moved && (now > before ? "up" : "down"));
      write(small, moved);
      write(large, chance);
    }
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
