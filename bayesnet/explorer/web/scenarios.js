// Named sets of findings: saving, restoring and pinning them.

import { compare } from "./comparison.js";
import { button, element, part, refill } from "./dom.js";
import { leavingGap } from "./pointer.js";
import { change, propose, retrace, session, show, watch } from "./session.js";

export function showScenarios() {
  part("save").addEventListener("click", saveScenario);
  part("scenario-name").addEventListener("keydown", ({ key, isComposing }) => {
    if (key === "Enter" && !isComposing) saveScenario();
  });
  part("compare").addEventListener("click", () => session.scenarios.length && compare(session));
  watch(["scenarios", "pinned"], () => {
    refill(part("scenario-list"), session.scenarios.map(scenarioItem));
    part("compare").ariaDisabled = String(!session.scenarios.length);
  });
}

/** Keep the present findings under a name, in place of any scenario so named. */
function saveScenario() {
  const { findings, answer, scenarios } = session;
  const names = scenarios.map(({ name }) => name);
  let number = 1;
  while (names.includes(`Scenario ${number}`)) number++;
  const name = part("scenario-name").value.trim() || `Scenario ${number}`;
  part("scenario-name").value = "";
  const place = names.includes(name) ? names.indexOf(name) : names.length;
  change({ scenarios: scenarios.toSpliced(place, 1, { name, findings, answer }) });
  if (!names.includes(name)) return;
  const offers = [{ words: "Bring the old one back", take: () => retrace("undo") }];
  show({ notice: { message: `The scenario “${name}” has been replaced.`, offers } });
}

/** @param {Scenario} scenario @param {number} place */
function scenarioItem({ name, findings }, place) {
  const isPinned = name === session.pinned;
  const restore = button(name, "link", () => propose(findings), `Restore ${name}`);
  restore.title = "Restore its findings";
  const pin = button("Pin", "", () => change({ pinned: isPinned ? "" : name }), `Pin ${name}`);
  pin.title = "Show how far the bars have moved from this scenario";
  pin.ariaPressed = String(isPinned);
  const rest = session.scenarios.toSpliced(place, 1);
  const forget = () => change({ scenarios: rest, pinned: isPinned ? "" : session.pinned });
  const remove = () => leavingGap(part("scenario-list"), item, forget);
  const item = element("li", {}, restore, pin, button("×", "plain", remove, `Delete ${name}`));
  return item;
}
