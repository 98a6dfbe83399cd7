// The selected variable: its description, its neighbours, its rule and its table.

import { explain } from "./cards.js";
import { decisions, plan, tableValues, variables } from "./contents.js";
import { button, element, part, refill } from "./dom.js";
import { sum } from "./factors.js";
import { entries, stride } from "./inference.js";
import { change, likeliest, session, show, watch } from "./session.js";
import { amount, exactPercent, listed, withUnit } from "./wording.js";

const MOST_ROWS = 200;
const MOST_NEIGHBOURS = 30;

part("close-details").addEventListener("click", () => {
  part("stage").focus();
  show({ selected: undefined });
});
part("details").addEventListener("toggle", stackIfWide, true);
watch(["selected"], () => {
  part("details").hidden = session.selected === undefined;
  if (session.selected === undefined) return;
  fillDetails(session.selected);
  part("details").scrollIntoView({ block: "nearest" });
});
watch(["findings"], () => {
  const { selected = -1 } = session;
  if (decisions.includes(selected)) fillDetails(selected);
});

/** @param {number} node */
function fillDetails(node) {
  const { name, title, kind, description, unit, group, rule, meanings } = variables[node];
  const aim = () => {
    change({ target: likeliest(node) });
    show({ selected: undefined });
    part("target").focus();
  };
  const table = variables[node].hasTable ? tableOf(node) : [];
  const closed = () => element("details", {}, element("summary", {}, "As a table"), ...table);
  const parts = [
    element("p", { class: "description" }, description),
    fact("Name", name === title ? "" : name),
    fact("Unit", meanings.length ? "" : unit),
    fact("Group", group),
    fact(kind === "decision" ? "Made knowing" : "Depends on", ...linksTo(variables[node].parents)),
    fact("Affects", ...linksTo(variables[node].children)),
    ...headed("How it is worked out", rule[0], rule.slice(1)),
    ...headed("What its states mean", "", meanings),
    ...(rule.length && table.length ? [closed()] : table),
    element("p", {}, kind === "chance" ? button("Make it the target", "", aim) : ""),
  ];
  part("details-title").textContent = title;
  refill(part("details-body"), parts);
  stackIfWide();
}

/** @param {string} heading @param {(Node | string)[]} values */
function fact(heading, ...values) {
  const label = element("span", { class: "hint" }, heading);
  return values[0] ? element("p", { class: "row wrapped" }, label, ...values) : element("p");
}

/** @param {number[]} nodes */
function linksTo(nodes) {
  const links = nodes
    .slice(0, MOST_NEIGHBOURS)
    .map((node) => button(variables[node].title, "link", () => explain(node)));
  return [...links, nodes.length > links.length ? `and ${nodes.length - links.length} more` : ""];
}

/** @param {string} heading @param {string | undefined} sentence @param {string[]} items */
function headed(heading, sentence, items) {
  if (!(sentence || items.length)) return [];
  const list = element("ul", {}, ...items.map((item) => element("li", {}, item)));
  return [element("h3", {}, heading), element("p", {}, sentence ?? ""), list];
}

/** A table too wide for the panel is set with each row's numbers below its parents' states. */
function stackIfWide() {
  const frame = part("details").querySelector(".scrolls");
  if (frame && frame.scrollWidth > frame.clientWidth) frame.classList.add("stacked");
}

/** A heading, and a row for each combination of the parents' states. @param {number} node */
function tableOf(node) {
  const { title, kind, stateTitles, numbers, unit } = variables[node];
  const [scope, size] = [plan.scopes[node].slice(0, -1), plan.sizes[node]];
  const policy = session.answer.policies.get(node) ?? [];
  /** @type {(parent: number, row: number) => number} */
  const stateIn = (parent, row) => Math.floor(row / stride(parent, scope)) % plan.sizes[parent];
  /** @param {number} row */
  const texts = (row) => {
    if (kind === "decision") return [stateTitles[policy[row]]];
    const start = plan.starts[node] + row * size;
    const chances = tableValues.slice(start, start + size);
    const mean = sum(numbers, (x, state) => x * chances[state]);
    return kind === "utility" ? [withUnit(amount(mean, 6), unit)] : chances.map(exactPercent);
  };
  let [parents, rows] = [scope, [...Array(entries(scope)).keys()]];
  if (kind === "decision") {
    const advice = session.answer.advice.get(node);
    if (!advice || session.findings.has(node)) return [element("p", {}, "This choice is made.")];
    [parents, rows] = simplified(scope, advice.situations, stateIn, policy);
  }
  const { what, columns } = {
    chance: { what: `The chance of each state of ${title}`, columns: stateTitles },
    decision: { what: "The best choice with your findings", columns: ["choose"] },
    utility: { what: `What ${title} comes to`, columns: ["amount"] },
  }[kind];
  const names = parents.map((parent) => variables[parent].title);
  const labels = columns.map((column) => `${column}: `);
  const lines = rows.slice(0, MOST_ROWS).map((row) => {
    const given = parents.map((parent, i) => {
      const state = variables[parent].stateTitles[stateIn(parent, row)];
      return element("th", { scope: "row", "data-label": `${names[i]} = ` }, state);
    });
    const cells = texts(row).map((text, i) => element("td", { "data-label": labels[i] }, text));
    return element("tr", {}, ...given, ...cells);
  });
  const above = names.map((name) => element("th", { scope: "col" }, name));
  above.push(...columns.map((column) => element("th", { scope: "col", class: "numbers" }, column)));
  const header = element("thead", {}, element("tr", {}, ...above));
  const grid = element("table", {}, header, element("tbody", {}, ...lines));
  let heading = names.length ? `${what}, given ${listed(names)}` : what;
  if (rows.length > MOST_ROWS)
    heading += ` (the first ${MOST_ROWS} of ${amount(rows.length)} rows)`;
  const scrolling = { class: "scrolls", tabindex: "0", role: "group", "aria-label": heading };
  return [element("h3", {}, heading), element("div", scrolling, grid)];
}

/** A policy's parents and rows, without the parents that the choice can do without.
 * @param {number[]} parents @param {number[]} rows
 * @param {(parent: number, row: number) => number} stateIn @param {number[]} policy */
function simplified(parents, rows, stateIn, policy) {
  for (const parent of [...parents]) {
    const others = parents.filter((each) => each !== parent);
    const keys = rows.map((row) => String(others.map((each) => stateIn(each, row))));
    const merged = new Map(keys.map((key, i) => [key, rows[i]]));
    if (keys.every((key, i) => policy[merged.get(key) ?? 0] === policy[rows[i]])) {
      [parents, rows] = [others, [...merged.values()]];
    }
  }
  return [parents, rows];
}
