// The expected utility, and what to choose next.

import { expectedUtility } from "./answers.js";
import { explain } from "./cards.js";
import { utilities, variables } from "./contents.js";
import { presumed } from "./decisions.js";
import { button, element, part, refill } from "./dom.js";
import { session, watch } from "./session.js";
import { adviceTexts, amount, listed, withUnit } from "./wording.js";

const MOST_ADVISED = 3;
const utilityUnits = new Set(utilities.map((node) => variables[node].unit));
const [utilityUnit] = utilityUnits.size === 1 ? utilityUnits : [];

part("strategy").hidden = !utilities.length;
watch(["findings"], () => {
  const expected = expectedUtility(session.answer);
  part("expected-utility").textContent = withUnit(amount(expected, 6), utilityUnit);
  part("expected-utility").dataset.expected = String(expected);
  const items = adviceTexts(session.findings, session.answer)
    .slice(0, MOST_ADVISED)
    .map(({ node, text }) => button(text, "link", () => explain(node)))
    .map((link) => element("li", { class: "row" }, link));
  refill(part("advice"), items);
  const titles = presumed(session.findings).map((node) => variables[node].title);
  part("presumed").textContent = titles.length
    ? `You have not said what was chosen for ${listed(titles)}, before these findings. The figures assume the best choice at the time. Click an option if it was another.`
    : "";
});
