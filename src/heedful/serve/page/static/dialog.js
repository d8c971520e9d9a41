import { make } from "./dom.js";

/**
 * Asks a question, and resolves to the chosen `value`, or to "" if it is cancelled.
 * A choice is { value, label, className, about, shortcut, autofocus }. Enter alone cancels, unless one has the focus.
 */
export function choose(title, body, choices) {
  const buttons = choices.map(({ label, about, shortcut, ...properties }) =>
    make(
      "button",
      { ariaKeyShortcuts: shortcut ?? null, ...properties },
      make("span", {}, label),
      about && make("small", {}, about),
      shortcut && make("kbd", { ariaHidden: "true" }, shortcut),
    ),
  );
  const cancel = make("button", { value: "", autofocus: !choices.some((one) => one.autofocus) }, "Cancel");
  const form = make("form", { method: "dialog", className: "choices" }, buttons, cancel);
  const dialog = make("dialog", { ariaLabel: title }, make("h2", {}, title), body, form);
  dialog.onkeydown = (event) => buttons.find((one) => one.ariaKeyShortcuts === (letter(event) ?? ""))?.click();
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue);
    };
  });
}

/** The key that was pressed on purpose and alone, in upper case. */
export const letter = (event) =>
  event.repeat || event.ctrlKey || event.metaKey || event.altKey ? null : event.key.toUpperCase();
