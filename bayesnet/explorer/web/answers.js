// The answer to some findings; or why they have none, and what the reader can do about it.

import { decisions, unheeded, utilities, variables } from "./contents.js";
import { advise, presumed, reach, strategy } from "./decisions.js";
import { likelihoodsOf, without } from "./evidence.js";
import { sum } from "./factors.js";
import { forward, leavesOf, posteriors } from "./inference.js";
import { findingsText, findingText } from "./wording.js";

const MOST_OFFERS = 3;

/** Every posterior under the best strategy; null where `refusal` has the reason.
 * @param {Findings} findings @returns {Answer | null} */
export function answerTo(findings) {
  if (unheededIn(findings) !== undefined) return null;
  const policies = strategy(findings);
  const { logTotal, marginals } = posteriors(likelihoodsOf(findings), policies);
  if (logTotal === -Infinity) return null;
  return { logTotal, marginals, policies, advice: advise(findings, policies) };
}

/** Of a variable whose states stand for numbers. @param {number} node @param {Answer} answer */
export function moments(node, { marginals }) {
  const { numbers, cells } = variables[node];
  const mean = sum(numbers, (x, state) => x * marginals[cells][state]);
  const variance = sum(numbers, (x, state) => (x - mean) ** 2 * marginals[cells][state]);
  return { mean, sd: Math.sqrt(variance) };
}

/** @param {Answer} answer */
export function expectedUtility(answer) {
  return sum(utilities, (node) => moments(node, answer).mean);
}

/** @param {Findings} findings
 * @param {number} [changed] the node that the reader has just changed, which is kept if it can be
 * @returns {Refusal} */
export function refusal(findings, changed) {
  const first = conflictIn(findings);
  if (!first.length) return choiceNeeded(findings);
  if (first.length === 1) {
    const message = `Impossible: ${findingsText(first, findings)} has probability 0.`;
    return { message, culprits: first, ways: [] };
  }
  /** @type {number[]} */
  const culprits = [];
  const involved = new Set();
  for (let conflict = first; conflict.length; conflict = conflictIn(without(findings, culprits))) {
    for (const node of conflict) involved.add(node);
    culprits.push(conflict.findLast((node) => node !== changed) ?? conflict[0]);
  }
  const enough = first
    .filter((node) => node !== changed)
    .slice(-MOST_OFFERS)
    .filter((node) => !conflictIn(without(findings, [node])).length);
  const ways = (enough.length ? enough.map((node) => [node]) : [culprits]).map((nodes) => ({
    words: `Retract ${findingsText(nodes, findings)} instead`,
    findings: without(findings, nodes),
  }));
  const all = [...findings.keys()].filter((node) => involved.has(node));
  const message = `Impossible: ${findingsText(all, findings)} cannot hold together.`;
  return { message, culprits, ways };
}

/**
 * A minimal set of the findings that cannot hold together, whatever is decided; or none.
 * This is Junker's QuickXplain: halve the suspects, so that few runs find a small conflict.
 * @param {Findings} findings
 */
function conflictIn(findings) {
  const undecided = new Map(decisions.map((node) => [node, null]));
  /** @param {number[]} nodes */
  const impossible = (nodes) =>
    forward(leavesOf(likelihoodsOf(findings, nodes), undecided)).pop()?.shift === -Infinity;
  /** @type {(base: number[], suspects: number[], grown: boolean) => number[]} */
  const needed = (base, suspects, grown) => {
    if (grown && impossible(base)) return [];
    if (suspects.length <= 1) return suspects;
    const half = suspects.length >> 1;
    const [first, second] = [suspects.slice(0, half), suspects.slice(half)];
    const ofSecond = needed([...base, ...first], second, true);
    return [...needed([...base, ...ofSecond], first, ofSecond.length > 0), ...ofSecond];
  };
  return impossible([...findings.keys()]) ? needed([], [...findings.keys()], false) : [];
}

/** Findings that have no conflict, and yet no answer, need the reader to choose an option.
 * @param {Findings} findings @returns {Refusal} */
function choiceNeeded(findings) {
  const [unready, past] = [unheededIn(findings), presumed(findings)];
  const effects = reach(past, "children");
  const culprits = [unready ?? [...findings.keys()].findLast((node) => effects.has(node)) ?? 0];
  const open = unready === undefined ? past : decisions.filter((node) => !findings.has(node));
  /** @type {Map<number, number[] | null>} */
  const policies = strategy(findings);
  for (const node of open.reverse()) {
    const { logTotal, marginals } = posteriors(likelihoodsOf(findings), policies.set(node, null));
    if (logTotal === -Infinity) continue;
    const [{ title }, needing] = [variables[node], findingsText(culprits, findings)];
    const message =
      unready === undefined
        ? `What was chosen for ${title}? The best strategy would not have led to ${needing}.`
        : `With ${needing}, ${title} has too many situations for this page to work out the best choice. Choose it yourself.`;
    const allowed = [...marginals[node].keys()].filter((state) => marginals[node][state] > 0);
    const ways = allowed.map((state) => ({
      words: `Choose ${findingText(node, { state })}`,
      findings: new Map(findings).set(node, { state }),
    }));
    return { message, culprits, ways };
  }
  throw new Error("the findings conflict");
}

/** A finding for which the page is not ready to decide. @param {Findings} findings */
function unheededIn(findings) {
  if (decisions.every((node) => findings.has(node))) return undefined;
  return [...findings.keys()].find((node) => unheeded.includes(node));
}
