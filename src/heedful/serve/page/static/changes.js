// A preview of a change to stored text, and the button that makes exactly that change. For relearn, revise and policies.
import { discard, scope } from "./api.js";
import { choose } from "./dialog.js";
import { button, count, hint, make, pager, redraw, words } from "./dom.js";
import { opener, origin } from "./listing.js";
import { guard } from "./nav.js";
import { on, quoting, writing } from "./state.js";
import { Task } from "./task.js";
import { doubtTag, tag } from "./verdicts.js";

const PAGE = 200;

export class Changes {
  #list = make("div");
  #actions = make("div", { className: "row" });
  #task;
  #shown = null; // The server's reply, with the options that it was asked with.
  #previous = null;
  #edits = 0;
  #page = 0;
  #spared = new Set();

  /** Any edit in `form` takes the preview down. */
  constructor(root, form) {
    const bar = make("div", { className: "bar" }, this.#actions);
    root.append(this.#list, bar);
    this.#task = new Task(bar, () => this.#drawActions());
    form.addEventListener("input", () => this.clear());
    guard(() => this.#task.busy);
    addEventListener("pagehide", () => discard(this.#previous));
    on("withdrawn", () => {
      if (!this.#shown || this.#task.busy) return;
      this.clear();
      this.#task.say("The memory has changed, so the preview was taken down.");
    });
  }

  /**
   * `action` names the button, `about(reply)` heads the preview, and `done()` gives what to say afterwards.
   * With `always`, it is worth doing even if no verdict changes. With `optional`, documents can be left out.
   */
  preview(route, body, options) {
    return this.#task.run("Reading what is stored…", async () => {
      this.#takeDown();
      const edits = this.#edits;
      const [reply, withdrawn] = await quoting(() => this.#task.long(`preview/${route}`, { ...body, previous: this.#previous }));
      discard(this.#previous);
      this.#previous = reply.preview;
      if (edits !== this.#edits) return "That was changed while the preview was being made. Preview again.";
      if (withdrawn) return "The memory changed while the preview was being made. Preview again.";
      this.#shown = { ...reply, ...options };
      this.#draw();
      this.#list.scrollIntoView({ block: "nearest" });
      return null;
    });
  }

  clear() {
    this.#edits++;
    this.#takeDown();
    if (!this.#task.busy) this.#task.say();
  }

  #takeDown() {
    this.#shown = null;
    this.#page = 0;
    this.#spared.clear();
    redraw(this.#list);
    redraw(this.#actions);
  }

  #chosen() {
    return this.#shown.changed.filter(({ listing }) => !this.#spared.has(listing.document_id));
  }

  #draw() {
    const shown = this.#shown;
    const lines = shown.changed.flatMap((one) => (one.effects.length ? one.effects : [null]).map((effect) => [one, effect]));
    const visible = Map.groupBy(lines.slice(this.#page * PAGE, (this.#page + 1) * PAGE), ([one]) => one);
    const turn = (page) => ((this.#page = page), this.#draw(), this.#list.scrollIntoView());
    redraw(
      this.#list,
      make("h3", {}, "Preview: nothing has changed yet"),
      shown.about?.(shown),
      lines.length === 0 && hint("No stored text would get another verdict."),
      [...visible].map(([one, own]) => this.#document(one, own.map(([, effect]) => effect).filter(Boolean))),
      pager(this.#page, PAGE, lines.length, turn),
    );
    this.#drawActions();
  }

  #document({ scope: where, listing, formats: [was, now] }, effects) {
    const id = listing.document_id;
    const onchange = ({ target }) => (this.#spared[target.checked ? "delete" : "add"](id), this.#draw());
    const box = make("input", { type: "checkbox", checked: !this.#spared.has(id), onchange, key: `include-${id}`, ariaLabel: `Change ${listing.title}` });
    const title = where === scope ? opener(id, listing.title) : [words(listing.title), " in the scope ", words(where)];
    return make(
      "div",
      { className: this.#spared.has(id) ? "changed spared" : "changed" },
      make("h4", {}, this.#shown.optional && box, title),
      origin(listing),
      was !== now && hint("Its answer format ", now ? ["becomes ", make("code", {}, now)] : "is dropped", "."),
      make("ul", {}, effects.map(effectLine)),
    );
  }

  #drawActions() {
    const shown = this.#shown;
    if (!shown || !(shown.always || shown.changed.length)) return redraw(this.#actions);
    const chosen = this.#chosen();
    const lost = chosen.flatMap(({ effects }) => effects.filter((effect) => effect.lost)).length;
    const spans = chosen.reduce((sum, { effects }) => sum + effects.length, 0);
    const disabled = this.#task.busy || !(shown.always || chosen.length);
    redraw(
      this.#actions,
      button(shown.action, () => this.#apply(shown, chosen, lost), { className: lost ? "danger" : "main", disabled }),
      make("span", { className: "grow" }, `${count(spans, "span")} in ${count(chosen.length, "document")} would change.`, lost > 0 && make("b", {}, ` ${lost} would be erased for good.`)),
    );
  }

  async #apply(shown, chosen, lost) {
    const spared = [...this.#spared];
    const losing = chosen.filter(({ effects }) => effects.some((effect) => effect.lost));
    const names = make("ul", {}, losing.slice(0, 10).map(({ listing }) => make("li", {}, words(listing.title))), losing.length > 10 && make("li", {}, `and ${losing.length - 10} more`));
    const erase = { value: "erase", label: "Erase", className: "danger" };
    if (lost && !(await choose(`Erase ${count(lost, "span")} for good?`, [hint("This can't be undone. They are in:"), names], [erase]))) return;
    await this.#task.run("Saving…", async () => {
      try {
        await writing(this.#task.long("save", { preview: shown.preview, spared }));
      } catch (error) {
        if (error.outdated) this.#takeDown();
        throw error;
      }
      this.#takeDown();
      return shown.done(chosen);
    });
  }
}

function effectLine({ text, was, now, doubtful, lost }) {
  const verdicts = make("span", { className: "move" }, tag(was), " → ", tag(now), doubtful && [" ", doubtTag()]);
  return make("li", {}, verdicts, make(lost ? "del" : "span", {}, words(text)));
}
