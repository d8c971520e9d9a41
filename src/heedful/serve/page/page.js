// Text reaches the page only through `make` and `textContent`, so none of it is ever read as markup.
const $ = (id) => document.getElementById(id);
const SIGNS = { learn: "✓", ignore: "–", refuse: "!", erase: "✕" };
const SPANS_AT_A_TIME = 300;

let scope;
let draft = null; // The body of the last preview, until it is saved or its inputs change.
let shown = null; // The receipt on the page.
let asked = null;
let queue = Promise.resolve();

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function say(text, isError = false) {
  Object.assign($("status"), { textContent: text, className: isError ? "error" : "" });
}

// Actions run one after another, so a slow reply can't land on top of a later one.
function act(doing, work) {
  return (event) => {
    event?.preventDefault();
    queue = queue.then(async () => {
      say(doing);
      try {
        say((await work(event)) ?? "");
      } catch (error) {
        say(`Error: ${error.message}`, true);
      }
    });
  };
}

async function request(path, body) {
  const headers = { "Content-Type": "application/json" };
  if ($("token").value) headers.Authorization = `Bearer ${$("token").value.trim()}`;
  const response = await fetch(path, { method: body ? "POST" : "GET", headers, body: JSON.stringify(body) });
  if (response.status === 401) $("token-field").hidden = false;
  const reply = response.status === 204 ? null : await response.json();
  if (!response.ok) throw new Error(response.status === 401 ? "Enter a valid token." : reply.error.message);
  return reply;
}

const call = (verb, body) => request(`v1/scopes/${encodeURIComponent(scope)}/${verb}`, body);
const instruction = () => $("instruction").value.trim() || null;
const verdict = (name) => make("span", { className: `verdict ${name}` }, `${SIGNS[name]} ${name}`);

function choose(title, text, choices) {
  $("choice-title").textContent = title;
  $("choice-text").textContent = text;
  const buttons = choices.map((choice) => make("button", { value: choice }, choice));
  $("choice-buttons").replaceChildren(...buttons, make("button", { value: "", autofocus: true }, "Cancel"));
  $("choice").returnValue = "";
  $("choice").showModal();
  return new Promise((resolve) => ($("choice").onclose = () => resolve($("choice").returnValue)));
}

function show(receipt, focusAt = null) {
  if (receipt && !receipt.spans) throw new Error("This page needs an owner's token.");
  shown = receipt;
  $("receipt").hidden = !receipt;
  $("save").disabled = !draft;
  $("relearn").hidden = !receipt || Boolean(draft);
  if (!receipt) return;
  $("receipt-title").textContent = draft ? "Preview: nothing is stored yet" : `Stored as ${receipt.document_id}`;
  $("rules").replaceChildren(...receipt.rules.map((rule) => make("li", {}, verdict(rule.verdict), rule.topic)));
  if (receipt.format) $("rules").append(make("li", {}, make("code", {}, receipt.format)));
  $("warnings").replaceChildren(...receipt.warnings.map((warning) => make("li", {}, warning)));
  $("spans").replaceChildren();
  const place = focusAt === null ? -1 : receipt.spans.findIndex((span) => span.end > focusAt);
  do showMore();
  while ($("spans").children.length <= place);
  $("spans").children[place]?.firstChild.focus();
}

function showMore() {
  const done = $("spans").children.length;
  for (const span of shown.spans.slice(done, done + SPANS_AT_A_TIME)) {
    const title = `${span.rule?.topic ?? "No rule"}, ${Math.round(100 * span.confidence)}% sure`;
    const properties = { className: `span ${span.verdict}`, title, onclick: () => overrule(span) };
    $("spans").append(make("li", {}, make("button", properties, verdict(span.verdict), make("bdi", {}, span.text))));
  }
  $("more").hidden = $("spans").children.length === shown.spans.length;
}

async function overrule({ start, end, text }) {
  const title = draft ? "Overrule this span" : "Overrule this span (erasing can't be undone)";
  const chosen = await choose(title, text, Object.keys(SIGNS));
  if (!chosen) return;
  act("Overruling…", async () => {
    const range = { start, end, verdict: chosen };
    draft?.overrules.push(range);
    const stored = { document_id: shown.document_id, ...range };
    show(await (draft ? call("learn", { ...draft, dry_run: true }) : call("overrule", stored)), start);
    const now = shown.spans.find((span) => span.end > start).verdict;
    return now === chosen ? `The span's verdict is now ${chosen}.` : `The policy keeps that span at ${now}.`;
  })();
}

function encode(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve({ name: file.name, data: reader.result.split(";base64,")[1] ?? "" });
    reader.onerror = () => reject(new Error("That file can't be read."));
    reader.readAsDataURL(file);
  });
}

async function preview() {
  const [file] = $("file").files;
  const content = file ? { file: await encode(file) } : { document: $("text").value };
  const body = { ...content, instruction: instruction(), source: $("source").value.trim() || null, overrules: [] };
  const receipt = await call("learn", { ...body, dry_run: true });
  draft = body;
  show(receipt);
  return "Check the verdicts, then save.";
}

function dropDraft() {
  if (!draft) return;
  draft = null;
  show(null);
}

async function save() {
  if (!draft) return null;
  const receipt = await call("learn", draft);
  draft = null;
  $("text").value = $("file").value = "";
  show(receipt);
  $("receipt-title").focus();
  await refresh();
  return "Saved.";
}

async function openDocument(id, focusAt = null) {
  const [receipt, listed] = await Promise.all([call(`receipt?document_id=${encodeURIComponent(id)}`), call("documents")]);
  draft = null;
  $("instruction").value = listed.find((one) => one.document_id === id)?.instruction ?? "";
  show(receipt, focusAt);
  if (focusAt === null) $("receipt-title").focus();
}

async function forget(id) {
  if (!(await choose("Forget this document for good?", id, ["Forget"]))) return;
  act("Forgetting…", async () => {
    await call("forget", { document_id: id });
    if (shown?.document_id === id && !draft) show(null);
    $("documents-title").focus();
    await refresh();
    return "Forgotten.";
  })();
}

async function refresh() {
  $("answer").replaceChildren(); // It may cite what has just changed.
  $("feedback").hidden = true;
  const [documents, policy] = await Promise.all([call("documents"), call("policy"), showTrust()]);
  $("policy").textContent = policy.instruction ? `Policy: ${policy.instruction}` : "";
  const rows = documents.reverse().map(({ document_id: id, source }) =>
    make(
      "li",
      {},
      make("span", { className: "grow" }, id, make("cite", {}, source ?? "")),
      make("button", { ariaLabel: `Open ${id}`, onclick: act("Opening…", () => openDocument(id)) }, "Open"),
      make("button", { ariaLabel: `Forget ${id}`, onclick: () => forget(id) }, "Forget"),
    ),
  );
  $("documents").replaceChildren(...(rows.length ? rows.slice(0, 1000) : [make("li", {}, "Nothing is stored yet.")]));
  if (rows.length > 1000) $("documents").append(make("li", {}, `And ${rows.length - 1000} older ones.`));
}

async function showTrust() {
  const rows = Object.entries(await call("trust")).map(([source, value]) => {
    const meter = make("meter", { value, ariaLabel: source });
    return make("li", {}, make("span", { className: "grow" }, source), meter, `${Math.round(100 * value)}%`);
  });
  $("trust").replaceChildren(...(rows.length ? rows : [make("li", {}, "No document has a source.")]));
}

function cite(one) {
  const origin = [one.dissents && "Dissent", one.source, one.document_id].filter(Boolean).join(", ");
  const onclick = act("Opening…", () => openDocument(one.document_id, one.start));
  const link = one.scope === scope ? make("button", { onclick }, "Show in document") : `in ${one.scope}`;
  return make("blockquote", {}, one.text, make("cite", {}, `${origin} `, link));
}

async function ask(question) {
  const answer = await call("ask", { question });
  asked = question;
  const status = make("div", { className: "hint" }, `Status: ${answer.status}`);
  $("answer").replaceChildren(make("p", {}, answer.text), status, ...answer.evidence.map(cite));
  $("feedback").hidden = answer.status !== "answered";
}

const openScope = act("Opening…", async () => {
  scope = $("scope").value;
  draft = null;
  show(null);
  for (const list of ["documents", "trust", "policy"]) $(list).replaceChildren();
  history.replaceState(null, "", `?scope=${encodeURIComponent(scope)}`);
  await refresh();
  $("scopes").replaceChildren(...(await request("v1/scopes")).map((value) => make("option", { value })));
});

$("where").onsubmit = openScope;
$("scope").onchange = () => openScope();
$("learn").onsubmit = act("Reading… The first time, the models have to load.", preview);
$("learn").oninput = ({ target }) => {
  if (target.id === "text") $("file").value = "";
  if (target.id === "file") $("text").value = "";
  if (target.id === "source" && draft) draft.source = target.value.trim() || null;
  else dropDraft();
};
$("save").onclick = act("Saving…", save);
$("more").onclick = showMore;
$("relearn").onclick = act("Relearning…", async () => {
  show(await call("relearn", { document_id: shown.document_id, instruction: instruction() }));
  await refresh();
  return "Relearned.";
});
$("ask").onsubmit = act("Asking…", () => ask($("question").value));
$("feedback").onsubmit = act("Noting…", async () => {
  await call("feedback", { question: asked, answer: $("right").value });
  $("right").value = "";
  await Promise.all([showTrust(), ask(asked)]);
  return "Feedback noted.";
});
document.ondragover = (event) => event.preventDefault();
document.ondrop = (event) => {
  const { files } = event.dataTransfer;
  if (!files.length) return;
  event.preventDefault();
  if (files.length > 1) return say("Error: Drop one file at a time.", true);
  $("file").files = files;
  $("text").value = "";
  dropDraft();
  say(`${files[0].name} is ready. Type an instruction, then preview.`);
  $("instruction").focus();
};
$("token").value = new URLSearchParams(location.hash.slice(1)).get("token") ?? "";
history.replaceState(null, "", location.pathname + location.search);
$("scope").value = new URLSearchParams(location.search).get("scope") ?? "default";
openScope();
