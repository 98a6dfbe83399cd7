// Findings: as they are typed, and as likelihoods.

import { isChance, plan, variables } from "./contents.js";

const MILLISECONDS_A_DAY = 86_400_000;
const DECIMAL = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?/i;
const DATE = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d[\d:.]*))?$/;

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

/** The finding, or else a sentence that says why the text is none. A number may have its unit.
 * @param {Variable} variable @param {string} text @returns {Finding | string} */
export function readTyped({ title, bins, unit }, text) {
  if (!bins) return `${title} takes no number.`;
  const { tops, ends, range, dated, falls } = bins;
  const whole = text.trim().replace("−", "-");
  const typed = dated ? whole : (DECIMAL.exec(whole)?.[0] ?? "");
  const number = dated ? days(typed) : Number.parseFloat(typed);
  const wanted = `${title} takes a ${dated ? "date" : "number"}${range}${unit && `, in ${unit}`}.`;
  if (!Number.isFinite(number) || !["", bare(unit)].includes(bare(whole.slice(typed.length)))) {
    const how = dated ? "as 2024-03-01" : "as 1234.5, with a point and no commas";
    return `“${whole}” was not entered. ${wanted} Write it ${how}.`;
  }
  if (number < ends[0] || number > ends[1]) return `“${whole}” is out of range. ${wanted}`;
  const below = tops.filter((top) => top < number).length;
  return { state: falls ? tops.length - below : below, typed };
}

/** A unit as any keyboard can type it. Its letter case stays, as mW is not MW. @param {string} unit */
function bare(unit) {
  return unit.normalize("NFKC").replace(/[\s°]/g, "");
}

/** The days from 1970 to a date, or to a date and time; else NaN. @param {string} text */
function days(text) {
  const [, date, time = "00:00"] = DATE.exec(text) ?? [];
  const moment = new Date(`${date}T${time}Z`);
  // 30 February would be taken for a day in March.
  return moment.toJSON()?.startsWith(date) ? moment.getTime() / MILLISECONDS_A_DAY : Number.NaN;
}
