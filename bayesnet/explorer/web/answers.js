// The questions that the page asks of its network.

import { contents, decisions, isChance, shownNodes, utilities, variables } from "./contents.js";
import { advise, strategy } from "./decisions.js";
import { holder, likelihoodsOf, observed, without } from "./evidence.js";
import { logAdd, normalised, sum } from "./factors.js";
import { posteriors } from "./inference.js";

/** Every posterior under the best strategy; null where `refusal` has the reason.
 * @param {Findings} findings @returns {Answer | null} */
export function answerTo(findings) {
  if (unheededIn(findings) !== undefined) return null;
  const policies = strategy(findings);
  const { logTotal, marginals } = posteriors(likelihoodsOf(findings), policies);
  if (logTotal === -Infinity) return null;
  return { logTotal, marginals, policies, advice: advise(findings, policies) };
}

/** A finding for which the page is not ready to decide. @param {Findings} findings */
export function unheededIn(findings) {
  if (decisions.every((node) => findings.has(node))) return undefined;
  return [...findings.keys()].find((node) => contents.unheeded.includes(node));
}

/**
 * Each finding's impact on the target, and the bits that each test would tell of it. One run with
 * the target held in a state gives both, for all the variables at once. It pauses between runs.
 * @param {number} target @param {Findings} findings @param {Answer} now
 */
export function* diagnosis(target, findings, now) {
  const [likelihoods, posterior] = [likelihoodsOf(findings), now.marginals[target]];
  const own = likelihoods[target];
  const logWithout = new Map(observed(findings).map((node) => [node, own.map(() => -Infinity)]));
  const tests = shownNodes
    .filter((node) => node !== target && isChance(node) && findings.get(node)?.state === undefined)
    .map((node) => ({ node, cells: variables[node].cells, bits: 0 }));
  for (const state of own.keys()) {
    if (own[state] === 0) continue;
    yield;
    likelihoods[target] = own.map((weight, each) => (each === state ? weight : 0));
    const { logGradients, marginals } = posteriors(likelihoods, now.policies);
    for (const [node, logs] of logWithout) {
      logs[state] = logGradients[holder(node, findings)].reduce(logAdd);
    }
    if (posterior[state] === 0) continue;
    for (const test of tests) {
      test.bits += posterior[state] * divergence(marginals[test.cells], now.marginals[test.cells]);
    }
  }
  const impacts = [];
  for (const [node, logs] of logWithout) {
    /** @type {number[] | undefined} */
    let before = normalised(logs);
    // The runs tell nothing of the target's own finding, nor of a strategy that would be another.
    if (node === target || decisions.length) {
      yield;
      before = answerTo(without(findings, [node]))?.marginals[target];
    }
    if (!before) continue;
    impacts.push({ node, before, distance: sum(before, (p, i) => Math.abs(p - posterior[i])) });
  }
  impacts.sort((a, b) => b.distance - a.distance);
  return { impacts, tests: tests.sort((a, b) => b.bits - a.bits) };
}

/** Kullback and Leibler's, in bits. @param {number[]} p @param {number[]} q */
function divergence(p, q) {
  return sum(p, (x, i) => (x > 0 && q[i] > 0 ? x * (Math.log2(x) - Math.log2(q[i])) : 0));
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
