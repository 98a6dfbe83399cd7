// A typed number or date as a finding.

const MILLISECONDS_A_DAY = 86_400_000;

/** The finding, or else a sentence that says why the text is none.
 * @param {Variable} variable @param {string} text
 * @returns {Finding | string} */
export function readTyped({ title, bins }, text) {
  const typed = text.trim().replace("−", "-");
  const number = bins?.dated ? days(typed) : Number(typed || Number.NaN);
  if (!bins || !Number.isFinite(number)) {
    const wanted = bins?.dated
      ? "a date such as 2024-03-01"
      : "a number such as 1234.5, with a decimal point";
    return `${title} takes ${wanted}. “${text}” is not one.`;
  }
  const { tops, low, high } = bins;
  if (low && number < low.number) return `${title} cannot be below ${low.text}.`;
  if (high && number > high.number) return `${title} cannot be above ${high.text}.`;
  const below = tops.filter((top) => top < number).length;
  return { state: bins.falls ? tops.length - below : below, typed };
}

/** The days from 1970 to a date, or to a date and time; else NaN. @param {string} text */
function days(text) {
  const [, date, time = "00:00"] =
    /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d[\d:.]*))?$/.exec(text) ?? [];
  const moment = new Date(`${date}T${time}Z`);
  // 30 February would be taken for a day in March.
  return moment.toJSON()?.startsWith(date) ? moment.getTime() / MILLISECONDS_A_DAY : Number.NaN;
}
