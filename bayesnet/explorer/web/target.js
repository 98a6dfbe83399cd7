// The target: its posterior, each finding's impact on it, and the best tests to do next.

import { diagnosis } from "./answers.js";
import { goTo } from "./cards.js";
import { isChance, shownNodes, variables } from "./contents.js";
import { button, meter, moveMark, part, refill, showFigure, tableRow, worker } from "./dom.js";
import { sum } from "./factors.js";
import { change, likeliest, session, watch } from "./session.js";
import { amount, findingText, percent } from "./wording.js";

const TESTS_SHOWN = 6;
const LEAST_BITS = 1e-12; // less is rounding

const [chooser, stateChooser] = [part("target"), part("target-state")];
const startDiagnosis = worker(part("diagnosis"));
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
  startDiagnosis(listDiagnosis(session));
  const chance = target ? percent(answer.marginals[target.node][target.state]) : "";
  showFigure(part("posterior"), target ? `${findingText(target.node, target)} ` : "", chance);
});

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
