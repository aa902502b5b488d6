import { call, learnerTask } from "./api.js";
import { button, count, fill, h, meter, notify, percent } from "./dom.js";

const LEFT_OUT = "left out";

export async function dataView(place, status) {
  const { columns, kinds, paired } = await call("columns");
  const changes = new Map();
  const actions = h(".row");

  async function apply() {
    const chosen = [...changes];
    const changed = await learnerTask(place, "set_columns", {
      kinds: Object.fromEntries(chosen.filter(([, kind]) => kind !== LEFT_OUT)),
      ignore: chosen.filter(([, kind]) => kind === LEFT_OUT).map(([name]) => name),
    });
    await dataView(place, status);
    if (changed) notify(status.has_rules ? "Changed. Learn the rules again for this to reach them." : "Changed.");
  }

  function drawActions() {
    const start = h("a.button.primary", { href: "#label" }, "Start labelling");
    fill(actions, changes.size ? button("primary", `Apply ${count(changes.size, "change")}`, apply) : start);
  }

  function chooser(column) {
    const current = column.kind ?? LEFT_OUT;
    const onchange = ({ target }) => {
      if (target.value === current) changes.delete(column.name);
      else changes.set(column.name, target.value);
      target.classList.toggle("changed", target.value !== current);
      drawActions();
    };
    const options = [...Object.entries(kinds), [LEFT_OUT, ""]].map(([kind, title]) =>
      h("option", { selected: kind === current, title }, kind),
    );
    return h("select", { onchange, "aria-label": `Kind of ${column.name}` }, options);
  }

  const line = (column) =>
    h(
      `tr.${column.kind ? "" : "unused"}`,
      h("th", column.name, Object.hasOwn(paired, column.name) && h("small", `with ${paired[column.name]}`)),
      h("td", column.comparable && chooser(column), column.note !== "" && h("small", column.note)),
      h("td.filled", meter(column.filled), percent(column.filled)),
      h("td", h(".chips", column.examples.map((text) => h("span.chip", { title: text }, text)))),
      h("td", h(".chips", column.placeholders.map((text) => h("span.chip.placeholder", text)))),
    );

  drawActions();
  const compared = columns.filter((column) => column.kind).length;
  const titles = ["Column", "Kind", "Filled", "Examples", "Read as blank"];
  fill(
    place,
    h(
      ".page-head",
      h(
        "",
        h("h1", "Check the columns"),
        h("p.faint", `${compared} of ${count(columns.length, "column")} are compared. A column's kind decides how.`),
      ),
      actions,
    ),
    h(
      "section.card.scrolls",
      h("table.grid", h("thead", h("tr", titles.map((title) => h("th", title)))), h("tbody", columns.map(line))),
    ),
  );
}
