// The status line of one part of the page. It runs one thing at a time, with progress and a way to cancel.
import { Failure, post } from "./api.js";
import { button, make, redraw } from "./dom.js";

const EVERY = 300;

export class Task {
  busy = false;
  #line = make("p", { role: "status" });
  #bar = make("progress", { ariaLabel: "Progress" });
  #count = make("span");
  #cancel = button("Cancel");
  #meter = make("div", { className: "row", hidden: true }, this.#bar, this.#count, this.#cancel);
  #onchange;

  /** `onchange` is called when `busy` changes. */
  constructor(root, onchange = () => {}) {
    this.#onchange = onchange;
    root.append(this.#line, this.#meter);
  }

  say(...children) {
    this.#line.className = "";
    redraw(this.#line, children);
  }

  fail(error) {
    this.say(error.message);
    this.#line.className = "error";
    if (!(error instanceof Failure)) reportError(error);
  }

  /** What `work` returns is said when it ends. While something is running, nothing else starts. */
  async run(doing, work) {
    if (this.busy) return;
    this.busy = true;
    this.say(doing);
    this.#onchange();
    try {
      this.say(await work());
    } catch (error) {
      this.fail(error);
    }
    this.busy = false;
    this.#onchange();
  }

  /** A long request. Cancelling waits for the server's word, since only the server knows if a save came too far. */
  async long(route, body) {
    const job = crypto.getRandomValues(new Uint32Array(3)).join("-");
    let [running, cancel] = [true, false];
    const report = (options) => post("progress", { job, cancel }, options).catch(() => null);
    const abandon = () => ((cancel = route !== "save"), report({ keepalive: true }));
    const follow = async () => {
      if (running) this.#meter.hidden = false;
      const progress = running && (await report());
      if (!running) return;
      if (progress?.total) this.#show(progress);
      setTimeout(follow, EVERY);
    };
    this.#show({ total: 0 });
    this.#cancel.onclick = () => {
      cancel = true;
      this.say("Cancelling…");
      report();
    };
    addEventListener("pagehide", abandon);
    setTimeout(follow, EVERY);
    try {
      const reply = await post(route, { ...body, job });
      if (cancel && route !== "save") throw new Failure("Cancelled. Nothing was changed.");
      return reply;
    } finally {
      running = false;
      this.#meter.hidden = true;
      removeEventListener("pagehide", abandon);
    }
  }

  #show({ done, total }) {
    if (total) this.#bar.value = done / total;
    else this.#bar.removeAttribute("value");
    this.#count.textContent = total ? `${done} of ${total} spans` : "Starting";
  }
}
