// The findings with their probability, and what they moved most.

import { goTo } from "./cards.js";
import { isChance, shownNodes, variables } from "./contents.js";
import { button, element, moveMark, part, refill, showFigure, tableRow } from "./dom.js";
import { hasReading, observed } from "./evidence.js";
import { leavingGap } from "./pointer.js";
import { baseline, enter, propose, session, watch } from "./session.js";
import { findingText, movement, percent, percentOfLog } from "./wording.js";

const MOST_LISTED = 6;

part("clear").addEventListener("click", () => session.findings.size && propose(new Map()));
/** @type {Map<Finding, HTMLElement>} */
let chips = new Map();
watch(["findings"], () => {
  const { findings, answer } = session;
  chips = new Map([...findings].map(([node, it]) => [it, chips.get(it) ?? chip(node, it)]));
  refill(part("finding-list"), [...chips.values()]);
  part("clear").ariaDisabled = String(!findings.size);
  part("no-findings").hidden = findings.size > 0;
  const count = hasReading(findings) ? 0 : observed(findings).length;
  const what = `Probability of ${count > 1 ? `these ${count} findings` : "this finding"} `;
  showFigure(part("probability"), what, count ? percentOfLog(answer.logTotal) : "");
});
watch(["findings", "scenarios", "pinned"], listMoves);

/** @param {number} node @param {Finding} finding */
function chip(node, finding) {
  const text = findingText(node, finding);
  const retract = () => leavingGap(part("finding-list"), item, () => enter(node));
  const item = element("li", { class: `row ${variables[node].kind}` });
  item.append(button(text, "link", () => goTo(node), `Go to ${text}`));
  item.append(button("×", "link", retract, `Retract ${text}`));
  return item;
}

/** The states that have gained most on the baseline, one for a variable. */
function listMoves() {
  const { findings, answer, pinned } = session;
  const rows = shownNodes
    .filter((node) => isChance(node) && !findings.has(node))
    .map((node) => {
      const [before, now] = [baseline().marginals[node], answer.marginals[node]];
      const gains = now.map((p, state) => p - before[state]);
      const state = gains.indexOf(Math.max(...gains));
      return { node, state, from: before[state], to: now[state] };
    })
    .filter(({ from, to }) => movement(from, to))
    .sort((a, b) => b.to - b.from - (a.to - a.from))
    .slice(0, MOST_LISTED)
    .map(({ node, state, from, to }) => {
      const link = button(findingText(node, { state }), "link", () => goTo(node));
      return tableRow(link, [percent(to), moveMark(from, to)]);
    });
  refill(part("moved"), rows);
  part("baseline").textContent = pinned ? `in “${pinned}”` : "with no findings";
}
