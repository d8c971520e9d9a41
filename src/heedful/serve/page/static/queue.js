// The scope's doubtful spans. One that is settled stays in its place, so a second tap can't land on the next.
import { get, Latest, post, verb } from "./api.js";
import { choose, letter } from "./dialog.js";
import { $, button, count, hint, make, redraw, words } from "./dom.js";
import { opener } from "./listing.js";
import { addView } from "./nav.js";
import { overlaps, shownText } from "./reader.js";
import { state, writing } from "./state.js";
import { Task } from "./task.js";
import { loses, outcome, quote, reason, tag, VERDICTS } from "./verdicts.js";

const BATCH = 50;
const AROUND = 100;
const task = new Task($("queue-task"));
const latest = new Latest();
let items = []; // Each is { view, span }: the span as it stands in that version of its document.
let cursor = null; // Where the next batch begins, among the documents that had doubts when the queue was opened.

const keyOf = ({ view, span }) => `${span.start}-${view.id}`;
const cardOf = (item) => item && $("queue-list").querySelector(`[data-key="${CSS.escape(keyOf(item))}"]`);
const read = (id) => get("document", { id }).catch((error) => (error.status === 404 ? null : Promise.reject(error)));

async function nextBatch({ ids, after = -1 } = {}) {
  ids ??= (await verb("documents?doubtful=true")).map((one) => one.document_id).reverse();
  const found = [];
  for (const [number, id] of ids.entries()) {
    const view = await read(id);
    for (const span of view?.spans.filter((one) => one.doubtful && (number > 0 || one.start > after)) ?? []) {
      if (found.length === BATCH) return { found, rest: { ids: ids.slice(number), after: span.start - 1 } };
      found.push({ view, span });
    }
  }
  return { found, rest: null };
}

async function load(from) {
  try {
    ({ found: items, rest: cursor } = await latest.read(nextBatch(from)));
    draw();
    if ($("queue").contains(document.activeElement)) cardOf(items[0])?.focus();
  } catch (error) {
    task.fail(error);
  }
}

/** Moves a document's items to its new version. One whose words are no longer in their place is dropped. */
function follow(id, view) {
  items = items.flatMap((item) => {
    if (item.view.id !== id) return [item];
    const span = view?.spans.find(({ start, end }) => start === item.span.start && end === item.span.end);
    return span && (span.gone || span.text === item.span.text) ? [{ view, span }] : [];
  });
}

async function update() {
  if (!items.length) return load();
  const ids = [...new Set(items.map(({ view }) => view.id))];
  const readAll = async () => {
    const views = [];
    for (const id of ids) views.push(await read(id));
    return views;
  };
  try {
    (await latest.read(readAll())).forEach((view, number) => follow(ids[number], view));
    draw();
  } catch (error) {
    task.fail(error);
  }
}

async function settle({ view, span }, verdict) {
  if (!state.changes || span.gone) return;
  if (task.busy) return task.say("Wait for the last change to finish.");
  const erase = { value: verdict, label: "Erase", className: "danger", autofocus: true };
  if (loses(view, verdict) && !(await choose("Erase this span for good?", [hint("In ", words(view.listing.title)), quote(span.text)], [erase]))) return;
  await task.run("Settling…", async () => {
    const body = { id: view.id, version: view.version, start: span.start, end: span.end, verdict };
    const now = await writing(post("overrule", body)).catch((error) => (update(), Promise.reject(error)));
    const stayed = cardOf({ view, span })?.contains(document.activeElement);
    latest.abandon();
    follow(view.id, now);
    draw();
    const place = items.findIndex((item) => keyOf(item) === keyOf({ view, span }));
    if (stayed && $("queue").matches(":has(:focus-visible)")) cardOf(items.slice(place + 1).find((item) => item.span.doubtful))?.focus();
    return outcome(now, span, verdict);
  });
}

function inContext({ view, span }) {
  const number = view.spans.findIndex((one) => overlaps(one, span));
  const text = (spans) => spans.map((one) => one.before + shownText(one) + one.after).join("");
  const before = [...(text(view.spans.slice(Math.max(number - 2, 0), number)) + span.before)];
  const after = [...(span.after + text(view.spans.slice(number + 1, number + 3)))];
  const cut = (characters) => characters.length > AROUND && "…";
  return make("blockquote", { dir: "auto" }, cut(before), before.slice(-AROUND).join(""), make("mark", {}, shownText(span)), after.slice(0, AROUND).join(""), cut(after));
}

function card(item, number) {
  const { view, span } = item;
  const buttons = Object.keys(VERDICTS).map((verdict) => {
    const ariaPressed = String(!span.doubtful && span.verdict === verdict);
    return button(tag(verdict), () => settle(item, verdict), { key: `${verdict}-${keyOf(item)}`, ariaPressed, disabled: span.gone });
  });
  const onkeydown = (event) => {
    const verdict = Object.keys(VERDICTS).find((name) => VERDICTS[name].shortcut === letter(event));
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (verdict) settle(item, verdict);
    else if (step) cardOf(items[number + step])?.focus();
    if (verdict || step) event.preventDefault();
  };
  const range = { start: span.start, end: span.end, text: span.text };
  return make(
    "li",
    { key: keyOf(item), tabIndex: 0, onkeydown, className: span.doubtful ? "card" : "card settled" },
    make("h3", {}, opener(view.id, view.listing.title, { range })),
    inContext(item),
    state.changes && make("div", { className: "row" }, buttons),
    hint(reason(span)),
  );
}

function draw() {
  const left = state.doubtful - items.filter(({ span }) => span.doubtful).length;
  const more = cursor ? button("Next spans", () => load(cursor)) : left > 0 && button(`Show ${count(left, "more span")}`, () => load());
  redraw($("queue-list"), items.length ? make("ul", {}, items.map(card)) : hint("Nothing is in doubt."), items.length > 0 && more);
}

addView("queue", {
  enter: () => load(),
  update,
  leave() {
    latest.abandon();
    task.say();
    items = [];
    redraw($("queue-list"));
  },
});
