// Named sets of findings: saving, restoring and pinning them, and setting them side by side.

import { expectedUtility, moments } from "./answers.js";
import { decisions, shownNodes, utilities, variables } from "./contents.js";
import { button, element, meter, part, refill, tableRow } from "./dom.js";
import { hasReading } from "./evidence.js";
import { leavingGap } from "./pointer.js";
import { change, prior, propose, retrace, session, show, watch } from "./session.js";
import { adviceTexts, amount, findingText, percent, percentOfLog, withUnit } from "./wording.js";

part("save").addEventListener("click", saveScenario);
part("scenario-name").addEventListener("keydown", ({ key, isComposing }) => {
  if (key === "Enter" && !isComposing) saveScenario();
});
part("compare").addEventListener("click", () => session.scenarios.length && compare(session));
part("close-comparison").addEventListener("click", () => document.querySelector("dialog")?.close());
watch(["scenarios", "pinned"], () => {
  refill(part("scenario-list"), session.scenarios.map(scenarioItem));
  part("compare").ariaDisabled = String(!session.scenarios.length);
});

/** Keep the present findings under a name, in place of any scenario so named. */
function saveScenario() {
  const { findings, answer, scenarios } = session;
  const names = scenarios.map(({ name }) => name);
  let number = 1;
  while (names.includes(`Scenario ${number}`)) number++;
  const name = part("scenario-name").value.trim() || `Scenario ${number}`;
  part("scenario-name").value = "";
  const place = names.includes(name) ? names.indexOf(name) : names.length;
  change({ scenarios: scenarios.toSpliced(place, 1, { name, findings, answer }) });
  if (!names.includes(name)) return;
  const offers = [{ words: "Bring the old one back", take: () => retrace("undo") }];
  show({ notice: { message: `The scenario “${name}” has been replaced.`, offers } });
}

/** @param {Scenario} scenario @param {number} place */
function scenarioItem({ name, findings }, place) {
  const isPinned = name === session.pinned;
  const restore = button(name, "link wide", () => propose(findings), `Restore ${name}`);
  restore.title = "Restore its findings";
  const pin = button("Pin", "", () => change({ pinned: isPinned ? "" : name }), `Pin ${name}`);
  pin.title = "Show how far the bars have moved from this scenario";
  pin.ariaPressed = String(isPinned);
  const rest = session.scenarios.toSpliced(place, 1);
  const forget = () => change({ scenarios: rest, pinned: isPinned ? "" : session.pinned });
  const remove = () => leavingGap(part("scenario-list"), item, forget);
  const item = element("li", { class: "row" }, restore, pin);
  item.append(button("×", "link", remove, `Delete ${name}`));
  return item;
}

/** The variables that differ most are at the top. @param {Session} session */
function compare({ scenarios, target, findings, answer }) {
  const now = { name: "Now", findings, answer };
  const isNew = scenarios.every((each) => shownNodes.some((node) => differs(node, [each, now])));
  const compared = findings.size && isNew ? [...scenarios, now] : scenarios;
  const columns = [{ name: "No findings", findings: new Map(), answer: prior }, ...compared];
  const rivals = compared.length > 1 ? compared : columns;
  /** @type {(heading: string, content: (column: Scenario) => HTMLElement | string) => Element} */
  const row = (heading, content) => tableRow(heading, columns.map(content));

  const summary = shownNodes
    .filter((node) => differs(node, rivals))
    .map((node, i) => row(i ? "" : "Findings that differ", (column) => findingIn(column, node)));
  /** @param {Scenario} column */
  const chance = ({ findings, answer }) =>
    hasReading(findings) ? "–" : percentOfLog(answer.logTotal);
  const worth = row("Expected utility", ({ answer }) => amount(expectedUtility(answer), 6));
  const next = row("Next decision", (it) => adviceTexts(it.findings, it.answer)[0]?.text ?? "–");
  summary.push(row("Probability of all findings", chance));
  if (utilities.length) summary.push(worth);
  if (decisions.length) summary.push(next);

  /** @param {number} node */
  const group = (node) => {
    const { title, kind, stateTitles, numbers, unit } = variables[node];
    const across = { scope: "rowgroup", colspan: String(columns.length + 1) };
    const heading = element("tr", {}, element("th", across, element("span", {}, title)));
    const rows = (kind === "utility" ? [] : stateTitles).map((name, state) =>
      row(name, ({ answer, findings }) => {
        const probability = answer.marginals[node][state];
        const text = findings.get(node)?.state === state ? "given" : percent(probability);
        return element("span", { class: "numbers" }, meter(probability), text);
      }),
    );
    /** @param {Scenario} column */
    const mean = (column) => withUnit(amount(moments(node, column.answer).mean), unit);
    return element("tbody", {}, heading, ...rows, numbers.length ? row("mean", mean) : "");
  };

  // The target comes first, and what the reader entered last.
  const interests = shownNodes.map((node) => {
    if (node === target?.node) return Infinity;
    if (differs(node, columns)) return -1;
    const spreads = variables[node].states.map((_, state) => {
      const values = rivals.map(({ answer }) => answer.marginals[node][state]);
      return Math.max(...values) - Math.min(...values);
    });
    return Math.max(...spreads);
  });
  const groups = shownNodes.toSorted((a, b) => interests[b] - interests[a]).map(group);
  const names = columns.map(({ name }) => element("th", { scope: "col" }, name));
  const header = element("thead", {}, element("tr", {}, element("td"), ...names));
  const top = element("tbody", { class: "summary" }, ...summary);
  part("comparison-table").replaceChildren(header, top, ...groups);
  document.querySelector("dialog")?.showModal();
}

/** @param {Scenario} column @param {number} node */
function findingIn({ findings }, node) {
  return findings.has(node) ? findingText(node, findings.get(node)) : "–";
}

/** @param {number} node @param {Scenario[]} columns */
function differs(node, columns) {
  return new Set(columns.map((column) => findingIn(column, node))).size > 1;
}
