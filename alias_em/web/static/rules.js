import { call, follow, learnerTask, newestOnly } from "./api.js";
import { changeDetails, changeTags, mainReason } from "./changes.js";
import { conditionBuilder } from "./conditions.js";
import { Dial } from "./dial.js";
import { blank, button, dialog, fill, h, notify, tabs, waiting } from "./dom.js";
import { Draft } from "./draft.js";
import { inspector } from "./inspector.js";
import { TextEditor } from "./text.js";

const TABS = ["Node", "Margin", "Text", "Always / never", "Versions"];
const TYPING_PAUSE = 300;
const SMALLEST_SCALE = 0.8; // of a tree that is wider than its card: beyond that, it scrolls

export async function rulesView(place, status, signal) {
  if (status.has_rules) return new RulesView(place, status, signal).open();
  await follow("learning", place);
  if ((await call("status")).has_rules) return new RulesView(place, status, signal).open();
  const start = h("a.button.primary", { href: "#label" }, "Start labelling");
  fill(place, blank("There are no rules yet", "Answer some questions, and the rules are learned from them.", start));
}

class RulesView {
  constructor(place, status, signal) {
    Object.assign(this, { place, draft: new Draft(status.project), tab: TABS[0], path: "", part: 0 });
    Object.assign(this, { describe: newestOnly(), preview: newestOnly(), edits: Promise.resolve() });
    Object.assign(this, { banner: h(""), canvas: h(".scrolls.canvas"), tabs: h(""), bar: h(".row.draft-bar") });
    Object.assign(this, { panel: h(".scrolls.padded.panel"), problem: h("p.banner.bad", { hidden: true }) });
    this.editor = new TextEditor((text) => this.typed(text), (line) => this.followCursor(line));
    this.plain = h("p.plain");
    this.dial = new Dial({
      onTurn: (text) => this.turn(text),
      onMargin: () => this.show("Margin"),
      onCounted: () => this.tab === "Margin" && this.show("Margin"),
    });
    addEventListener("focus", () => this.saved && this.reload(), { signal });
  }

  async open() {
    fill(this.canvas, waiting("Counting the pairs at each node…"));
    const words = h(".in-words", h("h3", "In plain words"), this.plain);
    const tree = h("section.card", this.problem, words, this.canvas, this.bar);
    fill(this.place, this.banner, h(".columns", tree, h("aside.card", this.dial.element, this.tabs, this.panel)));
    this.dial.forget();
    this.text = null;
    await this.reload();
  }

  /** Take in what has been saved, here or elsewhere. An unsaved draft stays as it is. */
  async reload(saved) {
    this.saved = saved ?? (await call("saved"));
    if (!this.draft.changed || this.draft.text === this.saved.text) this.draft.reset(this.saved.text);
    this.drawBanner();
    if (this.text !== this.draft.text || saved) await this.refresh();
  }

  async functions() {
    this.known ??= call("functions");
    return [...(await this.known), ...this.tree.sums];
  }

  /** Edits queue up, so that each starts from the text that the one before it made. */
  edit(action, given) {
    const done = this.edits.then(async () => {
      this.draft.set(await call("edit", { text: this.draft.text, action, ...given }));
    });
    this.edits = done.catch(() => {});
    return done.then(() => this.refresh());
  }

  turn(text) {
    this.draft.set(text);
    if (this.tab === "Node") this.tab = "Margin";
    return this.refresh();
  }

  typed(text) {
    this.draft.set(text, !this.typing);
    clearTimeout(this.typing);
    this.typing = setTimeout(() => ((this.typing = null), this.refresh()), TYPING_PAUSE);
  }

  async refresh() {
    const { text, begunFrom, changed } = this.draft;
    this.editor.show(text);
    this.drawBar(changed && waiting("Counting…"));
    this.dial.expect(text);
    try {
      Object.assign(this, { tree: await this.describe("describe", { text }), text });
    } catch (error) {
      return this.showProblem(error);
    }
    this.problem.hidden = true;
    for (const each of [this.canvas, this.plain]) each.classList.remove("outdated");
    this.plain.textContent = this.tree.plain;
    this.drawTree();
    const previewed = changed && this.preview("preview", { text, before: begunFrom }).then(...this.previewHandlers(text));
    Promise.resolve(previewed).then(() => this.dial.count(text)); // the preview is the more urgent
    while (!this.tree.nodes[this.path]) this.path = this.path.slice(0, -1);
    await this.select(this.path, this.part, false);
  }

  previewHandlers(text) {
    const draw = (summary) => text === this.draft.text && this.drawBar(summary, true);
    const details = (change) => () => dialog("What saving would change", changeDetails(change));
    return [
      (change) =>
        draw([
          changeTags(change),
          button("link", "See them", details(change)),
          mainReason(change) && h("span.faint.reason", mainReason(change)),
        ]),
      (error) => draw(h("span.faint", `No comparison with the saved rules: ${error.message}`)),
    ];
  }

  showProblem({ message, line }) {
    Object.assign(this.problem, { textContent: message, hidden: false });
    this.editor.show(this.draft.text, line);
    if (!this.tree) fill(this.canvas);
    for (const each of [this.canvas, this.plain]) each.classList.add("outdated");
    this.dial.forget("The text has a mistake.");
    this.drawBar(this.draft.changed && h("span.faint", "The text has a mistake."));
    return this.show("Text");
  }

  drawTree() {
    const drawing = new DOMParser().parseFromString(this.tree.svg, "image/svg+xml").documentElement;
    drawing.style.minWidth = `${drawing.getAttribute("width") * SMALLEST_SCALE}px`;
    for (const node of drawing.querySelectorAll(".node")) {
      node.setAttribute("tabindex", 0);
      node.setAttribute("role", "button");
      node.addEventListener("click", () => this.select(node.dataset.path));
      node.addEventListener("keydown", ({ key }) => key === "Enter" && this.select(node.dataset.path));
    }
    fill(this.canvas, drawing);
  }

  select(path, part = 0, clicked = true) {
    Object.assign(this, { path, part });
    for (const node of this.canvas.querySelectorAll(".node")) node.classList.toggle("chosen", node.dataset.path === path);
    if (clicked && this.tab === "Text") this.editor.goTo(this.tree.nodes[path].line);
    else if (clicked) this.panel.scrollTop = 0;
    return this.show(clicked && this.tab !== "Text" ? "Node" : this.tab);
  }

  followCursor(line) {
    const [path] = Object.entries(this.tree?.nodes ?? {}).find(([, node]) => node.line === line) ?? [];
    if (path === undefined) return;
    this.select(path, 0, false);
    this.canvas.querySelector(".chosen").scrollIntoView({ block: "nearest" });
  }

  async show(tab) {
    this.tab = tab;
    fill(this.tabs, tabs(TABS, tab, (name) => this.show(name)));
    if (tab === "Text") return this.editor.element.isConnected || fill(this.panel, this.editor.element);
    if (tab === "Versions") return fill(this.panel, this.versions());
    if (tab === "Margin") return fill(this.panel, this.dial.margin());
    if (!this.tree) return fill(this.panel);
    const content = await (tab === "Node" ? inspector(this) : this.exceptions());
    if (this.tab !== tab) return;
    const onSlider = this.panel.contains(document.activeElement) && document.activeElement.type === "range";
    fill(this.panel, content);
    if (onSlider) this.panel.querySelector("[type=range]")?.focus();
  }

  async exceptions() {
    const remove = (setting, code) => button("link", "Remove", () => this.edit("remove", { setting, code }));
    const list = (setting) =>
      this.tree[setting].length
        ? this.tree[setting].map(({ words, code }) => h(".row.listed", h("span.grow", words), remove(setting, code)))
        : h("p.faint", "None.");
    return [
      h("p.faint", "These outrank the tree, and stay when the rules are learned again."),
      [h("h3", "Always duplicates"), list("always"), h("h3", "Never duplicates"), list("never")],
      h("h3", "Add one"),
      conditionBuilder(await this.functions(), {
        "Always duplicates": (code) => this.edit("always", { code }),
        "Never duplicates": (code) => this.edit("never", { code }),
      }),
    ];
  }

  versions() {
    const current = this.saved.versions.find(({ how }) => how !== "proposed");
    const line = (version) =>
      h(
        ".row.listed.version",
        h(
          ".grow",
          h("b", `${version.number}. `, version.how[0].toUpperCase(), version.how.slice(1)),
          ` ${version.note}`,
          version.saved && h("small", new Date(version.saved).toLocaleString([], { dateStyle: "medium", timeStyle: "short" })),
        ),
        version === current
          ? h("span.tag.duplicate", "current")
          : [button("link", "Compare", () => this.compare(version)), button("link", "Restore", () => this.restore(version))],
      );
    return [h("p.faint", "Every saved version is kept. Restoring one makes a new version."), this.saved.versions.map(line)];
  }

  async compare(version) {
    const body = h("", waiting("Counting…"));
    dialog(`From the current rules to version ${version.number}`, body);
    const details = call("preview", { text: version.text, before: this.saved.text }).then(changeDetails);
    fill(body, await details.catch((error) => h("p.banner.bad", error.message)));
  }

  async restore(version) {
    if (this.draft.changed) return notify("Save or discard your edits first.", "bad");
    await this.reload(await call("restore", { version: version.number }));
    notify(`Version ${version.number} is restored.`);
  }

  drawBanner() {
    const proposal = this.saved.versions.find(({ number }) => number === this.saved.proposal);
    const dismiss = () => (sessionStorage.setItem("dismissed", proposal.number), this.drawBanner());
    const replace = () => ((this.draft.begunFrom = this.saved.text), this.save());
    if (this.draft.begunFrom !== this.saved.text) {
      const text = "The rules were changed elsewhere after you began this edit. That version is kept either way.";
      const choices = [button("", "Save mine over it", replace), button("", "Discard mine", () => this.discard())];
      fill(this.banner, h(".row.banner", h("span.grow", text), choices));
    } else if (proposal && sessionStorage.getItem("dismissed") !== `${proposal.number}`) {
      const text = "New rules were learned, but would undo your edits. To keep an edit and learn the rest, pin it.";
      const choices = [
        button("", "Compare", () => this.compare(proposal)),
        button("", "Use the new rules", () => this.restore(proposal)),
        button("quiet", "Keep mine", dismiss),
      ];
      fill(this.banner, h(".row.banner", h("span.grow", text), choices));
    } else fill(this.banner);
  }

  drawBar(summary, canSave = false) {
    this.bar.classList.toggle("unsaved", this.draft.changed);
    const editing = [
      h(".row.wraps.grow", summary),
      button("quiet", "Undo", () => (this.draft.undo(), this.refresh())),
      button("quiet", "Discard", () => this.discard()),
      button("primary", "Save", () => this.save(), { disabled: !canSave }),
    ];
    const resting = [
      h("span.grow.faint", "Saved. Click a box to see its pairs and change it."),
      button("", "Learn again", () => learnerTask(this.place, "learn").finally(() => this.open())),
      h("a.button.primary", { href: "#results" }, "See the results"),
    ];
    fill(this.bar, this.draft.changed ? editing : resting);
  }

  async discard() {
    this.draft.reset(this.saved.text);
    await this.reload(await call("saved"));
  }

  async save() {
    const { text, begunFrom } = this.draft;
    try {
      const saved = await call("save", { text, begun_from: begunFrom });
      if (this.draft.text === text) this.draft.reset(saved.text);
      else this.draft.begunFrom = saved.text;
      notify(`Saved as version ${saved.versions[0].number}.`);
      await this.reload(saved);
    } catch (error) {
      if (!error.conflict) throw error;
      await this.reload();
    }
  }
}
