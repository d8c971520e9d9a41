// The document that is being added. Nothing outside this file reads or changes its fields.
import { discard, Failure } from "./api.js";
import { choose } from "./dialog.js";
import { $, hint, link, make, notice, redraw, typed, words } from "./dom.js";
import { describe, opener } from "./listing.js";
import { go, guard, isOn } from "./nav.js";
import { overlaps, Reader } from "./reader.js";
import { on, quoting, state, writing } from "./state.js";
import { Task } from "./task.js";
import { chooseVerdict, countVerdicts, outcome, tally } from "./verdicts.js";

const task = new Task($("draft-task"), draw);
const reader = new Reader($("draft-reader"), overrule);
let file = null; // { name, data }. While there is one, it is the draft, and the typed text waits.
let overrules = { text: [], file: [] }; // Each is { text, start, verdict }, and is here only once a preview has shown it.
let preview = null; // The server's reply, with the `inputs` that it was made from.
let applied = null; // The instruction of the last save. It stays in its field, for the next document.

const inputs = () => ({ content: file ?? $("text").value, instruction: typed($("instruction")), source: typed($("source")), at: typed($("at")) });
const kind = ({ content }) => (typeof content === "string" ? "text" : "file");
const isCurrent = () => preview && !preview.outdated && Object.entries(inputs()).every(([name, value]) => preview.inputs[name] === value);
const isEmpty = () => !file && !typed($("text"));
const lapsed = () => overrules[kind(preview.inputs)].filter((one) => one.lapsed);

async function makePreview(given, wanted, beside, again = false) {
  const { content, ...fields } = given;
  const body = { ...fields, beside, id: content.name, previous: preview?.preview, [kind(given)]: again ? null : content };
  const quotes = wanted.map(({ text, start, verdict }) => ({ text, start, verdict }));
  const [reply, withdrawn] = await quoting(() => task.long("preview/draft", { ...body, overrules: quotes }));
  discard(preview?.preview);
  if (preview?.inputs.content !== content) reader.clear();
  overrules[kind(given)] = quotes.map((one, n) => ({ ...one, start: reply.starts[n] ?? one.start, lapsed: reply.starts[n] === null }));
  preview = { ...reply, inputs: given, beside };
  if (withdrawn) withdraw();
  $("draft-preview").hidden = false;
  reader.show(reply.document);
}

/** A preview quotes the stored document that it would replace, so it can't outlast a change to that text. */
function withdraw() {
  if (preview?.replaces) Object.assign(preview, { replaces: null, outdated: true });
}

/** The same inputs again, with other overrules or under another name. */
const amend = (wanted, beside = preview.beside) => makePreview(preview.inputs, wanted, beside, true);

async function overrule(view, span) {
  if (task.busy) return task.say("Wait for the last change to finish.");
  const all = overrules[kind(preview.inputs)];
  const others = all.filter((one) => one.lapsed || !overlaps(span, { start: one.start, end: one.start + [...one.text].length }));
  const verdict = await chooseVerdict(view, span, others.length < all.length ? [{ value: "none", label: "Take back my verdict" }] : []);
  if (!verdict) return;
  await task.run("Overruling…", async () => {
    await amend(verdict === "none" ? others : [...others, { text: span.text, start: span.start, verdict }]).catch((error) => {
      throw Object.assign(error, { message: `The span was not overruled. ${error.message}` });
    });
    return verdict === "none" ? "Your verdict is taken back." : outcome(reader.view, span, verdict);
  });
}

async function save() {
  const { replaces, same_text: sameText } = preview;
  if (replaces) {
    const title = sameText ? "This text is already stored" : "A document with this name is already stored";
    const replace = { value: "replace", label: "Replace it", about: sameText ? "It gets the verdicts in the preview" : "Its text is lost for good", className: "danger" };
    const chosen = await choose(title, describe(replaces), [{ value: "both", label: "Keep both", about: "Preview the draft as a document of its own" }, replace]);
    if (!chosen) return null;
    if (chosen === "both") return amend(overrules[kind(preview.inputs)], true).then(() => "Check the new preview, then save.");
  }
  const saved = preview.inputs;
  const { id } = await writing(task.long("save", { preview: preview.preview }), { withdraws: Boolean(replaces) }).catch((error) => {
    if (error.outdated) preview.outdated = true;
    throw error;
  });
  const untouched = inputs().content === saved.content;
  preview = null;
  applied = saved.instruction;
  if (untouched) dropContent();
  reader.clear();
  if (isOn("draft") && document.activeElement === document.body) $("draft").querySelector("h2").focus();
  return ["Saved as it was previewed. ", !untouched && "The draft has changed since, and that is not stored. ", opener(id, "Open the document")];
}

function dropContent() {
  overrules[kind(inputs())] = [];
  if (file) file = null;
  else $("text").value = "";
}

function draw() {
  const current = isCurrent();
  const remove = link("Remove", () => ((file = null), draw()), { key: "remove" });
  redraw($("chosen"), file ? [make("b", {}, words(file.name)), typed($("text")) ? " is the draft. The text above is kept for later. " : " is the draft. ", remove] : hint("or drop one anywhere on this page"));
  $("draft-preview").hidden = $("draft-actions").hidden = !preview;
  if (!preview) return;
  $("draft-reader").inert = !current;
  $("save").disabled = task.busy || !current || lapsed().length > 0;
  $("discard").disabled = task.busy;
  const summary = !current ? "This preview is out of date. Preview again." : lapsed().length ? "Settle the notice above first." : tally(countVerdicts(reader.view.spans));
  redraw($("draft-summary"), summary);
  redraw(
    $("draft-notices"),
    preview.replaces && notice(preview.same_text ? "This text is already stored, as " : "Saving would replace the stored ", words(preview.replaces.listing.title), ". Save will ask first."),
    preview.beside && preview.inputs.content.name && hint("It will be stored as ", words(reader.view.id), "."),
    lapsed().map(lapsedNotice),
  );
}

function lapsedNotice(one) {
  const drop = () => {
    const name = kind(preview.inputs);
    overrules[name] = overrules[name].filter((other) => other !== one);
    draw();
  };
  return notice(`You marked these words ${one.verdict}, but they have changed or now stand twice: “`, words(one.text), "” Check the preview, then ", link("drop that verdict", drop), ".");
}

async function take(files) {
  if (!isOn("draft")) go("draft");
  const [chosen] = files;
  try {
    if (files.length > 1) throw new Failure("Choose one file at a time.");
    if ((chosen.size * 4) / 3 > state.largest - 1e4) throw new Failure(`${chosen.name} is larger than this server accepts.`);
    file = { name: chosen.name, data: await base64(chosen) };
    if (!task.busy) task.say();
    $("instruction").focus();
  } catch (error) {
    task.fail(error);
  }
  draw();
}

function base64(chosen) {
  return new Promise((resolve, reject) => {
    const reading = new FileReader();
    reading.onload = () => resolve(reading.result.split(";base64,")[1] ?? "");
    reading.onerror = () => reject(new Failure(`${chosen.name} can't be read. It may be a folder.`));
    reading.readAsDataURL(chosen);
  });
}

$("draft-form").oninput = draw;
$("draft-form").onsubmit = () =>
  task.run("Reading…", async () => {
    if (isEmpty()) throw new Failure("Paste a text or choose a file first.");
    const given = inputs();
    await makePreview(given, overrules[kind(given)], preview?.inputs.content === given.content && preview.beside);
    if (isCurrent()) $("draft-preview").scrollIntoView(); // Or Save would be in sight, and the verdicts not.
    return isCurrent() && "Choose any span to give it another verdict.";
  });
$("save").onclick = () => task.run("Saving…", save);
$("discard").onclick = async () => {
  if (!(await choose("Discard this draft?", null, [{ value: "discard", label: "Discard", className: "danger" }]))) return;
  discard(preview.preview);
  preview = null;
  dropContent();
  reader.clear();
  task.say();
  draw();
  $("text").focus();
};
$("choose-file").onclick = () => $("file").click();
$("file").onchange = () => {
  if ($("file").files.length) take([...$("file").files]);
  $("file").value = "";
};
const hasFiles = (event) => event.dataTransfer.types.includes("Files");
addEventListener("dragover", (event) => hasFiles(event) && event.preventDefault());
addEventListener("drop", (event) => {
  if (!hasFiles(event)) return;
  event.preventDefault();
  if (state.changes && !document.querySelector("dialog[open]")) take([...event.dataTransfer.files]);
});
addEventListener("pagehide", () => discard(preview?.preview));
guard(() => !isEmpty() || task.busy || ![null, applied].includes(inputs().instruction));
on("withdrawn", () => {
  withdraw();
  draw();
});
draw();
