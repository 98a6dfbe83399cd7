// Nothing moves under the pointer, and a click does what was under it when it began.

import { element, part } from "./dom.js";

const side = part("side");
/** What waits for the end of a click, while a button is down. @type {(() => void)[] | null} */
let waiting = null;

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
  if (item.isConnected || !side.classList.contains("held")) return;
  const gap = element("li", { class: "gap", style: `width: ${width}px; height: ${height}px` });
  before.forEach((old, place) => {
    if (old === item) list.insertBefore(gap, list.children[place]);
    else if (old.matches(".gap")) list.insertBefore(old, list.children[place]);
  });
}

export function steadyClicks() {
  const land = () => {
    const actions = waiting ?? [];
    waiting = null;
    for (const action of actions) action();
  };
  /** @type {Element | null} */
  let last = null;
  /** @param {MouseEvent} event */
  const click = (event) => {
    land();
    const control = event.target instanceof Element ? event.target.closest("button") : null;
    // The second half of a double click acts only on a control that is made to be pressed again.
    const repeats = control === last && !control?.closest("aside, #notice");
    if (event.detail < 2) last = control;
    else if (!repeats) event.stopPropagation();
  };
  document.addEventListener("mousedown", () => (waiting ??= []), true);
  for (const end of ["mouseup", "keydown"]) document.addEventListener(end, () => setTimeout(land));
  document.addEventListener("click", click, true);
  holdPanel();
}

/** While the reader works in the side panel its sections do not shrink, and it scrolls to make up
 * for those that grow above the one that was pressed. */
function holdPanel() {
  const sections = [...side.querySelectorAll("section")];
  /** @type {{pressed: HTMLElement, top: number} | null} */
  let held = null;
  const release = () => {
    if (!held) return;
    held = null;
    side.classList.remove("held");
    for (const section of sections) section.style.minHeight = "";
    for (const gap of side.querySelectorAll(".gap")) gap.remove();
  };
  document.addEventListener("pointerdown", (event) => {
    const pressed = sections.find((section) => event.composedPath().includes(section));
    if (!pressed) return release();
    for (const each of sections) each.style.minHeight = `${each.getBoundingClientRect().height}px`;
    side.classList.add("held");
    held = { pressed, top: pressed.offsetTop };
  });
  side.addEventListener("pointerleave", ({ pointerType }) => pointerType === "mouse" && release());
  const observer = new ResizeObserver(() => {
    if (!held || held.pressed.hidden) return;
    side.scrollTop += held.pressed.offsetTop - held.top;
    held.top = held.pressed.offsetTop;
  });
  for (const section of sections) observer.observe(section);
}
