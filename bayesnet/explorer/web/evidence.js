// Findings as likelihoods, and which of them cannot hold together.

import { decisions, isChance, plan, variables } from "./contents.js";
import { forward, leavesOf } from "./inference.js";

/** @param {Findings} findings @param {Iterable<number>} nodes */
export function without(findings, nodes) {
  const rest = new Map(findings);
  for (const node of nodes) rest.delete(node);
  return rest;
}

/** The nodes with a finding that is no choice of an option. @param {Findings} findings */
export function observed(findings) {
  return [...findings.keys()].filter(isChance);
}

/** The node on which a finding's likelihood lies. @param {number} node @param {Findings} findings */
export function holder(node, findings) {
  return findings.get(node)?.typed ? variables[node].cells : node;
}

/** Whether any is an exact number, which has no probability. @param {Findings} findings */
export function hasReading(findings) {
  return observed(findings).some((node) => holder(node, findings) !== node);
}

/** One for each node that takes any, by the findings on `nodes`. @param {Findings} findings */
export function likelihoodsOf(findings, nodes = observed(findings)) {
  const likelihoods = plan.sizes.slice(0, plan.visible).map((size) => Array(size).fill(1));
  for (const node of nodes) {
    const { state, typed, weights } = findings.get(node) ?? {};
    const at = holder(node, findings);
    if (at !== node) likelihoods[at] = onCells(variables[node], Number(typed));
    else likelihoods[at] = weights ?? likelihoods[at].map((_, i) => Number(i === state));
  }
  return likelihoods;
}

/** A reading as a likelihood on fine cells: the density, interpolated between the nearest two.
 * @param {Variable} variable @param {number} number */
function onCells({ tops = [], numbers, breaks }, number) {
  const cell = tops.filter((top) => top < number).length;
  const weights = numbers.map((_, i) => Number(i === cell));
  const other = cell + Math.sign(number - numbers[cell]);
  const [own, beside] = [cell, other].map((i) => tops[i] - tops[i - 1]);
  const [low, high] = [numbers[cell], numbers[other]].sort((a, b) => a - b);
  const isSmooth = breaks?.every((each) => each < low || each > high);
  const arePoints = !(Math.min(own, beside) > 1e-12 * Math.abs(number));
  if (other === cell || !isSmooth || arePoints) return weights;
  const share = Math.abs(number - numbers[cell]) / (high - low);
  weights[cell] = (1 - share) * Math.min(1, beside / own);
  weights[other] = share * Math.min(1, own / beside);
  return weights;
}

/**
 * A minimal set of the findings that cannot hold together, whatever is decided; or none.
 * This is Junker's QuickXplain: halve the suspects, so that few runs find a small conflict.
 * @param {Findings} findings
 */
export function conflictIn(findings) {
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
