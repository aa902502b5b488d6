import { call, download, follow, newestOnly } from "./api.js";
import { blank, button, count, dialog, fill, h, notify, number, pager, percent } from "./dom.js";
import { pairTable } from "./pairs.js";

const RUNS_AT_ONCE = 50000; // rows: a list this short is run again without being asked
const TYPING_PAUSE = 250;
const DOWNLOADS = {
  "deduplicated.csv": "Every row with its cluster (CSV)",
  "deduplicated.parquet": "Every row with its cluster (Parquet)",
  "merged.csv": "One merged record for each cluster",
  "pairs.csv": "The duplicate pairs",
  "report.html": "A report to share",
  "rules.txt": "The rules, as text",
  "rules.svg": "The rules, drawn",
};

export async function resultsView(place, status) {
  if (status.has_rules) return new ResultsView(place, status).open();
  const start = h("a.button.primary", { href: "#label" }, "Start labelling");
  fill(place, blank("There are no rules to run yet", "Answer some questions, and then learn the rules.", start));
}

class ResultsView {
  constructor(place, status) {
    Object.assign(this, { place, status, search: "", start: 0, rerank: false, chosen: new Map(), fetch: newestOnly() });
    Object.assign(this, { list: h(".scrolls.clusters"), bar: h(".row.draft-bar") });
  }

  async run() {
    await call("run", { rerank: this.rerank });
    await this.open(true);
  }

  async open(justRun = false) {
    const { error } = await follow("running", this.place, button("", "Cancel", () => call("cancel")));
    const summary = await call("summary");
    if (!justRun) this.rerank = summary?.reranked ?? this.status.has_model;
    const problem = error && (justRun || !summary) && h("p.banner.bad", error);
    if (!summary) {
      const text = `The saved rules are run on all ${count(this.status.rows, "row")}. Your answers overrule the rules.`;
      const run = button("primary", "Run", () => this.run());
      return fill(this.place, problem, blank("Find the duplicates", text, this.modelSwitch(() => {}), run));
    }
    const stale = h("span.grow", "The rules or your answers have changed since this run.");
    fill(
      this.place,
      problem,
      summary.stale && h(".row.banner", stale, button("primary", "Run again", () => this.run())),
      h(".page-head", figures(summary), h(".row", this.modelSwitch(() => this.run()), this.searchBox(), downloads())),
      h("section.card", this.list, this.bar),
    );
    this.notes = summary.notes;
    this.chosen.clear();
    await this.load(this.start);
  }

  modelSwitch(then) {
    const onchange = ({ target }) => ((this.rerank = target.checked), then());
    const box = h("input", { type: "checkbox", checked: this.rerank, onchange });
    return this.status.has_model && h("label.row", box, "Language model decides unsure pairs");
  }

  searchBox() {
    const oninput = ({ target }) => {
      clearTimeout(this.typing);
      this.typing = setTimeout(() => ((this.search = target.value), this.load(0)), TYPING_PAUSE);
    };
    return h("input", { type: "search", placeholder: "Search every column", "aria-label": "Search", value: this.search, oninput });
  }

  async load(start) {
    const page = await this.fetch("clusters", { search: this.search, start });
    if (start && !page.clusters.length) return this.load(0);
    const head = h("thead", h("tr", ["", "Row", "Sure", ...page.columns].map((name) => h("th", name))));
    const table = h("table.grid", head, page.clusters.map((cluster) => this.cluster(cluster)));
    const none = blank("Nothing was found", this.search ? "No row holds all those words." : "No two rows are duplicates.");
    fill(this.list, page.total ? table : none);
    if (start !== this.start) this.list.scrollTop = 0;
    Object.assign(this, { page, start });
    this.drawBar();
  }

  cluster({ id, size, confidence, rows }) {
    const commonest = rows[0].values.map((_, column) => {
      const groups = Map.groupBy(rows.map(({ values }) => values[column].toLowerCase()).filter(Boolean), (text) => text);
      const [first, second] = [...groups.values()].sort((a, b) => b.length - a.length);
      return first?.length === second?.length ? null : first[0];
    });
    const cell = (text, column) =>
      h("td", { title: text }, text && text.toLowerCase() !== commonest[column] ? h("mark", text) : text);
    const line = (row) => {
      const onchange = ({ target }) => {
        if (target.checked) this.chosen.set(row.row, id);
        else this.chosen.delete(row.row);
        this.drawBar();
      };
      const box = h("input", { type: "checkbox", checked: this.chosen.has(row.row), "aria-label": `Row ${row.id}`, onchange });
      const sure = row.confidence === null ? "" : percent(row.confidence);
      return h("tr", h("td", box), h("td.faint", row.id), h("td.faint", sure), row.values.map(cell));
    };
    const shown = size > rows.length ? `, of which the ${rows.length} least sure are shown` : "";
    const title = h(
      "span.row",
      h("b", `Cluster ${id}`),
      h("span.faint", size === 1 ? "a row alone" : count(size, "row") + shown),
      confidence !== null && h(`span.tag.${confidence < 0.8 ? "unsure" : "duplicate"}`, `${percent(confidence)} sure`),
      size === 2 && button("link", "Why?", () => explain(rows.map(({ row }) => row))),
    );
    return h("tbody", h("tr.cluster", h("th", { colspan: rows[0].values.length + 3 }, title)), rows.map(line));
  }

  drawBar() {
    const rows = [...this.chosen.keys()];
    const clusters = new Set(this.chosen.values()).size;
    const act = (label, allowed, onclick) => button("", label, onclick, { disabled: !allowed });
    const hint = "The most doubtful come first. Tick rows to see why, or to split or join them.";
    this.bar.classList.toggle("unsaved", rows.length > 0);
    const choices = [
      h("b", `${count(rows.length, "row")} chosen`),
      act("Why?", rows.length === 2, () => explain(rows)),
      act("Split off", clusters === 1, () => this.correct("split", rows)),
      act("Join", rows.length === 2 && clusters === 2, () => this.correct("join", rows)),
      button("quiet", "Clear", () => (this.chosen.clear(), this.load(this.start))),
    ];
    const notes = () => dialog("Notes on this run", this.notes.map((note) => h("p", note)));
    const resting = [h("span.faint", hint), this.notes.length > 0 && button("link", count(this.notes.length, "note"), notes)];
    fill(this.bar, h(".row.grow", rows.length ? choices : resting), pager(this.start, this.page, (at) => this.load(at)));
  }

  async correct(action, rows) {
    notify(`Saved as ${count(await call(action, { rows }), "answer")}.`);
    await (this.status.rows <= RUNS_AT_ONCE ? this.run() : this.open());
  }
}

function figures(summary) {
  const figure = (value, label) => h(".figure", h("b", number(value)), h("span.faint", label));
  return h(
    ".row.figures",
    figure(summary.rows, "rows"),
    figure(summary.clusters, "clusters"),
    figure(summary.rows - summary.clusters, "surplus rows"),
    figure(summary.largest_cluster, "in the largest cluster"),
  );
}

function downloads() {
  async function save(name) {
    menu.open = false;
    notify(`Preparing ${name}…`);
    await download(name);
  }
  const items = Object.entries(DOWNLOADS).map(([name, label]) => button("quiet", label, () => save(name)));
  const menu = h("details.menu", h("summary.button.primary", "Download"), h(".card", items));
  return menu;
}

async function explain(rows) {
  const { pair, steps, leaf, together, conclusion, details } = await call("why", { rows });
  const step = ({ words, holds, scores }) =>
    h(".row.listed", h("span.turn", holds ? "yes" : "no"), h(".grow", `${words}?`, h("small", scores.join(" · "))));
  dialog(
    `Why rows ${pair.ids.join(" and ")} are ${together ? "together" : "apart"}`,
    h("p.conclusion", conclusion.join(" ")),
    h(
      ".halves",
      h("", pairTable(pair)),
      h(
        "",
        h("h3", "The way down the tree"),
        steps.map(step),
        h("p", h(`span.tag.${leaf.verdict}`, leaf.words)),
        h("details", h("summary.faint", "Every figure"), h("pre", details)),
      ),
    ),
  );
}
