// Backward induction. The gradient by a decision's table has, for each situation and option, the
// situation's probability and the utility to be expected there (Lauritzen and Nilsson, 2001).

import { decisions, plan, utilities, variables } from "./contents.js";
import { likelihoodsOf, observed, without } from "./evidence.js";
import { logarithms, normalised, ROUNDING, sum } from "./factors.js";
import { gradientFinder, leavesOf, policyTable } from "./inference.js";

/** The best policies. A past decision goes by no finding that came of an open one.
 * @param {Findings} findings @returns {Policies} */
export function strategy(findings) {
  if (!decisions.length) return new Map();
  const past = pastCount(findings);
  const policies = solve(decisions.slice(past), findings);
  if (!past) return policies;
  const before = without(findings, reach(presumed(findings), "children"));
  return new Map([...solve(decisions, before), ...policies]);
}

/** The open decisions that were made before some observation. @param {Findings} findings */
export function presumed(findings) {
  return decisions.slice(0, pastCount(findings)).filter((node) => !findings.has(node));
}

/** The decisions up to the last open one on which an observation depends. @param {Findings} findings */
function pastCount(findings) {
  const causes = causesOfObserved(findings);
  return decisions.findLastIndex((node) => causes.has(node) && !findings.has(node)) + 1;
}

/** @param {Findings} findings */
function causesOfObserved(findings) {
  const reached = [...reach(observed(findings), "parents")];
  return new Set(reached.flatMap((node) => variables[node].parents));
}

/** The nodes and their causes or effects. No path enters a decision, which knows and is not caused.
 * @param {number[]} nodes @param {"parents" | "children"} way @param {Set<number>} walls */
export function reach(nodes, way, walls = new Set()) {
  const reached = new Set(nodes);
  for (const node of reached) {
    for (const each of variables[node][way]) {
      if (variables[each].kind !== "decision" && !walls.has(each)) reached.add(each);
    }
  }
  return reached;
}

/** The best policy for each of the last few decisions. The earlier ones take every option
 * meanwhile, so that a policy also says what to do after a poor choice.
 * @param {number[]} last @param {Findings} findings @returns {Policies} */
function solve(last, findings) {
  const leaves = leavesOf(likelihoodsOf(findings), new Map(decisions.map((node) => [node, null])));
  const [gradientBy, policies, counted] = [gradientFinder(leaves), new Map(), new Set()];
  for (const node of last.toReversed()) {
    // The utilities that no option can move are left out, lest they round the others away.
    for (const each of reach([node], "children", counted)) {
      counted.add(each);
      if (variables[each].kind === "utility") carryAmounts(each, leaves);
    }
    const chosen = findings.get(node)?.state;
    const rows = utilityRows(node, chosen === undefined ? gradientBy(node) : leaves[node]);
    const policy = rows.map((row) => chosen ?? greatest(row)[0]);
    policies.set(node, policy);
    leaves[node] = policyTable(node, policy);
  }
  return policies;
}

/** What each option is worth, if the other decisions follow their policies. Once its consequence
 * has been seen, a decision is past, and its options are not rated.
 * @param {Findings} findings @param {Policies} policies */
export function advise(findings, policies) {
  /** @type {Map<number, Advice>} */
  const advice = new Map();
  if (!decisions.length) return advice;
  const leaves = leavesOf(likelihoodsOf(findings), policies);
  for (const node of utilities) carryAmounts(node, leaves);
  const [gradientBy, causes] = [gradientFinder(leaves), causesOfObserved(findings)];
  for (const node of decisions.slice(pastCount(findings)).filter((each) => !causes.has(each))) {
    const [gradient, options] = [gradientBy(node), [...variables[node].states.keys()]];
    const logs = [...logarithms(gradient)].filter((_, at) => at % options.length === 0);
    const [chances, rows] = [normalised(logs), utilityRows(node, gradient)];
    const totals = options.map((option) => sum(chances, (p, row) => p * rows[row][option]));
    const situations = [...logs.keys()].filter((row) => logs[row] > -Infinity);
    const winners = situations.map((row) => greatest(rows[row]));
    const best = options.filter((option) => winners.every((each) => each.includes(option)));
    advice.set(node, { totals, best, situations });
  }
  return advice;
}

/** @param {number} utility @param {Factor[]} leaves */
function carryAmounts(utility, leaves) {
  const leaf = plan.sizes.length + utility;
  leaves[leaf] = { ...leaves[leaf], means: Float64Array.from(variables[utility].numbers) };
}

/** For each situation of a decision, its options' utilities. @param {number} node @param {Factor} gradient */
function utilityRows(node, { values, means }) {
  const { states } = variables[node];
  return Array.from({ length: values.length / states.length }, (_, row) =>
    states.map((_, option) => means?.[row * states.length + option] ?? 0),
  );
}

/** The positions of the greatest, and of those that only rounding sets apart from it. @param {number[]} row */
function greatest(row) {
  const most = Math.max(...row);
  return [...row.keys()].filter((i) => most - row[i] <= ROUNDING * Math.abs(most));
}
