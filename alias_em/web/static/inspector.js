// One node of the tree: the pairs that reach it, and the ways to change it.
import { call, newestOnly } from "./api.js";
import { conditionBuilder, functionChooser } from "./conditions.js";
import { button, count, fill, h, percent, waiting } from "./dom.js";
import { histogram } from "./histogram.js";
import { pairCard } from "./pairs.js";

const inspect = newestOnly();

/** `view` is the Rules view: its drawn `text`, its `tree`, the chosen `path` and `part`, and `edit`. */
export async function inspector(view) {
  const { text, path } = view;
  const node = view.tree.nodes[path];
  const part = Math.min(view.part, (node.parts?.length ?? 1) - 1);
  const [found, functions] = await Promise.all([inspect("inspect", { text, path, part }), view.functions()]);
  const edit = (action, given) => view.edit(action, { path, part, ...given });
  const pin = button("", node.pinned ? "Unpin" : "Pin", () => edit("pin", { on: !node.pinned }), {
    title: "Learning again keeps a pinned node, all that follows it, and the questions on the way to it",
  });
  const title = node.leaf ? `${node.words} · ${percent(node.probability)} likely the same` : `${node.words}?`;
  return [
    h("h2", title),
    h("p.faint", `${node.support.replace("; ", " · ")} · line ${node.line}`),
    node.leaf ? leafTools(view, node, functions, edit, pin) : splitTools(view, node, part, found, functions, edit, pin),
    found.disagreeing.length > 0 && [h("h3", "Answers that disagree"), found.disagreeing.map((pair) => pairCard(pair))],
    Object.entries(found.examples).map(([heading, pairs]) => [
      h("h3", heading),
      pairs.length ? pairs.map((pair) => pairCard(pair)) : h("p.faint", "None was found."),
    ]),
  ];
}

function splitTools(view, node, part, found, functions, edit, pin) {
  const own = node.parts[part];
  const partButton = (each, place) =>
    button("toggle", each.words, () => view.select(view.path, place), { "aria-pressed": `${place === part}` });
  return [
    node.parts.length > 1 && h(".row.wraps", node.parts.map(partButton)),
    h(".row", functionChooser(functions, own, ({ code }) => edit("set_function", { code }))),
    h("p.faint.about", { title: own.about }, own.about),
    !own.yes_no && histogram(found.histogram, own, (threshold) => edit("set_threshold", { threshold })),
    h(
      ".row",
      button("", "Prune to duplicate", () => edit("prune", { on: true })),
      button("", "Prune to distinct", () => edit("prune", { on: false })),
      pin,
    ),
  ];
}

function leafTools(view, node, functions, edit, pin) {
  const splitting = h("");

  async function offer() {
    const [list, split] = [h("", waiting("Looking for the best splits…")), (code) => edit("split", { code })];
    const own = conditionBuilder(functions, { "Split by this": split });
    fill(splitting, h("h3", "Suggested splits"), list, h("h3", "Or your own: duplicates if"), own);
    const found = await call("suggest", { text: view.text, path: view.path });
    const suggestion = (each) =>
      button(
        "suggestion",
        [
          h("b", `${each.words}?`),
          h("span.faint", `Yes: ${count(each.passing, "pair")}, ${percent(each.yes_probability)} likely the same`),
          h("span.faint", `No: ${count(each.failing, "pair")}, ${percent(each.no_probability)} likely the same`),
        ],
        () => split(each.code),
      );
    fill(list, found.length ? found.map(suggestion) : h("p.faint", "None: the committee sees no question that parts these pairs."));
  }

  const flip = button("", `Flip to ${node.joins ? "distinct" : "duplicate"}`, () => edit("flip"));
  return [h(".row", flip, button("", "Split…", offer), pin), splitting];
}
