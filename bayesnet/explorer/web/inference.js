// Runs the plan that Python made: forward for P(findings), and backward for its gradients.

import { plan, tableValues } from "./contents.js";
import { contract, factorOf, logarithms, normalised } from "./factors.js";

const INNER_LOOP = 512;
const UNIT = factorOf([1]);
const { sizes, scopes, steps, starts } = plan;
const tables = starts.map((at, node) =>
  factorOf(tableValues.slice(at, at + entries(scopes[node]))),
);
const firstStep = scopes.length - steps.length;
const walks = steps.map(({ left, right, sum }, step) =>
  walkOver([scopes[left], scopes[right], scopes[firstStep + step]], sum),
);

/** The factors that a pass starts from. A decision whose policy is null takes any option.
 * @param {number[][]} likelihoods @param {Map<number, number[] | null>} policies */
export function leavesOf(likelihoods, policies) {
  const leaves = [...tables, ...likelihoods.map(factorOf), UNIT];
  for (const [node, policy] of policies) leaves[node] = policyTable(node, policy);
  return leaves;
}

/** @param {number} node @param {number[] | null} policy the option taken in each row */
export function policyTable(node, policy) {
  /** @param {number} at */
  const isTaken = (at) => !policy || policy[Math.floor(at / sizes[node])] === at % sizes[node];
  return factorOf(Array.from(tables[node].values, (_, at) => Number(isTaken(at))));
}

/**
 * The gradient of P(findings) by a node's likelihood is P(each state, the findings on all the other
 * nodes). That times the likelihood is the node's posterior.
 * @param {number[][]} likelihoods @param {Map<number, number[] | null>} policies
 */
export function posteriors(likelihoods, policies) {
  const factors = forward(leavesOf(likelihoods, policies));
  const wanted = madeFrom(likelihoods.map((_, node) => tables.length + node));
  const logGradients = backward(factors, wanted)
    .slice(tables.length, -1)
    .map((factor) => [...logarithms(factor)].map((log) => log + factor.shift));
  const marginals = logGradients.map((logs, node) =>
    normalised(logs.map((log, state) => log + Math.log(likelihoods[node][state]))),
  );
  return { logTotal: factors[factors.length - 1].shift, logGradients, marginals };
}

/**
 * Gives a function for the gradient by one table. It remembers each product while its factors are
 * as they were, so going from one decision to the next costs only what lies between them.
 * @param {Factor[]} leaves which may be replaced between calls
 */
export function gradientFinder(leaves) {
  /** @type {Map<Offsets, Factor[]>} */
  const memory = new Map();
  /** @type {typeof contract} */
  const product = (first, second, walk) => {
    const [oldFirst, oldSecond, old] = memory.get(walk[2]) ?? [];
    if (first === oldFirst && second === oldSecond) return old;
    const result = contract(first, second, walk);
    memory.set(walk[2], [first, second, result]);
    return result;
  };
  return (/** @type {number} */ table) => {
    const path = madeFrom([table]);
    return backward(forward(leaves, path, product), path, product)[table];
  };
}

/** Every factor but the skipped. The last one's `shift` is ln P(findings). @param {Factor[]} leaves */
export function forward(leaves, skipped = new Set(), product = contract) {
  const factors = [...leaves];
  steps.forEach(({ left, right }, step) => {
    const isSkipped = skipped.has(firstStep + step);
    factors.push(isSkipped ? UNIT : product(factors[left], factors[right], walks[step]));
  });
  return factors;
}

/** The gradients by the wanted leaves. @param {Factor[]} factors @param {Set<number>} wanted */
function backward(factors, wanted, product = contract) {
  const gradients = factors.map(() => UNIT);
  for (let step = steps.length - 1; step >= 0; step--) {
    const { left, right } = steps[step];
    const [a, b, c] = walks[step];
    const above = gradients.pop() ?? UNIT;
    if (wanted.has(left)) gradients[left] = product(above, factors[right], [c, b, a]);
    if (wanted.has(right)) gradients[right] = product(above, factors[left], [c, a, b]);
  }
  return gradients;
}

/** The leaves, and the products that they go into. @param {number[]} leaves */
function madeFrom(leaves) {
  const found = new Set(leaves);
  steps.forEach(({ left, right }, step) => {
    if (found.has(left) || found.has(right)) found.add(firstStep + step);
  });
  return found;
}

/** @param {number[]} scope */
export function entries(scope) {
  return scope.reduce((product, node) => product * sizes[node], 1);
}

/** How far apart a node's states lie in a factor. @param {number} node @param {number[]} scope */
export function stride(node, scope) {
  return scope.includes(node) ? entries(scope.slice(scope.indexOf(node) + 1)) : 0;
}

/** The offsets in a step's two factors and its result. The total of a sum has no loop of its own:
 * it moves with its two terms. @param {number[][]} three @param {number[]} sum */
function walkOver(three, sum = []) {
  const [terms, total] = [sum.slice(0, 2), sum[2]];
  const nodes = new Set([...three[2], ...three[0], ...three[1], ...terms]);
  const outer = [...nodes].filter((node) => node !== total);
  /** @type {number[]} */
  const inner = [];
  while (outer.length && entries(inner) < INNER_LOOP) inner.unshift(...outer.splice(-1));
  /** @param {number[]} loops @param {number[]} scope */
  const offsets = (loops, scope) => {
    let found = new Int32Array(1);
    for (const node of loops) {
      const apart = stride(node, scope) + (terms.includes(node) ? stride(total, scope) : 0);
      const [shorter, size] = [found, sizes[node]];
      found = new Int32Array(shorter.length * size);
      for (let i = 0; i < found.length; i++)
        found[i] = shorter[Math.floor(i / size)] + (i % size) * apart;
    }
    return found;
  };
  return three.map((scope) => ({
    outer: offsets(outer, scope),
    inner: offsets(inner, scope),
    size: entries(scope),
  }));
}
