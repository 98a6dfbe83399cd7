// The scenarios side by side, with the variables that differ most at the top.

import { expectedUtility, moments } from "./answers.js";
import { decisions, shownNodes, utilities, variables } from "./contents.js";
import { element, meter, part, tableRow } from "./dom.js";
import { hasReading } from "./evidence.js";
import { prior } from "./session.js";
import { adviceTexts, amount, findingText, percent, percentOfLog, withUnit } from "./wording.js";

/** @param {Session} session */
export function compare({ scenarios, target, findings, answer }) {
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
  const chance = (column) =>
    hasReading(column.findings) ? "–" : percentOfLog(column.answer.logTotal);
  /** @param {Scenario} column */
  const worth = (column) => amount(expectedUtility(column.answer), 6);
  /** @param {Scenario} column */
  const next = (column) => adviceTexts(column.findings, column.answer)[0]?.text ?? "–";
  summary.push(row("Probability of all findings", chance));
  if (utilities.length) summary.push(row("Expected utility", worth));
  if (decisions.length) summary.push(row("Next decision", next));

  /** @param {number} node */
  const group = (node) => {
    const { title, kind, stateTitles, numbers, unit } = variables[node];
    const across = { scope: "rowgroup", colspan: String(columns.length + 1) };
    const heading = element("tr", {}, element("th", across, element("span", {}, title)));
    const rows = (kind === "utility" ? [] : stateTitles).map((name, state) =>
      row(name, ({ answer, findings }) => {
        const probability = answer.marginals[node][state];
        const isGiven = findings.get(node)?.state === state;
        return element("span", {}, meter(probability), isGiven ? "given" : percent(probability));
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
