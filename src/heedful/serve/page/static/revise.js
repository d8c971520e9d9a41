// Forgetting by description.
import { Changes } from "./changes.js";
import { $, count, hint, typed } from "./dom.js";
import { guard } from "./nav.js";

const field = $("revise-instruction");
const changes = new Changes($("revise-preview"), $("revise-form"));

guard(() => typed(field));

$("revise-form").onsubmit = () => {
  const instruction = typed(field);
  changes.preview("revise", { instruction }, {
    action: "Apply",
    optional: true,
    about: ({ changed }) => changed.length > 0 && hint("The gate can miss things, and take too much. Untick a document to leave it as it is."),
    done(changed) {
      if (typed(field) === instruction) field.value = "";
      return `Changed ${count(changed.length, "document")}.`;
    },
  });
};
