// A document with its verdicts, laid out as it was written. The draft and the stored document each have their own.
import { button, hint, link, make, notice, pager, redraw, shorten, words } from "./dom.js";
import { byPolicy, labelled, ruleList, VERDICTS } from "./verdicts.js";

const PAGE = 1500;
const FILTERS = {
  all: () => true,
  ...Object.fromEntries(Object.entries(VERDICTS).map(([name, { past }]) => [past, (span) => span.verdict === name])),
  doubtful: (span) => span.doubtful,
  overruled: (span) => span.origin === "person",
  "by policy": byPolicy,
};
const STEPS = { ArrowDown: 1, ArrowRight: 1, ArrowUp: -1, ArrowLeft: -1, PageDown: 20, PageUp: -20, End: PAGE, Home: -PAGE };
const OFFSETS = /([Cc])haracters (\d+-\d+(?:, \d+-\d+)*)/;

export const overlaps = (span, { start, end }) => span.start < end && start < span.end;
/** A draft still shows what it will erase. */
export const shownText = (span) => span.text.replace(/█{7,}/g, "██████");

/** The spans on which a person's verdict outranks the instruction, as a notice. `point` makes a link of a span. */
export function outranking(view, point) {
  const spans = view.spans.filter((span) => span.outranks);
  const item = (span) => make("li", {}, point(span), ` is ${VERDICTS[span.verdict].past} despite “${span.outranks.verdict}: ${span.outranks.topic}”.`);
  return spans.length > 0 && make("div", { className: "notice" }, "A verdict given by hand outranks the instruction:", make("ul", {}, spans.map(item)));
}

export const toneNotice = (view) =>
  view.tone && notice("Its tone is learned. Models may be given a few of its sentences as examples, with names and numbers blanked, though their facts are ignored. Overrule a span to ignore, and it is left out of those too.");

/** A warning, with its offsets turned into the spans that they stand for. */
export function warning(view, text, point) {
  const [before, initial, places, after] = text.split(OFFSETS, 4);
  if (!places) return notice(text);
  const ranges = places.split(", ").map((range) => range.split("-").map(Number));
  const spans = new Set(ranges.map(([start, end]) => view.spans.find((span) => overlaps(span, { start, end }))));
  spans.delete(undefined);
  return notice(before, initial === "C" ? "The words " : "the words ", [...spans].map((span, n) => [n > 0 && ", ", point(span)]), after);
}

/** What stands before a span, without the blank lines and Markdown marks that the layout takes the place of. */
function lead({ before, kind }, opensBlock) {
  const text = kind === "code" ? before : before.replace(/^[-:| ]*\|[-:| ]*-[-:| ]*\n/gm, "").replace(/\n\s*\n/g, "\n");
  return opensBlock ? text.replace(kind === "heading" ? /^[\s#]+/ : /^\s*\n/, "") : text;
}

export class Reader {
  view = null;
  #root;
  #filter = "all";
  #page = 0;
  #current = null; // The start of the span that Tab stops at.
  #cited = null;
  #kept = new Set(); // Spans that stay on show after an overrule, though the filter no longer fits them.

  /** `onchoose` is called with the view and the span, as they were on show. */
  constructor(root, onchoose) {
    this.#root = root;
    const choose = (element) => {
      const span = this.view.spans[element.dataset.number];
      this.#kept.add(span.start);
      onchoose(this.view, span);
    };
    root.onclick = ({ target }) => target.closest(".span") && getSelection().isCollapsed && choose(target.closest(".span"));
    root.addEventListener("focusin", ({ target }) => target.matches(".span") && this.#stopAt(target));
    root.onkeydown = (event) => {
      if (!event.target.matches(".span") || event.altKey || event.metaKey) return;
      if (event.key in STEPS) this.#step(event.target, STEPS[event.key]);
      else if (["Enter", " "].includes(event.key)) choose(event.target);
      else return;
      event.preventDefault();
    };
  }

  clear(filter = "all") {
    this.view = this.#current = this.#cited = null;
    this.#choose(filter);
    redraw(this.#root);
  }

  /** Keeps the filter and the place. */
  show(view) {
    this.view = view;
    this.#draw();
  }

  /** Marks the spans in a range, and brings them into sight. */
  point(range) {
    this.#choose("all");
    this.#cited = range;
    this.#page = Math.floor(Math.max(this.view.spans.findIndex((span) => overlaps(span, range)), 0) / PAGE);
    this.#draw();
    const first = this.#root.querySelector(".cited");
    first?.focus({ preventScroll: true });
    first?.scrollIntoView({ block: "center" });
  }

  #choose(filter) {
    this.#filter = filter;
    this.#page = 0;
    this.#kept.clear();
  }

  #stopAt(element) {
    for (const other of this.#root.querySelectorAll('.span[tabindex="0"]')) other.tabIndex = -1;
    element.tabIndex = 0;
    this.#current = this.view.spans[element.dataset.number].start;
  }

  #step(from, by) {
    const all = [...this.#root.querySelectorAll(".span")];
    all[Math.min(Math.max(all.indexOf(from) + by, 0), all.length - 1)].focus();
  }

  #draw() {
    const { view } = this;
    const fits = (span) => FILTERS[this.#filter](span) || this.#kept.has(span.start);
    const numbers = [...view.spans.keys()].filter((number) => fits(view.spans[number]));
    this.#page = Math.max(Math.min(this.#page, Math.ceil(numbers.length / PAGE) - 1), 0);
    const point = (span) => link(["“", words(shorten(shownText(span))), "”"], () => this.point(span), { key: `to-${span.start}` });
    const turn = (page) => {
      this.#page = page;
      this.#draw();
      this.#root.querySelector(".span").focus();
    };
    redraw(
      this.#root,
      view.instruction ? labelled("Instruction", words(view.instruction)) : hint("No instruction."),
      ruleList("Read as", view.rules),
      ruleList("Policy", view.policy_rules),
      view.format && hint("Answers take the format ", make("code", {}, view.format)),
      toneNotice(view),
      view.warnings.map((text) => warning(view, text, point)),
      outranking(view, point),
      this.#filters(),
      this.#text(numbers.slice(this.#page * PAGE, (this.#page + 1) * PAGE)),
      pager(this.#page, PAGE, numbers.length, turn),
    );
  }

  #filters() {
    const chips = Object.entries(FILTERS).map(([name, test]) => {
      const found = this.view.spans.filter(test).length;
      const properties = { key: `filter-${name}`, ariaPressed: String(name === this.#filter) };
      return (found > 0 || name === this.#filter) && button(`${name} ${found}`, () => (this.#choose(name), this.#draw()), properties);
    });
    return make("div", { className: "row filters", role: "group", ariaLabel: "Show only" }, chips);
  }

  #text(numbers) {
    const { spans } = this.view;
    const text = make("div", { className: "text", role: "group", ariaLabel: "Spans. Move with the arrow keys, and choose with Enter." });
    const stop = numbers.find((number) => spans[number].start === this.#current) ?? numbers[0];
    numbers.forEach((number, place) => {
      const [span, last] = [spans[number], numbers[place - 1]];
      const opens = spans[last]?.block !== span.block;
      if (opens) text.append(make("div", { className: `block of-${span.kind}`, dir: "auto" }));
      text.lastChild.append(opens || last === number - 1 ? "" : " … ", lead(span, opens), this.#span(span, number, number === stop), span.after.trimEnd());
    });
    return text;
  }

  #span(span, number, isStop) {
    const marks = [span.doubtful && "doubtful", span.origin === "person" && "overruled", this.#cited && overlaps(span, this.#cited) && "cited"].filter(Boolean);
    const className = ["span", span.verdict, ...marks, span.gone && span.text.includes("█") ? "gone" : ""].join(" ");
    const element = make("span", { className, key: `span-${span.start}`, role: "button", tabIndex: isStop ? 0 : -1 }, shownText(span));
    element.dataset.number = number;
    // A plain learned span is the ordinary case, and reads best with no label. So does a lone full stop.
    const label = [span.verdict, ...marks.filter((mark) => mark !== "cited")].join(" · ");
    if (label !== "learn" && !/^\p{P}$/u.test(span.text)) element.dataset.label = label;
    return element;
  }
}
