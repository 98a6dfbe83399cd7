// Numbers and findings as a reader sees them.

import { variables } from "./contents.js";

/** Only what is impossible reads 0%, and only what is certain 100%. A rarity reads 1 in 3.3M.
 * @param {number} probability */
export function percent(probability) {
  if (probability === 0 || probability === 1) return `${100 * probability}%`;
  if (probability < 1e-5) return `1 in ${large(-Math.log(probability))}`;
  if (probability < 0.001) return `${Number((100 * probability).toPrecision(2))}%`;
  const rounded = (100 * probability).toFixed(1);
  return rounded === "100.0" ? ">99.9%" : `${rounded}%`;
}

/** A probability from its logarithm, which may be too small for a float. @param {number} log */
export function percentOfLog(log) {
  if (Math.abs(log) < 1e-12) return "100%";
  if (log < -700) return `1 in ${large(-log)}`;
  return log < 0 ? percent(Math.exp(log)) : large(log);
}

/** A number of 1 or more, from its logarithm. @param {number} log */
function large(log) {
  if (log < 27) return brief(Math.exp(log), 2);
  const whole = Math.floor(log / Math.LN10);
  const [digits, carried] = (10 ** (log / Math.LN10 - whole)).toExponential(1).split("e");
  return `${Number(digits)}e${whole + Number(carried)}`;
}

/** A table's entry, with the digits that its author may have given. @param {number} probability */
export function exactPercent(probability) {
  if (probability < 1e-5) return percent(probability);
  return `${amount(100 * probability, probability > 0.9999 ? 12 : 4)}%`;
}

/** How far a probability moved: in points or, for a rarity, as a factor. Empty if it stayed.
 * @param {number} from @param {number} to */
export function movement(from, to) {
  const points = 100 * (to - from);
  if (Math.abs(points) >= 0.05) {
    return `${points > 0 ? "+" : "−"}${Math.abs(points).toFixed(Math.abs(points) < 99.95 ? 1 : 0)}`;
  }
  const factor = Math.max(to / from, from / to);
  if (!(factor >= 1.05 && factor < Infinity)) return "";
  const digits = factor < 1000 ? Number(factor.toPrecision(2)) : factor.toExponential(0);
  return `${to > from ? "×" : "÷"}${String(digits).replace("+", "")}`;
}

const grouped = new Intl.NumberFormat("en", { maximumSignificantDigits: 15 }).format;

/** A mean, a utility or a table's entry. @param {number} number */
export function amount(number, digits = 4) {
  const size = Math.abs(number);
  if (size === 0) return "0";
  const text =
    size < 1e-3 || size >= 1e12
      ? Number(number.toPrecision(digits)).toExponential().replace("+", "")
      : grouped(Number(number.toPrecision(Math.max(digits, Math.ceil(Math.log10(size))))));
  return text.replace(/^-/, "−");
}

/** A number for a narrow place: a large one reads 103M. @param {number} number @param {number} digits */
export function brief(number, digits) {
  if (Math.abs(number) < 1e5 || Math.abs(number) >= 1e12) return amount(number, digits);
  return number
    .toLocaleString("en", { notation: "compact", maximumSignificantDigits: digits })
    .replace("-", "−");
}

/** @param {string} text @param {string} [unit] */
export function withUnit(text, unit) {
  return unit ? `${text} ${unit}` : text;
}

/** `Rain = yes`, `Heat = 72 °C`. @param {number} node @param {Finding} finding */
export function findingText(node, { state, typed, weights = [] } = {}) {
  const { title, stateTitles, unit } = variables[node];
  if (typed) return `${title} = ${withUnit(typed, unit)}`;
  if (state !== undefined) return `${title} = ${stateTitles[state]}`;
  if (weights.every((weight) => weight === 0 || weight === 1)) {
    return `${title} = ${stateTitles.filter((_, i) => weights[i]).join(" or ") || "no state"}`;
  }
  return `${title}: likelihoods ${weights.map((w, i) => `${stateTitles[i]} ${w}`).join(", ")}`;
}

/** @param {number[]} nodes @param {Findings} findings */
export function findingsText(nodes, findings) {
  const texts = nodes.map((node) => findingText(node, findings.get(node)));
  return listed(texts, 20);
}

/** `a, b and c`, with a count of those past the first few. @param {string[]} names */
export function listed(names, most = 8) {
  const shown =
    names.length > most ? [...names.slice(0, most), `${names.length - most} more`] : names;
  return new Intl.ListFormat("en-GB").format(shown);
}

/** `Survey: ★ yes`, for each decision still to make. @param {Findings} findings @param {Answer} answer */
export function adviceTexts(findings, { advice }) {
  const open = [...advice].filter(([node]) => !findings.has(node));
  return open.map(([node, { best }]) => {
    const { title, stateTitles } = variables[node];
    const options = best.map((option) => stateTitles[option]).join(" or ");
    const text = best.length ? `★ ${options}` : "depends on what is known by then";
    return { node, text: `${title}: ${text}` };
  });
}
