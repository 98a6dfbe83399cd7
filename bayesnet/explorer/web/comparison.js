// The scenarios side by side, with the variables that differ most at the top.

import { element, meter, part } from "./dom.js";
import { moments } from "./network.js";
import { amount, findingText, listed, percent, percentOfLog, withUnit } from "./wording.js";

/** @param {import("./session.js").Session} session */
export function compare(session) {
  const { variables, network, scenarios, target } = session;
  /** @type {Scenario[]} */
  const columns = [{ name: "Prior", findings: new Map(), answer: session.prior }, ...scenarios];
  if (session.findings.size && !scenarios.some(({ findings }) => findings === session.findings)) {
    columns.push({ name: "Now", findings: session.findings, answer: session.answer });
  }
  /** @param {string} heading @param {(column: Scenario) => (Node | string)[]} cell */
  const row = (heading, cell) =>
    element(
      "tr",
      {},
      element("th", { scope: "row" }, heading),
      ...columns.map((column) => element("td", {}, ...cell(column))),
    );

  const summary = element(
    "tbody",
    { class: "summary" },
    row("Findings", ({ findings }) => [
      listed([...findings].map(([node, finding]) => findingText(variables[node], finding))) ||
        "none",
    ]),
    row("Their probability", ({ answer }) => [percentOfLog(answer.logTotal)]),
    network.utilities.length
      ? row("Expected utility", ({ answer }) => [amount(network.expectedUtility(answer), 6)])
      : "",
  );

  /** @param {number} node */
  const group = (node) => {
    const variable = variables[node];
    const heading = element(
      "th",
      { scope: "rowgroup", colspan: String(columns.length + 1) },
      variable.title,
    );
    const states = (variable.kind === "utility" ? [] : variable.stateTitles).map((title, state) =>
      row(title, ({ answer, findings }) => {
        const probability = answer.marginals[node][state];
        return [
          meter(probability),
          findings.get(node)?.state === state ? "given" : percent(probability),
        ];
      }),
    );
    const mean = variable.numbers
      ? row("mean", ({ answer }) => [
          withUnit(amount(moments(variable, answer.marginals[node]).mean), variable),
        ])
      : "";
    return element("tbody", {}, element("tr", {}, heading), ...states, mean);
  };

  /** The target comes first, and what the reader entered last. @param {number} node */
  const interest = (node) => {
    if (node === target) return Infinity;
    if (columns.some(({ findings }) => findings.has(node))) return -1;
    const spreads = variables[node].states.map((_, state) => {
      const values = columns.map(({ answer }) => answer.marginals[node][state]);
      return Math.max(...values) - Math.min(...values);
    });
    return Math.max(...spreads);
  };
  const interests = variables.map((_, node) => interest(node));
  const order = [...variables.keys()].sort((a, b) => interests[b] - interests[a]);
  const names = columns.map(({ name }) => element("th", { scope: "col" }, name));
  const header = element("thead", {}, element("tr", {}, element("td"), ...names));
  part("comparison-table").replaceChildren(header, summary, ...order.map(group));
  /** @type {HTMLDialogElement} */ (part("comparison")).showModal();
}
