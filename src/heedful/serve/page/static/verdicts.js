// How a verdict looks, why a span has it, and the question that gives it another.
import { choose } from "./dialog.js";
import { hint, make, notice, words } from "./dom.js";

export const VERDICTS = {
  learn: { sign: "✓", past: "learned", shortcut: "L", about: "Use it in answers" },
  ignore: { sign: "–", past: "ignored", shortcut: "I", about: "Keep it, but out of answers" },
  refuse: { sign: "!", past: "refused", shortcut: "R", about: "Keep it, and decline questions on it" },
  erase: { sign: "✕", past: "erased", shortcut: "E", about: "Never store it" },
};
const ORIGINS = {
  instruction: "the instruction",
  person: "a person",
  revision: "a request to forget",
  policy: "the policy",
  "store policy": "the store's policy",
};

export const tag = (verdict, label = verdict) =>
  make("span", { className: `tag ${verdict}` }, make("span", { ariaHidden: "true" }, `${VERDICTS[verdict].sign} `), label);
export const doubtTag = (label = "doubtful") => make("span", { className: "tag doubt" }, `? ${label}`);
export const byPolicy = (span) => span.origin.endsWith("policy");

/** `counts` is from each verdict to a number. */
export const tally = (counts) =>
  Object.entries(VERDICTS).map(([name, { past }]) => counts[name] > 0 && [tag(name, `${counts[name]} ${past}`), " "]);

export function countVerdicts(spans) {
  const counts = {};
  for (const { verdict } of spans) counts[verdict] = (counts[verdict] ?? 0) + 1;
  return counts;
}

export const labelled = (title, parts) =>
  make("p", { className: "rules" }, make("span", { className: "hint" }, title), make("span", { className: "parts" }, parts));

export const ruleList = (title, rules) =>
  rules.length > 0 && labelled(title, rules.map((rule) => make("span", {}, tag(rule.verdict), " ", words(rule.topic))));

export function reason(span) {
  const origin = ORIGINS[span.origin];
  const rule = span.rule ? ` (${span.rule.verdict}: ${span.rule.topic}, ${Math.round(100 * span.confidence)}% sure)` : "";
  if (span.pending && span.doubtful) return `Set aside by ${origin}${rule}. It is out of answers until you settle it.`;
  if (span.origin === "instruction" && !span.rule) return `No rule covers it, so it is ${VERDICTS[span.verdict].past}.`;
  const outranked = span.outranks ? ` That outranks the rule “${span.outranks.verdict}: ${span.outranks.topic}”.` : "";
  return `Marked ${span.verdict} by ${origin}${rule}.${outranked}`;
}

/** Whether this verdict takes a stored document's text away. */
export const loses = (view, verdict) => verdict === "erase" || (verdict === "ignore" && !view.archive);

export const quote = (text) => make("blockquote", {}, words(text));

/** Resolves to a verdict, one of `more`, or "". A view with no `listing` is a draft. */
export function chooseVerdict(view, span, more = []) {
  const stored = Boolean(view.listing);
  const body = [stored && hint("In ", words(view.listing.title)), quote(span.text), hint(reason(span))];
  if (stored && span.gone) return explain(view, span);
  const choices = Object.entries(VERDICTS).map(([value, { about, shortcut }]) => {
    const forGood = stored && loses(view, value);
    return { value, shortcut, label: tag(value), about: forGood ? "Remove it for good. This can't be undone" : about };
  });
  return choose("Give this span a verdict", body, [...choices, ...more]);
}

export const explain = (view, span) =>
  choose(`This span is ${VERDICTS[span.verdict].past}`, [span.gone ? notice("Its text is no longer held.") : quote(span.text), hint(reason(span))], []);

/** What came of an overrule, which a stricter policy can hold back. */
export function outcome(view, { start, end }, wanted) {
  const other = view.spans.find((span) => span.start < end && start < span.end && span.verdict !== wanted);
  if (!other) return `The span is now marked ${wanted}.`;
  if (other.gone && view.listing) return `It stays at ${other.verdict}, because its text is no longer held.`;
  const remedy = byPolicy(other) ? " To loosen it, change or lift that policy." : "";
  return `It stays at ${other.verdict}, because ${ORIGINS[other.origin]} is stricter.${remedy}`;
}
