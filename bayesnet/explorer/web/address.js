// The findings in the address: `#Rain=yes&Heat=72`. The target and scenarios follow a semicolon.

import { answerTo, refusal } from "./answers.js";
import { contents, isChance, variables } from "./contents.js";
import { readTyped, without } from "./evidence.js";
import { change, likeliest, prior, session, show, trail, watch } from "./session.js";
import { findingsText, listed } from "./wording.js";

const nodesByName = new Map(variables.map(({ name }, node) => [name, node]));

show(readLink(location.hash));
window.addEventListener("hashchange", () => change(readLink(location.hash)));
watch(["findings", "scenarios", "pinned", "target"], () => {
  const isAsOpened = !trail.undo.length && !trail.redo.length;
  try {
    if (!isAsOpened) history.replaceState(null, "", writeLink(session));
  } catch {
    // In a notebook or a preview the page has no address of its own, and works without one.
  }
});

/** @param {Session} session */
function writeLink({ findings, scenarios, pinned, target }) {
  const more = new URLSearchParams();
  if (target) more.set("target", variables[target.node].name);
  if (target) more.set("state", variables[target.node].states[target.state]);
  for (const scenario of scenarios) {
    more.append("scenario", scenario.name);
    more.append("findings", writeFindings(scenario.findings));
  }
  if (pinned) more.set("pinned", pinned);
  // An empty address stands for the findings that the page was made with, so none is "#;".
  return `#${writeFindings(findings)}${more.size || !findings.size ? `;${more}` : ""}`;
}

/** @param {Findings} findings */
function writeFindings(findings) {
  const pairs = [...findings].map(([node, { state, typed, weights }]) => {
    const { name, states } = variables[node];
    if (state === undefined) return [name, `[${weights}]`];
    // A number that is also a state's name would be read back as that state.
    return [name, typed && !states.includes(typed) ? typed : states[state]];
  });
  return new URLSearchParams(pairs).toString();
}

/** What a link holds, with a notice of what had to be left out.
 * @param {string} hash @returns {Partial<Session>} */
function readLink(hash) {
  /** @type {string[][]} */
  const [unknown, said] = [[], []];
  const read = (text = "") => {
    const findings = new Map(hash ? [] : contents.findings);
    for (const [name, value] of new URLSearchParams(text)) {
      const node = nodesByName.get(name) ?? -1;
      const finding = node >= 0 && readFinding(variables[node], value);
      if (finding) findings.set(node, finding);
      else unknown.push(`${name} = ${value}`);
    }
    return possible(findings);
  };
  /** @type {(findings: Findings) => {findings: Findings, answer: Answer}} */
  const possible = (findings) => {
    const answer = findings.size ? answerTo(findings) : prior;
    if (answer) return { findings, answer };
    const { message, culprits } = refusal(findings);
    const verb = culprits.length > 1 ? "were" : "was";
    said.push(`${message} ${findingsText(culprits, findings)} ${verb} left out.`);
    return possible(without(findings, culprits));
  };
  const [first, second] = hash.slice(1).split(";");
  const [now, more] = [read(first), new URLSearchParams(second)];
  const texts = more.getAll("findings");
  const scenarios = more.getAll("scenario").map((name, i) => ({ name, ...read(texts[i]) }));
  const pinned = scenarios.find(({ name }) => name === more.get("pinned"))?.name;
  const node = nodesByName.get(more.get("target") ?? "");
  let target;
  if (node !== undefined && isChance(node)) {
    const state = variables[node].states.indexOf(more.get("state") ?? "");
    target = state < 0 ? likeliest(node, now.answer) : { node, state };
  }
  if (unknown.length) said.unshift(`The link has ${listed(unknown)}, which this network does not.`);
  const notice = said.length ? { message: said.join(" "), offers: [] } : undefined;
  return { ...now, scenarios, pinned, target, notice };
}

/** @param {Variable} variable @param {string} text @returns {Finding | null} */
function readFinding(variable, text) {
  const { states, kind } = variable;
  if (kind !== "utility" && states.includes(text)) return { state: states.indexOf(text) };
  if (kind !== "chance") return null;
  if (/^\[.*\]$/.test(text)) {
    const weights = text.slice(1, -1).split(",").map(Number);
    const fits = weights.length === states.length && weights.every((w) => w >= 0 && w < Infinity);
    return fits ? { weights } : null;
  }
  const finding = readTyped(variable, text);
  return typeof finding === "string" ? null : finding;
}
