// Panning and zooming the graph, by mouse, touch or keyboard; or else showing the cards as a list.

import { contents } from "./contents.js";
import { part } from "./dom.js";

const MARGIN = 28;
const MOST_SCALE = 3;
const MOST_FITTED = 1.5;
const READABLE = 0.85;
const LEAST_AT_START = 0.75; // a graph that must be smaller to fit starts as a list
const FAR = 0.5; // below this a card shows its name alone
const DRAG = 5; // pixels that a pointer moves before a press is no longer a click
/** @type {Record<string, number[]>} */
const PANS = { ArrowLeft: [80, 0], ArrowRight: [-80, 0], ArrowUp: [0, 80], ArrowDown: [0, -80] };

const stage = part("stage");
/** Until the reader moves the graph, it is fitted again whenever the window changes. */
const view = { x: 0, y: 0, scale: 1, fitted: true, isList: false };

part("fit").addEventListener("click", fit);
part("zoom-in").addEventListener("click", () => zoom(1.3));
part("zoom-out").addEventListener("click", () => zoom(1 / 1.3));
part("as-list").addEventListener("click", () => showList(true));
part("as-graph").addEventListener("click", () => showList(false));
stage.addEventListener("wheel", zoomByWheel, { passive: false });
stage.addEventListener("keydown", moveByKeys);
part("cards").addEventListener("focusin", ({ target }) => {
  if (target instanceof Element && target.matches(":focus-visible")) reveal(target);
});
stage.addEventListener("click", ({ target }) => {
  if (target instanceof Element && target.closest(".far .card")) reveal(target);
});
new ResizeObserver(() => view.fitted && fit()).observe(stage);
showList(fittingScale() < LEAST_AT_START);

/** Those that are down: one drags, and two pinch. @type {Map<number, PointerEvent>} */
const pointers = new Map();
/** @param {PointerEvent} a @param {PointerEvent} b */
const apart = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);
stage.addEventListener("pointerdown", (event) => {
  // A field, and a long card's scroll bar, have their own use for a drag.
  const isTaken = event.target instanceof Element && event.target.matches("input, .states");
  if (!(view.isList || event.button || isTaken)) pointers.set(event.pointerId, event);
});
stage.addEventListener("pointermove", (event) => {
  const { pointerId, x, y } = event;
  const last = pointers.get(pointerId);
  if (!last || (!stage.hasPointerCapture(pointerId) && apart(last, event) < DRAG)) return;
  stage.setPointerCapture(pointerId); // so the click goes to the stage, not to a button
  pan((x - last.x) / pointers.size, (y - last.y) / pointers.size);
  const other = [...pointers.values()].find((each) => each.pointerId !== pointerId);
  if (other && apart(last, other)) {
    zoom(apart(event, other) / apart(last, other), [(x + other.x) / 2, (y + other.y) / 2]);
  }
  pointers.set(pointerId, event);
});
window.addEventListener("pointerup", ({ pointerId }) => pointers.delete(pointerId));
window.addEventListener("pointercancel", ({ pointerId }) => pointers.delete(pointerId));

/** Bring a card or a control into view, large enough to read. @param {Element} target */
export function reveal(target) {
  if (view.isList) return target.scrollIntoView({ block: "nearest" });
  const { left, right, top, bottom } = target.getBoundingClientRect();
  const room = stage.getBoundingClientRect();
  const isIn = left >= room.left && right <= room.right && top >= room.top && bottom <= room.bottom;
  if (isIn && view.scale >= FAR) return;
  pan((room.left + room.right - left - right) / 2, (room.top + room.bottom - top - bottom) / 2);
  zoom(Math.max(READABLE / view.scale, 1));
}

/** @param {boolean} isList */
function showList(isList) {
  document.body.classList.toggle("list", isList);
  part("as-list").ariaPressed = String(isList);
  part("as-graph").ariaPressed = String(!isList);
  stage.scrollTo(0, 0);
  setView({ isList });
  if (view.fitted) fit();
}

function fittingScale() {
  const across = Math.max(stage.clientWidth - 2 * MARGIN, 1) / contents.width;
  const down = Math.max(stage.clientHeight - 2 * MARGIN, 1) / contents.height;
  return Math.min(across, down, MOST_FITTED);
}

function fit() {
  const scale = fittingScale();
  const x = (stage.clientWidth - scale * contents.width) / 2;
  const y = (stage.clientHeight - scale * contents.height) / 2;
  setView({ x, y, scale, fitted: true });
}

/** @param {number} right @param {number} down */
function pan(right, down) {
  setView({ x: view.x + right, y: view.y + down, fitted: false });
}

/** @param {number} factor @param {number[]} [about] a point of the window; else the stage's middle */
function zoom(factor, about) {
  const { left, top, width, height } = stage.getBoundingClientRect();
  const [x, y] = about ? [about[0] - left, about[1] - top] : [width / 2, height / 2];
  const scale = Math.min(Math.max(view.scale * factor, fittingScale() / 2), MOST_SCALE);
  const ratio = scale / view.scale;
  setView({ x: x - (x - view.x) * ratio, y: y - (y - view.y) * ratio, scale, fitted: false });
}

/** @param {Partial<typeof view>} changes */
function setView(changes) {
  const { x, y, scale, isList } = Object.assign(view, changes);
  const isFar = scale < FAR && !isList;
  part("arcs").style.strokeWidth = `${Math.max(1.3, 0.6 / scale)}px`;
  part("cards").classList.toggle("far", isFar);
  part("cards").style.setProperty("--readable", isFar ? `${Math.min(11 / scale, 34)}px` : "");
  part("canvas").style.transform = isList ? "" : `translate(${x}px, ${y}px) scale(${scale})`;
}

/** @param {WheelEvent} event */
function zoomByWheel(event) {
  const states = event.target instanceof Element ? event.target.closest(".states") : null;
  // A long card, or a notebook round the page, keeps the plain wheel for scrolling.
  const scrolls = window.parent !== window || (states && states.scrollHeight > states.clientHeight);
  if (view.isList || (scrolls && !event.ctrlKey)) return;
  event.preventDefault();
  const turn = Math.max(-25, Math.min(25, event.deltaY * (event.deltaMode ? 10 : 1)));
  zoom(Math.exp(-turn / 120), [event.x, event.y]);
}

/** @param {KeyboardEvent} event */
function moveByKeys(event) {
  const { key, target } = event;
  if (view.isList || target instanceof HTMLInputElement || event.ctrlKey || event.metaKey) return;
  if (key === "+" || key === "=") zoom(1.3);
  else if (key === "-") zoom(1 / 1.3);
  else if (key === "0") fit();
  else if (target === stage && key in PANS) pan(PANS[key][0], PANS[key][1]);
  else return;
  event.preventDefault();
}
