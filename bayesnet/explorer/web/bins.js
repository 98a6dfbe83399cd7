// A typed number as a finding.

/** The finding, or else a sentence that says why the text is none.
 * @param {Variable} variable @param {string} text
 * @returns {Finding | string} */
export function readNumber({ title, bins }, text) {
  const number = text.trim() ? Number(text.replace("−", "-")) : Number.NaN;
  if (!bins || !Number.isFinite(number)) {
    return `${title} takes a number such as 1234.5, with a decimal point. “${text}” is not one.`;
  }
  const { tops, low, high } = bins;
  if (low !== null && number < low) return `${title} cannot be below ${low}.`;
  if (high !== null && number > high) return `${title} cannot be above ${high}.`;
  return { state: tops.filter((top) => top < number).length, number };
}
