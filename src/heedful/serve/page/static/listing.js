// How a stored document is named and described, and how it is forgotten.
import { Failure, post } from "./api.js";
import { choose } from "./dialog.js";
import { day, hint, link, make, words } from "./dom.js";
import { go } from "./nav.js";
import { writing } from "./state.js";
import { doubtTag, quote, tally } from "./verdicts.js";

/** `place` may hold a `range` to mark, or a `filter`. */
export const opener = (id, label, place = {}) => link(words(label), () => go("document", { id, ...place }), { key: `open-${id}` });

export function origin({ source, at, learned_at }) {
  return hint(at ? `As of ${day(at)}` : `Learned ${day(learned_at)}`, source && [" · from ", words(source)]);
}

export const counts = (listing) =>
  make("p", { className: "tally" }, tally(listing.counts), listing.doubtful > 0 && doubtTag(`${listing.doubtful} doubtful`));

export const row = (listing, place, ...more) =>
  make(
    "li",
    {},
    make("div", { className: "grow" }, make("h3", {}, opener(listing.document_id, listing.title, place)), listing.beneath && hint(words(listing.beneath)), origin(listing), counts(listing)),
    more,
  );

/** Enough to tell it from any other, for a question about it. */
export const describe = ({ listing, opening }) => [make("h3", {}, words(listing.title)), origin(listing), counts(listing), opening && quote(opening)];

/** Asks first, and forgets only the version that was described. Resolves to what to say, or to null if it is kept. */
export async function forget(view) {
  const choice = { value: "forget", label: "Forget", className: "danger" };
  if (!(await choose("Forget this document for good?", describe(view), [choice]))) return null;
  try {
    await writing(post("forget", { id: view.id, version: view.version }));
  } catch (error) {
    if (error instanceof Failure && error.status === 404) return "It had been forgotten already.";
    throw error;
  }
  return "Forgotten.";
}
