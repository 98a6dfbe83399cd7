// What the reader has entered and chosen. The views change it, and are told when it has changed.

import { answerTo, refusal } from "./answers.js";
import { without } from "./evidence.js";

export const prior = /** @type {Answer} */ (answerTo(new Map()));
/** @type {Session} */
export const session = { findings: new Map(), answer: prior, scenarios: [] };
/** What Undo and Redo bring back, the nearest last. @type {Record<string, Partial<Session>[]>} */
export const trail = { undo: [], redo: [] };
/** @type {{topics: string[], listener: () => void}[]} */
const listeners = [];

/** Call the listener now, and after each change. @param {(keyof Session)[]} topics @param {() => void} listener */
export function watch(topics, listener) {
  listeners.push({ topics, listener });
  listener();
}

/** A change that Undo passes over. @param {Partial<Session>} changes */
export function show(changes) {
  Object.assign(session, changes);
  for (const { topics, listener } of listeners) {
    if (topics.some((topic) => topic in changes)) listener();
  }
}

/** A change that Undo takes back. @param {Partial<Session>} changes */
export function change(changes) {
  trail.redo = [changes];
  retrace("redo");
}

/** @param {"undo" | "redo"} way */
export function retrace(way) {
  const changes = trail[way].pop();
  if (!changes) return;
  const { findings, answer, scenarios, pinned, target } = session;
  trail[way === "undo" ? "redo" : "undo"].push({ findings, answer, scenarios, pinned, target });
  show({ notice: undefined, ...changes });
}

/** Enter a finding or, with none, retract it. @param {number} node @param {Finding} [finding] */
export function enter(node, finding) {
  const findings = without(session.findings, [node]);
  return propose(finding ? findings.set(node, finding) : findings, node);
}

/** Take these findings if they have an answer, and say whether they had.
 * @param {Findings} findings @param {number} [changed] the node that the reader has just changed */
export function propose(findings, changed) {
  const answer = answerTo(findings);
  if (answer) {
    change({ findings, answer });
    return true;
  }
  const { message, ways } = refusal(findings, changed);
  const offers = ways.map((way) => ({ ...way, take: () => propose(way.findings, changed) }));
  show({ notice: { message: `${message} Your findings are as they were.`, offers } });
  return false;
}

/** The answer that the bars are compared with. */
export function baseline() {
  return session.scenarios.find(({ name }) => name === session.pinned)?.answer ?? prior;
}

/** A target takes the state that is likeliest now, and keeps it. @param {number} node */
export function likeliest(node, { marginals } = session.answer) {
  return { node, state: marginals[node].indexOf(Math.max(...marginals[node])) };
}
