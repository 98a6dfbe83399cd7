// Nothing moves under the pointer, and a click does what was under it when it began.

import { element, part } from "./dom.js";

const side = part("side");
const sections = [...side.querySelectorAll("section")];
/** What waits for the end of a click, while a button is down. @type {(() => void)[] | null} */
let waiting = null;
/** @type {Element | null} */
let lastClicked = null;
/** The section of the side panel that the reader works in. @type {{pressed: HTMLElement, top: number} | null} */
let held = null;

/** Leaving a field by a click must not change the page before that click lands. @param {() => void} action */
export function afterClick(action) {
  if (waiting) waiting.push(action);
  else action();
}

/** If the action takes the item out of its list, a gap stays until the pointer has left the panel.
 * @param {HTMLElement} list @param {HTMLElement} item @param {() => void} action */
export function leavingGap(list, item, action) {
  const [before, { width, height }] = [[...list.children], item.getBoundingClientRect()];
  action();
  if (item.isConnected || !held) return;
  const gap = element("li", { class: "gap", style: `width: ${width}px; height: ${height}px` });
  before.forEach((old, place) => {
    if (old === item) list.insertBefore(gap, list.children[place]);
    else if (old.matches(".gap")) list.insertBefore(old, list.children[place]);
  });
}

document.addEventListener("mousedown", () => (waiting ??= []), true);
for (const end of ["mouseup", "keydown"]) document.addEventListener(end, () => setTimeout(land));
document.addEventListener("click", beginClick, true);

function land() {
  const actions = waiting ?? [];
  waiting = null;
  for (const action of actions) action();
}

/** The second half of a double click acts only on a control that is made to be pressed again.
 * @param {MouseEvent} event */
function beginClick(event) {
  land();
  const control = event.target instanceof Element ? event.target.closest("button") : null;
  if (event.detail < 2) lastClicked = control;
  else if (control !== lastClicked || control?.closest("aside, #notice")) event.stopPropagation();
}

// While the reader works in the side panel its sections do not shrink, and it scrolls to make up
// for those that grow above the one that was pressed.
document.addEventListener("pointerdown", (event) => {
  const pressed = sections.find((section) => event.composedPath().includes(section));
  if (!pressed) return release();
  for (const each of sections) each.style.minHeight = `${each.getBoundingClientRect().height}px`;
  side.classList.add("held");
  held = { pressed, top: pressed.offsetTop };
});
side.addEventListener("pointerleave", ({ pointerType }) => pointerType === "mouse" && release());
const sectionSizes = new ResizeObserver(() => {
  if (!held || held.pressed.hidden) return;
  side.scrollTop += held.pressed.offsetTop - held.top;
  held.top = held.pressed.offsetTop;
});
for (const section of sections) sectionSizes.observe(section);

function release() {
  if (!held) return;
  held = null;
  side.classList.remove("held");
  for (const section of sections) section.style.minHeight = "";
  for (const gap of side.querySelectorAll(".gap")) gap.remove();
}
