// The question card that labelling and auditing share.
import { call } from "./api.js";
import { blank, button, h } from "./dom.js";
import { MANY_COLUMNS, pairTable } from "./pairs.js";

const CHOICES = [
  { key: "y", label: "Same", style: "yes", duplicate: true },
  { key: "n", label: "Different", style: "no", duplicate: false },
  { key: "s", label: "Skip", style: "", duplicate: null },
  { key: "u", label: "Undo", style: "quiet" },
];

const SCROLLS = { ArrowDown: 120, ArrowUp: -120 };

function tally({ fields }) {
  const total = (state) => fields.filter((field) => field.state === state).length;
  const hint = fields.length > MANY_COLUMNS ? " · ↑ ↓ to scroll" : "";
  return h("span.faint", `Columns: ${total("same")} equal, ${total("differs")} different, ${total("blank")} blank${hint}`);
}

export class Asker {
  /** `prefix` starts the names of the calls, and `draw` shows each new question. */
  constructor(prefix, draw, signal) {
    Object.assign(this, { prefix, draw, busy: false, asked: null });
    const onKey = (event) => {
      const choice = CHOICES.find(({ key }) => key === event.key.toLowerCase());
      const elsewhere = event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog");
      if (elsewhere) return;
      if (choice && !event.repeat) this.choose(choice);
      else if (event.key in SCROLLS) document.querySelector(".question .scrolls")?.scrollBy(0, SCROLLS[event.key]);
    };
    addEventListener("keydown", onKey, { signal });
  }

  async load(name = "question", given = {}) {
    this.asked = await call(this.prefix + name, given);
    this.draw(this.asked);
  }

  /** A key pressed before the next pair is on the screen is dropped: it cannot be about that pair. */
  async choose({ key, duplicate }) {
    if (this.busy || !this.asked || (key !== "u" && !this.asked.pair)) return;
    this.busy = true;
    try {
      if (key === "u") await this.load("undo", { answered: this.asked.answered });
      else await this.load("answer", { rows: this.asked.pair.rows, duplicate });
    } catch (error) {
      if (error.conflict) await this.load();
      throw error;
    } finally {
      this.busy = false;
    }
  }

  card(note, lastColumn) {
    const { pair } = this.asked;
    const choice = (each) =>
      button(`large.${each.style}`, [each.label, h("kbd", each.key.toUpperCase())], () => this.choose(each), {
        disabled: !pair && each.key !== "u",
      });
    return h(
      "section.card.question",
      pair && h(".card-head", h("h1", "Are these the same?"), note || tally(pair)),
      h(".scrolls", pair ? pairTable(pair, lastColumn) : blank("No questions are left", "Every pair has been settled.")),
      h(".row.choices", CHOICES.map(choice)),
    );
  }
}
