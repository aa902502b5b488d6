// The text of rules.txt, with line numbers.
import { fill, h } from "./dom.js";

export class TextEditor {
  constructor(onText, onLine) {
    this.numbers = h(".line-numbers", { "aria-hidden": "true" });
    this.area = h("textarea", {
      spellcheck: "false",
      wrap: "off",
      "aria-label": "rules.txt",
      oninput: () => (this.show(this.area.value), onText(this.area.value)),
      onclick: () => onLine(this.area.value.slice(0, this.area.selectionStart).split("\n").length),
      onscroll: () => (this.numbers.scrollTop = this.area.scrollTop),
    });
    this.element = h(".text-editor", this.numbers, this.area);
  }

  show(text, faultyLine) {
    if (this.area.value !== text) this.area.value = text;
    fill(this.numbers, text.split("\n").map((_, place) => h(place + 1 === faultyLine ? ".faulty" : "", place + 1)));
    this.numbers.scrollTop = this.area.scrollTop;
  }

  goTo(line) {
    const lines = this.area.value.split("\n");
    const start = lines.slice(0, line - 1).reduce((sum, each) => sum + each.length + 1, 0);
    this.area.focus();
    this.area.setSelectionRange(start, start + (lines[line - 1]?.length ?? 0));
    this.area.scrollTo(0, (this.area.scrollHeight * line) / lines.length - this.area.clientHeight / 2);
  }
}
