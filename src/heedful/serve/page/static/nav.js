// Shows one view at a time. The place is kept in the history, so Back and a reload work.
import { $ } from "./dom.js";
import { on } from "./state.js";

const views = new Map();
const unsaved = [];
let current = null;

/** `enter(place)` and `leave()` come with navigation, and `update()` when the memory changes while it is on show. */
export const addView = (name, view) => views.set(name, view);
export const isOn = (name) => current === name;
/** While any such test holds, leaving the page asks first. */
export const guard = (test) => unsaved.push(test);

export function go(view, more = {}) {
  history.pushState({ view, ...more }, "");
  show(history.state);
  $(view).querySelector("h2").focus({ preventScroll: true });
  scrollTo(0, 0);
}

export function show(place) {
  views.get(current)?.leave?.();
  current = document.body.dataset.view = place.view;
  history.replaceState(place, "");
  for (const section of document.querySelectorAll(".view")) section.hidden = section.id !== current;
  for (const tab of document.querySelectorAll("[data-go]")) {
    tab.ariaCurrent = tab.dataset.go === (current === "document" ? "documents" : current) ? "page" : null;
  }
  views.get(current)?.enter?.(place);
}

for (const tab of document.querySelectorAll("[data-go]")) tab.onclick = () => go(tab.dataset.go);
addEventListener("popstate", ({ state }) => state && show(state));
addEventListener("beforeunload", (event) => unsaved.some((test) => test()) && event.preventDefault());
on("changed", () => views.get(current)?.update?.());
