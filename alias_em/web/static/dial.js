// The dial from careful to generous. Each notch is another text of the rules, and turning it puts that in the draft.
import { call } from "./api.js";
import { about, pairs } from "./changes.js";
import { button, fill, h, percent, waiting } from "./dom.js";
import { pairCard } from "./pairs.js";

const name = (position) => (position ? `${position < 0 ? "Careful" : "Generous"} ${Math.abs(position)}` : "Middle");

export class Dial {
  /** `onTurn` is given a notch's text, `onMargin` is asked to show the margin, and `onCounted` hears of new counts. */
  constructor({ onTurn, onMargin, onCounted }) {
    Object.assign(this, { onTurn, onMargin, onCounted, element: h(".dial"), queue: Promise.resolve() });
  }

  get notch() {
    return this.counts?.notches.find(({ text }) => text === this.text);
  }

  /** Show the notch of this text, if it is one of those counted. */
  expect(text) {
    this.text = text;
    if (this.notch) this.place();
    else this.forget();
  }

  /** Count the notches of the expected text. That may take seconds, so only one request is made at a time. */
  count(text) {
    this.queue = this.queue.then(async () => {
      if (text !== this.text || this.counts) return;
      const counts = await call("dial", { text }).catch((error) => ({ notches: [], refusal: error.message }));
      if (text !== this.text) return;
      this.counts = counts;
      this.draw();
      this.onCounted();
    });
  }

  /** Drop the counts, and say why there are none. */
  forget(why = "Counting the pairs at each notch…") {
    this.counts = null;
    fill(this.element, h("h3", "Dial"), waiting(why));
  }

  draw() {
    const { notches, refusal } = this.counts;
    if (refusal) return fill(this.element, h("h3", "Dial"), h("p.faint", refusal));
    const [least, most] = [Math.min, Math.max].map((end) => end(...notches.map((each) => each.pairs)));
    const bar = (notch) =>
      h(
        "span",
        { title: `${name(notch.position)}: ${pairs(this.counts, notch.pairs)}`, onclick: () => this.onTurn(notch.text) },
        h("span", { style: { height: percent(0.15 + (0.85 * (notch.pairs - least)) / Math.max(most - least, 1)) } }),
      );
    const chosen = () => notches[this.slider.valueAsNumber];
    this.slider = h("input", {
      type: "range",
      min: 0,
      max: notches.length - 1,
      "aria-label": "Careful or generous",
      style: { marginInline: `calc(${50 / notches.length}% - 8px)` },
      oninput: () => this.place(chosen()),
      onchange: () => this.onTurn(chosen().text),
    });
    Object.assign(this, { bars: h(".notches", notches.map(bar)), title: h(".row"), next: h(".row.next") });
    fill(this.element, this.title, this.bars, this.slider, this.next);
    this.place();
  }

  place(notch = this.notch) {
    const at = this.counts.notches.indexOf(notch);
    const total = `${pairs(this.counts, notch.pairs)} joined`;
    const next = (changed, words) =>
      changed === null ? h("span.faint", "The dial ends here") : button("link", words(about(this.counts, changed)), this.onMargin);
    this.slider.value = at;
    this.slider.ariaValueText = `${name(notch.position)}, ${total}`;
    [...this.bars.children].forEach((bar, place) => bar.classList.toggle("chosen", place === at));
    fill(this.title, h("h3.grow", `Dial: ${name(notch.position)}`), h("b", total));
    fill(
      this.next,
      next(notch.parts, (total) => `← More careful parts ${total}`),
      next(notch.joins, (total) => `More generous joins ${total} →`),
    );
  }

  /** The pairs that a turn each way would change first. */
  margin() {
    if (!this.notch) return this.counts ? h("p.faint", this.counts.refusal) : waiting("Counting…");
    return [
      h("p.faint", "The dial moves the thresholds in the rules. These pairs are the nearest to changing."),
      this.counts.notes.map((note) => h("p.banner", note)),
      this.notch.margins.map(({ title, examples }) => [h("h3", title), examples.map((pair) => pairCard(pair))]),
    ];
  }
}
