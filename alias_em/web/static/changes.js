// A before-and-after comparison of two sets of rules.
import { count, h, number } from "./dom.js";
import { pairCard } from "./pairs.js";

export const about = ({ exact }, value) => `${exact || !value ? "" : "≈ "}${number(value)}`;
export const pairs = (counts, value) => `${about(counts, value)} pair${value === 1 ? "" : "s"}`;
const tag = (style, value, text) => h(`span.tag.${value ? style : "idle"}`, text);
const heldLine = (change, { count: total, why }) => `${pairs(change, total)}: ${why}.`;

/** What changes in the final clusters or, if those could not be worked out, in the verdicts. */
export function changeTags(change) {
  const { clusters, gained, lost, now_disagree: against } = change;
  const [more, fewer] = clusters ? [clusters.joined, clusters.parted] : [gained, lost];
  return [
    tag("duplicate", more.count, `${pairs(change, more.count)} ${clusters ? "newly joined" : "now duplicates"}`),
    tag("lost", fewer.count, `${pairs(change, fewer.count)} ${clusters ? "parted" : "now distinct"}`),
    tag("unsure", against.count, `${count(against.count, "answer")} now disagree${against.count === 1 ? "s" : ""}`),
    change.problem && h("span.tag.lost", { title: change.problem }, "Cannot be run"),
  ];
}

/** The main reason why an edit does less than it seems to, if there is one. */
export function mainReason(change) {
  const first = change.overruled.find(({ by }) => by !== "already" || change.unchanged);
  return first ? heldLine(change, first) : change.unchanged;
}

export function changeDetails(change) {
  const { clusters } = change;
  const section = (title, { count: total, examples }) =>
    total > 0 && [h("h3", title), h(".card-grid", examples.map((pair) => pairCard(pair)))];
  const line = (text) => h(`span.${{ "+": "added", "-": "removed", "@": "faint" }[text[0]] ?? ""}`, `${text}\n`);
  return [
    h(".row.wraps", changeTags(change)),
    h(
      "p",
      clusters
        ? `Pairs joined in the end: ${about(change, clusters.before)} before, ${about(change, clusters.after)} after. `
        : "So many rows match each other that the clusters cannot be previewed. ",
      change.unchanged && `Nothing changes. ${change.unchanged} `,
      !change.exact && "These counts are estimated from a sample.",
    ),
    change.problem && h("p.banner.bad", change.problem),
    change.notes.map((note) => h("p.banner", note)),
    change.overruled.length > 0 && [
      h("h3", "Overruled, or with no effect"),
      h("ul.held", change.overruled.map((each) => h("li", heldLine(change, each)))),
    ],
    clusters
      ? [section("Examples that are newly joined", clusters.joined), section("Examples that are parted", clusters.parted)]
      : [section("Examples that become duplicates", change.gained), section("Examples that become distinct", change.lost)],
    section("Answers that now disagree", change.now_disagree),
    h("h3", "Before answers and clustering"),
    h(
      "p.faint",
      `Duplicate pairs: ${about(change, change.before)} before, ${about(change, change.after)} after. `,
      `Become duplicates: ${about(change, change.gained.count)}. Become distinct: ${about(change, change.lost.count)}. `,
      change.answers > 0 && `The rules then agree with ${change.agreeing} of your ${count(change.answers, "answer")}.`,
    ),
    change.text && [h("h3", "Changed lines"), h("pre.diff", change.text.split("\n").slice(2).map(line))],
  ];
}
