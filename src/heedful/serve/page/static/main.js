import "./access.js";
import "./ask.js";
import "./document.js";
import "./documents.js";
import "./draft.js";
import "./policy.js";
import "./queue.js";
import "./revise.js";
import { watch } from "./state.js";

addEventListener("submit", (event) => event.target.method === "dialog" || event.preventDefault(), true);

// An instruction may wrap, but Enter submits it, as in any other field.
addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing || !event.target.matches("textarea.line")) return;
  event.preventDefault();
  event.target.form.requestSubmit();
});

// The second half of a double click would land on whatever the first put there.
addEventListener(
  "click",
  (event) => {
    if (event.detail < 2 || !event.target.closest("button") || event.target.closest(".pager")) return;
    event.preventDefault();
    event.stopPropagation();
  },
  true,
);

watch();
