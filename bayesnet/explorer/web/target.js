// The target: its posterior, each finding's impact on it, and the best tests to do next.

import { answerTo } from "./answers.js";
import { goTo } from "./cards.js";
import { decisions, isChance, shownNodes, variables } from "./contents.js";
import { button, meter, moveMark, part, refill, showFigure, tableRow } from "./dom.js";
import { holder, likelihoodsOf, observed, without } from "./evidence.js";
import { logAdd, normalised, sum } from "./factors.js";
import { posteriors } from "./inference.js";
import { change, likeliest, session, watch } from "./session.js";
import { amount, findingText, percent } from "./wording.js";

const TESTS_SHOWN = 6;
const LEAST_BITS = 1e-12; // less is rounding
const SLICE_MILLISECONDS = 12;
const FRAME_MILLISECONDS = 35; // new work waits this long, so that the bars are painted first

const [chooser, stateChooser] = [part("target"), part("target-state")];
let timer = 0;
for (const node of shownNodes.filter(isChance)) {
  chooser.append(new Option(variables[node].title, String(node)));
}
chooser.addEventListener("change", () =>
  change({ target: chooser.value ? likeliest(Number(chooser.value)) : undefined }),
);
stateChooser.addEventListener("change", () =>
  change({ target: { node: Number(chooser.value), state: Number(stateChooser.value) } }),
);
watch(["target"], () => {
  const { target } = session;
  const states = target ? variables[target.node].stateTitles : [];
  stateChooser.replaceChildren(...states.map((title, state) => new Option(title, String(state))));
  chooser.value = String(target?.node ?? "");
  stateChooser.value = String(target?.state);
  part("diagnosis").hidden = stateChooser.hidden = !target;
  part("no-target").hidden = !!target;
});
watch(["target", "findings"], () => {
  const { target, answer } = session;
  inSlices(listDiagnosis(session), FRAME_MILLISECONDS);
  const chance = target ? percent(answer.marginals[target.node][target.state]) : "";
  showFigure(part("posterior"), target ? `${findingText(target.node, target)} ` : "", chance);
});

/** Work in short slices, so that clicks are heard meanwhile. This cancels the work before it.
 * @param {Generator} work @param {number} delay */
function inSlices(work, delay) {
  clearTimeout(timer);
  part("diagnosis").ariaBusy = "true";
  timer = setTimeout(() => {
    const deadline = performance.now() + SLICE_MILLISECONDS;
    while (!work.next().done) if (performance.now() > deadline) return inSlices(work, 0);
    part("diagnosis").ariaBusy = "false";
  }, delay);
}

/** @param {Session} session */
function* listDiagnosis({ target, findings, answer }) {
  if (!target) return;
  const posterior = answer.marginals[target.node];
  const { impacts, tests } = yield* diagnosis(target.node, findings, answer);
  const impactRows = impacts.map(({ node, before }) => {
    const link = button(findingText(node, findings.get(node)), "link", () => goTo(node));
    const [from, to] = [before[target.state], posterior[target.state]];
    return tableRow(link, [percent(from), moveMark(from, to)], { "data-without": from });
  });
  const doubt = sum(posterior, (p) => (p > 0 ? -p * Math.log2(p) : 0));
  const useful = tests.filter(({ bits }) => bits > LEAST_BITS).slice(0, TESTS_SHOWN);
  const testRows = useful.map(({ node, bits }) => {
    const link = button(variables[node].title, "link", () => goTo(node));
    const share = bits > doubt * (1 - 1e-9) ? "all" : percent(bits / doubt);
    const title = `${amount(bits, 2)} of ${amount(doubt, 2)} bits`;
    return tableRow(link, [meter(bits / doubt), share], { title, "data-bits": bits });
  });
  refill(part("impacts"), impactRows);
  refill(part("tests"), testRows);
  part("no-tests").hidden = useful.length > 0;
  part("key").hidden = !useful.length;
}

/**
 * Each finding's impact on the target, and the bits that each test would tell of it. One run with
 * the target held in a state gives both, for all the variables at once. It pauses between runs.
 * @param {number} target @param {Findings} findings @param {Answer} now
 */
function* diagnosis(target, findings, now) {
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
