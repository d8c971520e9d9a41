// Text reaches the page only as text nodes and attributes, so none of it is ever read as markup.
export const $ = (id) => document.getElementById(id);

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

/** `key` lets `redraw` find the element again. Children that are null, false or empty are left out. */
export function make(tag, { key, ...properties } = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  if (key) element.dataset.key = key;
  for (const child of present(children)) element.append(child);
  return element;
}

export const button = (label, onclick, more = {}) => make("button", { type: "button", onclick, ...more }, label);
export const link = (label, onclick, more = {}) => button(label, onclick, { className: "link", ...more });
export const hint = (...children) => make("p", { className: "hint" }, children);
export const notice = (...children) => make("p", { className: "notice" }, children);
/** A user's words, which keep their own direction of writing. */
export const words = (text) => make("bdi", {}, text);

/** Replaces an element's children. The focus stays on the element with the same key, at the same height. */
export function redraw(root, ...children) {
  const focused = root.contains(document.activeElement) ? document.activeElement : null;
  const top = focused?.getBoundingClientRect().top;
  root.replaceChildren(...present(children));
  if (!focused) return;
  const again = focused.dataset.key && root.querySelector(`[data-key="${CSS.escape(focused.dataset.key)}"]`);
  (again && !again.disabled ? again : root.closest("section").querySelector("h2")).focus({ preventScroll: true });
  if (again && top >= 0 && top < innerHeight) scrollBy(0, again.getBoundingClientRect().top - top);
}

export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
export const shorten = (text, size = 40) => ([...text].length > size ? `${[...text].slice(0, size).join("").trim()}…` : text);
export const typed = (field) => field.value.trim() || null;

/** A date that came with no time is stored as midnight in UTC, and is the same day everywhere. */
export function day(moment) {
  const options = /T00:00:00(\+00:00|Z)$/.test(moment) ? { timeZone: "UTC" } : { timeStyle: "short" };
  return new Date(moment).toLocaleString(undefined, { dateStyle: "medium", ...options });
}

/** Previous and next, for `total` things at `size` a page. */
export function pager(page, size, total, turn) {
  if (total <= size) return null;
  const last = Math.min((page + 1) * size, total);
  return make(
    "div",
    { className: "row pager" },
    button("Previous", () => turn(page - 1), { key: "previous", disabled: page === 0 }),
    make("span", {}, `${page * size + 1}–${last} of ${total}`),
    button("Next", () => turn(page + 1), { key: "next", disabled: last === total }),
  );
}
