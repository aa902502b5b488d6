// Two rows, with their differences marked.
import { button, count, dialog, h } from "./dom.js";

export const MANY_COLUMNS = 12;
const MOST_DIFFERENCES = 4;
const isEmpty = (field) => field.values.every((pieces) => !pieces.length);
const value = (pieces) =>
  pieces.length ? pieces.map(([text, differs]) => (differs ? h("mark", text) : text)) : h("span.none", "blank");
const line = (field, ...more) =>
  h(`tr.${field.state}`, h("th", { scope: "row" }, field.name), field.values.map((each) => h("td", value(each))), more);

/** `last` is an optional further column: its title, and a function from a field to its content. */
export function pairTable(pair, last) {
  const filled = pair.fields.filter((field) => !isEmpty(field));
  const empty = pair.fields.filter(isEmpty).map((field) => field.name);
  return [
    h(
      `table.pair.${filled.length > MANY_COLUMNS ? "dense" : ""}`,
      h("thead", h("tr", h("th"), pair.ids.map((id) => h("th", `Row ${id}`)), last && h("th.last", last.title))),
      h("tbody", filled.map((field) => line(field, last && h("td.last", last.content(field))))),
    ),
    empty.length > 0 && h("p.faint.footnote", `Blank in both: ${empty.join(", ")}`),
  ];
}

const answerTag = (duplicate) =>
  h(`span.tag.${duplicate ? "duplicate" : "distinct"}`, `You said ${duplicate ? "same" : "different"}`);

/** A pair in little room: what differs comes first. */
export function pairCard(pair, ...actions) {
  const same = pair.fields.filter((field) => field.state === "same");
  const others = ["differs", "blank"].flatMap((state) =>
    pair.fields.filter((field) => field.state === state && !isEmpty(field)),
  );
  const more = others.length - MOST_DIFFERENCES;
  const title = `Rows ${pair.ids.join(" and ")}`;
  const shared = same.map((field) => field.values[0].map(([text]) => text).join("")).join(" · ");
  return h(
    ".pair-card",
    h(
      ".row",
      button("link", title, () => dialog(title, pairTable(pair))),
      more > 0 && h("span.faint.more", { title: count(more, "more difference") }, `+${more} more`),
      h("span.grow"),
      actions.length ? actions : pair.answer !== null && answerTag(pair.answer),
    ),
    h("table.pair.small", others.slice(0, MOST_DIFFERENCES).map((field) => line(field))),
    shared && h("p.shared", { title: same.map((field) => field.name).join(", ") }, `Both: ${shared}`),
  );
}
