// The scope's policy and the store's: what they say, changing them, and where they withhold something.
import { get, Latest } from "./api.js";
import { Changes } from "./changes.js";
import { $, button, count, hint, make, notice, pager, redraw, typed, words } from "./dom.js";
import { row } from "./listing.js";
import { addView, guard } from "./nav.js";
import { on, state } from "./state.js";
import { ruleList } from "./verdicts.js";

const field = $("policy-instruction");
const changes = new Changes($("policy-preview"), $("policy-form"));
const latest = new Latest();
let page = 0;
let drawn = null;

function preview(instruction, everywhere, erase = false) {
  const reach = everywhere ? "every scope" : "this scope";
  const [action, did] = erase ? ["Erase them", "Erased"] : instruction ? ["Set the policy", "The policy is set. It changed"] : ["Lift the policy", "The policy is lifted. That changed"];
  changes.preview("policy", { instruction, everywhere, erase }, {
    action,
    always: !erase,
    about: ({ rules, replaces, changed }) => [
      replaces && replaces !== instruction && notice(`This ${instruction ? "replaces" : "lifts"} the policy for ${reach}: `, words(replaces)),
      ruleList(`For ${reach}`, rules),
      changed.some(({ effects }) => effects.some((effect) => effect.doubtful)) && hint("A policy erases nothing that is already stored. It sets it aside, among the doubtful spans, for you to settle."),
    ],
    done(changed) {
      if (typed(field) === instruction) field.value = "";
      const spans = changed.reduce((sum, { effects }) => sum + effects.length, 0);
      return `${did} ${count(spans, "span")} in ${count(changed.length, "document")}.`;
    },
  });
}

function edit(instruction, everywhere) {
  $("policy-reach").value = everywhere ? "store" : "scope";
  field.value = typed(field) ? `${instruction} ${field.value}` : instruction;
  changes.clear();
  field.focus();
}

function entry(title, instruction, everywhere) {
  const action = (label, work) => button(label, work, { key: `${label}-${everywhere}` });
  const buttons = [
    action("Edit", () => edit(instruction, everywhere)),
    action("Lift…", () => preview(null, everywhere)),
    action("Erase what it set aside…", () => preview(instruction, everywhere, true)),
  ];
  const allowed = instruction && (everywhere ? state.everywhere : state.changes);
  return [make("dt", {}, title), make("dd", {}, make("p", {}, instruction ? make("b", {}, words(instruction)) : "None"), allowed && make("div", { className: "row" }, buttons))];
}

on("state", () => {
  const now = JSON.stringify([state.policy, state.store_policy, state.changes, state.everywhere]);
  if (now !== drawn) redraw($("policies"), entry("This scope", state.policy, false), entry("Every scope", state.store_policy, true));
  drawn = now;
});

async function update() {
  try {
    const { documents, total, size } = await latest.read(get("documents", { governed: true, page }));
    const turn = (to) => ((page = to), update());
    if (!documents.length && page > 0) return turn(0);
    const rows = make("ul", { className: "rows" }, documents.map((one) => row(one, { filter: "by policy" })));
    redraw($("governed"), total > 0 && [make("h3", {}, `A policy has withheld text in ${count(total, "document")}`), rows, pager(page, size, total, turn)]);
  } catch (error) {
    redraw($("governed"), notice(error.message));
  }
}

guard(() => typed(field));
$("policy-form").onsubmit = () => preview(typed(field) ?? "", state.everywhere && $("policy-reach").value === "store");
addView("policy", { enter: update, update, leave: () => (latest.abandon(), redraw($("governed"))) });
