// The selected variable: its description, its neighbours, and its table or rule.

import { button, element, part, refill } from "./dom.js";
import { moments } from "./network.js";
import { amount } from "./wording.js";

/** @typedef {import("./session.js").Session} Session */

const MOST_ROWS = 200;
const MOST_NEIGHBOURS = 30;
const CAPTIONS = { chance: "Table", decision: "Policy", utility: "Utilities" };

/** @param {Session} session @param {(node: number) => void} goTo */
export function showDetails(session, goTo) {
  const { variables, network } = session;
  part("close-details").addEventListener("click", () => {
    part("stage").focus();
    session.select(null);
  });

  /** @param {string} heading @param {number[]} nodes */
  const neighbours = (heading, nodes) => {
    const links = nodes
      .slice(0, MOST_NEIGHBOURS)
      .map((node) => button(variables[node].title, () => goTo(node), { class: "plain link" }));
    const more = nodes.length > links.length ? `and ${nodes.length - links.length} more` : "";
    return links.length
      ? element("p", { class: "facts" }, element("span", {}, heading), ...links, more)
      : "";
  };
  /** @param {string} heading @param {string} [text] */
  const fact = (heading, text) =>
    text ? element("p", { class: "facts" }, element("span", {}, heading), text) : "";

  session.watch(["selected"], () => {
    const node = session.selected;
    part("details").hidden = node === null;
    if (node === null) return;
    const { name, title, kind, description, unit, group, parents, rule, hasTable } =
      variables[node];
    const aim = () => {
      session.aim(node);
      part("target").focus();
    };
    part("details-title").textContent = title;
    refill(part("details-body"), [
      description ? element("p", { class: "description" }, description) : "",
      fact("Name", name === title ? "" : name),
      fact("Unit", unit),
      fact("Group", group),
      neighbours(kind === "decision" ? "Knows" : "Parents", parents),
      neighbours("Children", network.children[node]),
      rule ? element("pre", {}, rule) : "",
      hasTable ? table(session, node) : "",
      kind === "chance" ? button("Make it the target", aim) : "",
    ]);
    part("details").scrollIntoView({ block: "nearest" });
  });
}

/** A row for each combination of the parents' states. @param {Session} session @param {number} node */
function table({ variables, network }, node) {
  const variable = variables[node];
  const parents = network.tableParents(node).map((parent) => variables[parent]);
  const count = parents.reduce((product, { states }) => product * states.length, 1);
  const columns = { chance: variable.stateTitles, decision: ["option"], utility: ["utility"] }[
    variable.kind
  ];
  const rows = Array.from({ length: Math.min(count, MOST_ROWS) }, (_, row) => {
    let stride = count;
    const given = parents.map(({ stateTitles }) => {
      stride /= stateTitles.length;
      return element(
        "th",
        { scope: "row" },
        stateTitles[Math.floor(row / stride) % stateTitles.length],
      );
    });
    const cells = rowTexts(variable, network.tableRow(node, row)).map((text) =>
      element("td", {}, text),
    );
    return element("tr", {}, ...given, ...cells);
  });
  const header = element(
    "tr",
    {},
    ...parents.map(({ title }) => element("th", { scope: "col", class: "given" }, title)),
    ...columns.map((title) => element("th", { scope: "col" }, title)),
  );
  const cut = count > MOST_ROWS ? `: the first ${MOST_ROWS} of ${amount(count)} rows` : "";
  const caption = element("caption", {}, CAPTIONS[variable.kind] + cut);
  const whole = element(
    "table",
    {},
    caption,
    element("thead", {}, header),
    element("tbody", {}, ...rows),
  );
  return element(
    "div",
    { class: "scrolls", tabindex: "0", role: "group", "aria-label": "Table" },
    whole,
  );
}

/** @param {Variable} variable @param {number[]} row */
function rowTexts(variable, row) {
  if (variable.kind === "decision") return [variable.stateTitles[row.indexOf(1)]];
  if (variable.kind === "utility") return [amount(moments(variable, row).mean, 6)];
  return row.map((p) => (p < 1 && amount(p) === "1" ? String(p) : amount(p)));
}
