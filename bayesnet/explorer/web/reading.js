// The field of a card that takes a number or a date. Text that is refused stays, with the reason.

import { variables } from "./contents.js";
import { element } from "./dom.js";
import { afterClick } from "./pointer.js";
import { enter, session, watch } from "./session.js";
import { findingText } from "./wording.js";

const MILLISECONDS_A_DAY = 86_400_000;
const DECIMAL = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?/i;
const DATE = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d[\d:.]*))?$/;

/** The field, and the place for its reason. @param {number} node */
export function readingField(node) {
  const { title, unit, bins } = variables[node];
  const wanted = bins?.dated ? "date" : "number";
  const reason = element("p", { class: "reason caution", role: "alert", id: `reason-${node}` });
  const input = element("input", {
    placeholder: wanted,
    autocomplete: "off",
    "aria-label": `${title}, as a ${wanted}${unit && ` in ${unit}`}`,
    "aria-describedby": reason.id,
  });
  /** @type {Finding | undefined} */
  let standing;
  const reset = () => {
    standing = session.findings.get(node);
    input.value = input.defaultValue = standing?.typed ?? "";
    input.ariaInvalid = reason.textContent = null;
  };
  /** @param {string} why */
  const refuse = (why) => {
    input.ariaInvalid = "true";
    reason.textContent = standing ? `${why} ${findingText(node, standing)} still holds.` : why;
  };
  const take = () => {
    const text = input.value.trim();
    if (text === input.defaultValue) return reset();
    const finding = text ? readTyped(variables[node], text) : undefined;
    if (typeof finding === "string") refuse(finding);
    else if (!enter(node, finding)) refuse(`“${text}” does not fit your other findings.`);
  };
  input.addEventListener("change", () => afterClick(take));
  input.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && input.ariaInvalid) take();
    if (event.key !== "Escape" || input.value === input.defaultValue) return;
    event.stopPropagation();
    reset();
  });
  watch(["findings"], () => session.findings.get(node) !== standing && reset());
  return [input, reason];
}

/** The finding, or else a sentence that says why the text is none. A number may have its unit.
 * @param {Variable} variable @param {string} text @returns {Finding | string} */
export function readTyped({ title, bins, unit }, text) {
  if (!bins) return `${title} takes no number.`;
  const { tops, ends, range, dated, falls } = bins;
  const whole = text.trim().replace("−", "-");
  const typed = dated ? whole : (DECIMAL.exec(whole)?.[0] ?? "");
  const number = dated ? days(typed) : Number.parseFloat(typed);
  const wanted = `${title} takes a ${dated ? "date" : "number"}${range}${unit && `, in ${unit}`}.`;
  if (!Number.isFinite(number) || !["", bare(unit)].includes(bare(whole.slice(typed.length)))) {
    const how = dated ? "as 2024-03-01" : "as 1234.5, with a point and no commas";
    return `“${whole}” was not entered. ${wanted} Write it ${how}.`;
  }
  if (number < ends[0] || number > ends[1]) return `“${whole}” is out of range. ${wanted}`;
  const below = tops.filter((top) => top < number).length;
  return { state: falls ? tops.length - below : below, typed };
}

/** A unit as any keyboard can type it. Its letter case stays, as mW is not MW. @param {string} unit */
function bare(unit) {
  return unit.normalize("NFKC").replace(/[\s°]/g, "");
}

/** The days from 1970 to a date, or to a date and time; else NaN. @param {string} text */
function days(text) {
  const [, date, time = "00:00"] = DATE.exec(text) ?? [];
  const moment = new Date(`${date}T${time}Z`);
  // 30 February would be taken for a day in March.
  return moment.toJSON()?.startsWith(date) ? moment.getTime() / MILLISECONDS_A_DAY : Number.NaN;
}
