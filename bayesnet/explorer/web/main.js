// Starts the page's views, and offers what belongs to none of them.

import { followAddress } from "./address.js";
import { showStrategy } from "./advice.js";
import { showCards } from "./cards.js";
import { contents } from "./contents.js";
import { showDetails } from "./details.js";
import { part } from "./dom.js";
import { showFindings, showNotice } from "./findings.js";
import { steadyClicks } from "./pointer.js";
import { showScenarios } from "./scenarios.js";
import { offerSearch } from "./search.js";
import { retrace, session, show, trail, watch } from "./session.js";
import { showTarget } from "./target.js";
import { showViewport } from "./viewport.js";

followAddress();
showCards();
showViewport();
steadyClicks();
offerSearch();
showFindings();
showStrategy();
showNotice();
showDetails();
showTarget();
showScenarios();
part("description").textContent = contents.description;
part("about").hidden = !contents.description;

for (const way of /** @type {const} */ (["undo", "redo"])) {
  part(way).addEventListener("click", () => retrace(way));
  watch(["findings", "scenarios", "pinned", "target"], () => {
    part(way).ariaDisabled = String(!trail[way].length);
  });
}
document.addEventListener("keydown", (event) => {
  if (document.querySelector("dialog[open]")) return;
  const [key, { target }] = [event.key.toLowerCase(), event];
  if (key === "escape") show(session.notice ? { notice: undefined } : { selected: undefined });
  if (!(event.ctrlKey || event.metaKey) || event.altKey || !["z", "y"].includes(key)) return;
  // Text that is still being typed has the browser's own undo.
  if (target instanceof HTMLInputElement && target.value !== target.defaultValue) return;
  event.preventDefault();
  retrace(key === "y" || event.shiftKey ? "redo" : "undo");
});
part("skip").addEventListener("click", () => part("findings").focus());
part("close-comparison").addEventListener("click", () => document.querySelector("dialog")?.close());
part("theme").addEventListener("click", () =>
  document.documentElement.classList.toggle("other-theme"),
);
