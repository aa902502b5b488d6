// A before-and-after comparison of two sets of rules.
import { count, h, number } from "./dom.js";
import { pairCard } from "./pairs.js";

const about = (change, value) => `${change.exact || !value ? "" : "≈ "}${number(value)}`;

export function changeTags(change) {
  const tag = (style, value, text) => h(`span.tag.${value ? style : "idle"}`, text);
  const { gained, lost, now_disagree: against } = change;
  return [
    tag("duplicate", gained.count, `${about(change, gained.count)} become duplicates`),
    tag("lost", lost.count, `${about(change, lost.count)} become distinct`),
    tag("unsure", against.count, `${count(against.count, "answer")} now disagree${against.count === 1 ? "s" : ""}`),
    change.problem && h("span.tag.lost", { title: change.problem }, "Too slow to run"),
  ];
}

export function changeDetails(change) {
  const section = (title, { count: total, examples }) =>
    total > 0 && [h("h3", title), h(".card-grid", examples.map((pair) => pairCard(pair)))];
  const line = (text) => h(`span.${{ "+": "added", "-": "removed", "@": "faint" }[text[0]] ?? ""}`, `${text}\n`);
  return [
    h(".row.wraps", changeTags(change)),
    h(
      "p.faint",
      `Duplicate pairs: ${about(change, change.before)} before, ${about(change, change.after)} after. `,
      change.answers > 0 && `The rules then agree with ${change.agreeing} of your ${count(change.answers, "answer")}.`,
    ),
    change.problem && h("p.banner.bad", change.problem),
    change.notes.map((note) => h("p.banner", note)),
    section("Answers that now disagree", change.now_disagree),
    section("Examples that become duplicates", change.gained),
    section("Examples that become distinct", change.lost),
    change.text && [h("h3", "Changed lines"), h("pre.diff", change.text.split("\n").slice(2).map(line))],
  ];
}
