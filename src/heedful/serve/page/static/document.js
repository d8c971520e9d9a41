// One stored document. Every change names the id and version that were on show when it was asked for.
import { get, Latest, post } from "./api.js";
import { Changes } from "./changes.js";
import { $, button, hint, make, redraw, typed, words } from "./dom.js";
import { forget, origin } from "./listing.js";
import { addView, guard } from "./nav.js";
import { outranking, overlaps, Reader, toneNotice, warning } from "./reader.js";
import { state, writing } from "./state.js";
import { Task } from "./task.js";
import { chooseVerdict, explain, outcome, ruleList } from "./verdicts.js";

const task = new Task($("document-task"));
const latest = new Latest();
const reader = new Reader($("document-reader"), overrule);
const relearning = new Changes($("relearn-preview"), $("relearn-form"));
const field = $("relearn-instruction");
const unapplied = new Map(); // From a document's id to the instruction that was typed for it.
let id = null;
let cited = null; // The range to mark once the document has come.

function show(view) {
  if (view.id !== id || view.version === reader.view?.version) return;
  const { listing } = view;
  $("document").querySelector("h2").replaceChildren(words(listing.title));
  const forgetButton = button("Forget this document", () => task.run("", () => forget(reader.view).finally(() => void update())), { key: "forget" });
  redraw($("document-about"), make("div", { className: "row" }, make("div", { className: "grow" }, origin(listing)), state.changes && forgetButton));
  field.value = unapplied.get(id) ?? view.instruction ?? "";
  $("relearn").hidden = false;
  reader.show(view);
  if (cited) point(cited);
  cited = null;
}

function empty(title, filter) {
  $("document").querySelector("h2").textContent = title;
  $("relearn").hidden = true;
  redraw($("document-about"));
  relearning.clear();
  reader.clear(filter);
}

async function update() {
  if (id === null) return;
  try {
    show(await latest.read(get("document", { id })));
  } catch (error) {
    if (error.status === 404) empty(error.message);
    else task.fail(error);
  }
}

async function overrule(view, span) {
  if (!state.changes) return explain(view, span);
  if (task.busy) return task.say("Wait for the last change to finish.");
  const verdict = await chooseVerdict(view, span);
  if (!verdict) return;
  await task.run("Overruling…", async () => {
    const body = { id: view.id, version: view.version, start: span.start, end: span.end, verdict };
    const where = () => (view.id === id ? "" : `In ${view.listing.title}: `);
    try {
      const now = await writing(post("overrule", body));
      if (now.id === id) latest.abandon();
      show(now);
      return where() + outcome(now, span, verdict);
    } catch (error) {
      update();
      throw Object.assign(error, { message: where() + error.message });
    }
  });
}

/** A citation's offsets may be older than the document. */
function point(range) {
  const same = ({ text }) => range.text.includes(text) || text.includes(range.text);
  if (reader.view.spans.some((span) => overlaps(span, range) && same(span))) reader.point(range);
  else task.say("The document has changed, and those words are no longer in that place.");
}

field.oninput = () => (typed(field) === reader.view.instruction ? unapplied.delete(id) : unapplied.set(id, field.value));
guard(() => [...unapplied.values()].some(Boolean));

$("relearn-form").onsubmit = () => {
  const [{ id: own, listing }, given] = [reader.view, field.value];
  const quoted = (span) => ["“", words(span.text), "”"];
  relearning.preview("relearn", { id: own, instruction: typed(field) }, {
    action: "Relearn",
    always: true,
    about: ({ document: view }) => [
      hint("Relearning ", make("b", {}, words(listing.title)), view.instruction ? "" : " with no instruction", ". Text that was erased can't come back."),
      ruleList("Read as", view.rules),
      toneNotice(view),
      view.warnings.map((text) => warning(view, text, quoted)),
      outranking(view, quoted),
    ],
    done() {
      if (unapplied.get(own) === given) unapplied.delete(own);
      update();
      return `Relearned ${listing.title}.`;
    },
  });
};

addView("document", {
  enter(place) {
    ({ id, range: cited } = place);
    empty("Opening…", place.filter);
    $("relearn").open = unapplied.has(id);
    update();
  },
  update,
  leave() {
    id = null;
    latest.abandon();
    task.say();
    empty("");
  },
});
