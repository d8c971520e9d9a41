// A question, its answer with the passages that it rests on, feedback, and the trust in each source.
import { get, Latest, scope, verb } from "./api.js";
import { $, day, hint, make, redraw, typed, words } from "./dom.js";
import { opener } from "./listing.js";
import { on, quoting, state } from "./state.js";
import { Task } from "./task.js";

const asking = new Task($("ask-task"));
const noting = new Task($("feedback-task"));
const latest = new Latest();
let answered = null; // The question whose answer is on show.

async function fetchAnswer(question) {
  const answer = await verb("ask", { question });
  const ids = new Set(answer.evidence.filter((one) => one.scope === scope).map((one) => one.document_id));
  const titles = new Map(state.owner && ids.size ? await get("titles", [...ids].map((id) => ["id", id])) : []);
  return { answer, titles };
}

async function ask(question) {
  takeDown();
  const [{ answer, titles }, withdrawn] = await quoting(() => fetchAnswer(question));
  if (withdrawn) return "The memory changed while it answered. Ask again.";
  answered = question;
  const citations = answer.evidence.map((one) => cite(one, one.scope === scope && titles.get(one.document_id)));
  const className = `reply ${answer.status}`;
  // The default reader often answers with the passage itself, which is then shown once.
  const quoted = answer.text === answer.evidence[0]?.passage;
  if (quoted) citations[0].firstChild.className = className;
  redraw($("answer"), hint(words(question)), !quoted && make("p", { className, dir: "auto" }, answer.text), citations);
  $("feedback").hidden = answer.status !== "answered";
  return null;
}

function takeDown() {
  answered = null;
  redraw($("answer"));
  $("feedback").hidden = true;
}

/** A passage joins the lines of a wrapped sentence, so its spaces may differ from the span's. */
function marked(passage, text) {
  const found = passage.match(text.replace(/[$(-+.?[-^{|}]/g, "\\$&").replace(/\s+/g, "\\s+"));
  return found ? [passage.slice(0, found.index), make("mark", {}, found[0]), passage.slice(found.index + found[0].length)] : passage;
}

function cite({ text, passage, start, end, document_id: id, scope: where, source, at, dissents }, title) {
  const parts = [
    dissents && make("b", {}, "Disagrees"),
    title && opener(id, title, { range: { start, end, text } }),
    where !== scope && ["in the scope ", words(where)],
    source && ["from ", words(source)],
    at && day(at),
  ];
  const caption = make("figcaption", {}, parts.filter(Boolean).map((part, n) => [n > 0 && " · ", part]));
  return make("figure", {}, make("blockquote", { dir: "auto" }, marked(passage, text)), caption);
}

/** Trust moves only between sources that gave different answers. */
function describeFeedback(results) {
  const named = (wanted) => Object.keys(results).filter((source) => results[source] === wanted).join(", ");
  const [right, wrong] = [named(true), named(false)];
  if (right && wrong) return `Trust moved from ${wrong} to ${right}.`;
  if (right || wrong) return `Nothing changed: ${right ? "every source gave" : "no source gave"} that answer, and feedback only weighs sources against each other.`;
  return "Nothing changed: no document with a source answers that question.";
}

async function showTrust() {
  const weights = state.owner ? Object.entries(await latest.read(verb("trust").catch(() => ({})))) : [];
  const row = ([source, value]) =>
    make("li", { className: "row" }, make("span", { className: "grow" }, words(source)), make("meter", { value, ariaLabel: source }), `${Math.round(100 * value)}%`);
  redraw($("trust"), weights.length > 1 && [make("h3", {}, "Trust in each source"), make("ul", {}, weights.map(row))]);
}

$("ask-form").onsubmit = () =>
  asking.run("Asking…", () => {
    if ($("question").value !== answered) $("right").value = "";
    noting.say();
    return ask($("question").value);
  });

$("feedback").onsubmit = () =>
  noting.run("Weighing…", async () => {
    const [question, answer] = [answered, typed($("right")) ?? ""];
    const results = await verb("feedback", { question, answer });
    if (typed($("right")) === answer) $("right").value = "";
    if (new Set(Object.values(results)).size > 1) await asking.run("Asking…", () => (showTrust(), ask(question)));
    return describeFeedback(results);
  });

on("withdrawn", () => {
  if (answered === null) return;
  takeDown();
  asking.say("The memory has changed, so the answer was taken down. Ask again.");
});
on("changed", showTrust);
on("rights", showTrust);
