// The list of documents.
import { get, Latest } from "./api.js";
import { $, button, count, hint, make, pager, redraw } from "./dom.js";
import { forget, row } from "./listing.js";
import { addView, isOn } from "./nav.js";
import { state } from "./state.js";
import { Task } from "./task.js";

const task = new Task($("documents-task"));
const latest = new Latest();
let page = 0;
let typing;

async function load() {
  if (!isOn("documents")) return;
  const search = $("search").value.trim();
  const { documents, total, size } = await latest.read(get("documents", { search, page }));
  if (!documents.length && page > 0) return turn(Math.max(Math.ceil(total / size) - 1, 0));
  const none = search ? "No document holds those words." : "This scope holds nothing yet.";
  redraw(
    $("documents-list"),
    hint(total ? `${count(total, "document")}, newest first` : none),
    make("ul", { className: "rows" }, documents.map((one) => row(one, {}, state.changes && forgetButton(one)))),
    pager(page, size, total, (to) => (turn(to), scrollTo(0, 0))),
  );
}

const update = () => load().catch((error) => task.fail(error));

function turn(to) {
  page = to;
  update();
}

function forgetButton({ document_id: id, title }) {
  const work = async () => {
    try {
      return await forget(await get("document", { id }));
    } finally {
      update();
    }
  };
  return button("Forget", () => task.run("", work), { key: `forget-${id}`, ariaLabel: `Forget ${title}` });
}

$("search").oninput = () => {
  clearTimeout(typing);
  typing = setTimeout(turn, 150, 0);
};

addView("documents", {
  enter: update,
  update,
  leave() {
    latest.abandon();
    task.say();
    redraw($("documents-list"));
  },
});
