// The arithmetic of factors. Each is rescaled, and is held in logarithms where a float is too short.

const LEAST_LOG = -680;
export const ROUNDING = 1e-13;

/** @param {number[]} numbers */
export function factorOf(numbers) {
  return rescaled(new Float64Array(numbers), 0);
}

/** The product of two factors, summed into a third.
 * @param {Factor} first @param {Factor} second @param {Offsets[]} walk @returns {Factor} */
export function contract(first, second, walk) {
  const inLogs = first.floor + second.floor < LEAST_LOG;
  const [a, b] = [first, second].map((factor) => (inLogs ? logarithms(factor) : factor.values));
  const c = new Float64Array(walk[2].size);
  if (inLogs) {
    c.fill(-Infinity);
    visit(walk, (x, y, z) => (c[z] = logAdd(c[z], a[x] + b[y])));
  } else addProducts(a, b, c, walk);
  let means;
  if (first.means || second.means) {
    const [net, gross] = [new Float64Array(c.length), new Float64Array(c.length)];
    visit(walk, (x, y, z) => {
      const share = (inLogs ? Math.exp(a[x] + b[y] - c[z]) : (a[x] * b[y]) / c[z]) || 0;
      const [ofA, ofB] = [first.means?.[x] ?? 0, second.means?.[y] ?? 0];
      net[z] += share * (ofA + ofB);
      gross[z] += share * (Math.abs(ofA) + Math.abs(ofB));
    });
    means = net.map((mean, z) => denoised(mean, gross[z]));
  }
  return { ...(inLogs ? rescaledLogs : rescaled)(c, first.shift + second.shift), means };
}

/** @param {Offsets[]} walk @param {(x: number, y: number, z: number) => void} action */
function visit([a, b, c], action) {
  for (let i = 0; i < c.outer.length; i++) {
    for (let j = 0; j < c.inner.length; j++) {
      action(a.outer[i] + a.inner[j], b.outer[i] + b.inner[j], c.outer[i] + c.inner[j]);
    }
  }
}

/** Most of a click's time goes here, so it calls nothing.
 * @param {Float64Array} a @param {Float64Array} b @param {Float64Array} c @param {Offsets[]} walk */
function addProducts(a, b, c, walk) {
  const [inA, inB, inC] = walk.map(({ inner }) => inner);
  for (let i = 0; i < walk[2].outer.length; i++) {
    const x = walk[0].outer[i];
    const y = walk[1].outer[i];
    const z = walk[2].outer[i];
    for (let j = 0; j < inC.length; j++) c[z + inC[j]] += a[x + inA[j]] * b[y + inB[j]];
  }
}

/** @param {Float64Array} values @param {number} shift @returns {Factor} */
function rescaled(values, shift) {
  let most = 0;
  let least = Infinity;
  for (let i = 0; i < values.length; i++) {
    if (values[i] > most) most = values[i];
    if (values[i] < least && values[i] > 0) least = values[i];
  }
  if (most === 0) return { values, shift: -Infinity, floor: 0 };
  const floor = Math.log(least) - Math.log(most);
  if (floor < LEAST_LOG) return rescaledLogs(values.map(Math.log), shift);
  for (let i = 0; i < values.length; i++) values[i] /= most;
  return { values, shift: shift + Math.log(most), floor };
}

/** @param {Float64Array} logs @param {number} shift @returns {Factor} */
function rescaledLogs(logs, shift) {
  const possible = logs.filter(Number.isFinite);
  if (!possible.length) return rescaled(logs.fill(0), shift);
  const most = possible.reduce((x, y) => Math.max(x, y));
  const floor = possible.reduce((x, y) => Math.min(x, y)) - most;
  const values = logs.map((log) => (floor < LEAST_LOG ? log - most : Math.exp(log - most)));
  return { values, shift: shift + most, floor };
}

/** Of the values, without the shift. @param {Factor} factor */
export function logarithms(factor) {
  return factor.floor < LEAST_LOG ? factor.values : factor.values.map(Math.log);
}

/** ln(e^x + e^y). @param {number} x @param {number} y */
export function logAdd(x, y) {
  const most = Math.max(x, y);
  return most === -Infinity ? most : most + Math.log1p(Math.exp(Math.min(x, y) - most));
}

/** Probabilities in proportion to these logarithms. @param {number[]} logs */
export function normalised(logs) {
  const most = logs.reduce((x, y) => Math.max(x, y));
  const weights = logs.map((log) => Math.exp(log - most));
  const total = weights.reduce((x, y) => x + y);
  return weights.map((weight) => weight / total);
}

/** @param {number[]} items @param {(item: number, index: number) => number} term */
export function sum(items, term) {
  const terms = items.map(term);
  const net = terms.reduce((total, each) => total + each, 0);
  const gross = terms.reduce((total, each) => total + Math.abs(each), 0);
  return denoised(net, gross);
}

/** A sum is 0 if rounding is all that is left of terms that cancel. @param {number} net @param {number} gross */
function denoised(net, gross) {
  return Math.abs(net) < ROUNDING * gross ? 0 : net;
}
