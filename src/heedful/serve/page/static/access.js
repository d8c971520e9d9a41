// The scope, the token, and which parts of the page the token can use.
import { hasToken, request, scope, setToken } from "./api.js";
import { $, link, make, redraw, words } from "./dom.js";
import { show } from "./nav.js";
import { on, refresh, state } from "./state.js";

function takeTokenFromLink() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token === null) return;
  setToken(token);
  history.replaceState(history.state, "", location.pathname + location.search);
}

function askForToken() {
  $("token-form").hidden = false;
  setTimeout(() => $("token").focus());
}

function showTrouble(error) {
  const refused = [401, 403].includes(error.status);
  const first = error.status === 401 && !hasToken();
  const message = first ? "Open the link that heedful serve printed, or paste a token." : error.message;
  if ($("trouble").textContent !== message) $("trouble").textContent = message;
  if (!refused) return;
  if ($("token-form").hidden) askForToken();
  document.querySelector("main").hidden = document.querySelector("nav").hidden = true;
}

function showState() {
  $("trouble").textContent = "";
  $("doubtful-count").textContent = (state.owner && state.doubtful) || "";
  document.querySelector("main").hidden = document.querySelector("nav").hidden = false;
}

function showRights() {
  document.body.dataset.rights = state.rights;
  const agent = !state.owner && "This is an agent's token, so it can ask but not review. Reviewing needs the owner's.";
  $("rights").textContent = agent || (state.writes ? "" : "This token may only read this scope.");
  const start = state.documents || !state.changes ? "documents" : "draft";
  const place = history.state ?? { view: start };
  const barred = !state.changes && ["draft", "revise"].includes(place.view);
  show(state.owner ? (barred ? { view: start } : place) : { view: "ask" });
}

const open = (name) => location.assign(`?${new URLSearchParams({ scope: name })}`);

$("scope-name").textContent = scope;
document.title = `${scope} · Heedful`;
$("scope-button").onclick = async () => {
  $("scope").value = "";
  $("scope-dialog").showModal();
  const names = await request("v1/scopes").catch(() => []);
  const list = () => {
    const fitting = names.filter((name) => name.includes($("scope").value.trim())).slice(0, 30);
    redraw($("scopes"), fitting.map((name) => make("li", {}, link(words(name), () => open(name)))));
  };
  $("scope").oninput = list;
  list();
};
$("scope-form").onsubmit = () => {
  $("scope-dialog").close();
  open($("scope").value.trim());
};
$("change-token").onclick = askForToken;
$("token-form").onsubmit = () => {
  setToken($("token").value);
  $("token").value = "";
  $("token-form").hidden = true;
  refresh();
};
addEventListener("hashchange", () => {
  takeTokenFromLink();
  $("token-form").hidden = true;
  refresh();
});
on("state", ({ detail: error }) => (error ? showTrouble(error) : showState()));
on("rights", showRights);
takeTokenFromLink();
