// Conditions made by choosing, for people who do not write the rules language.
import { button, fill, h } from "./dom.js";

export function functionChooser(functions, current, onchange) {
  const every = current && !functions.some(({ code }) => code === current.code) ? [current, ...functions] : functions;
  const option = ({ code, words }) => h("option", { value: code, selected: code === current?.code }, words);
  const groups = [...Map.groupBy(every, ({ group }) => group)];
  const chooser = h(
    "select.grow",
    { "aria-label": "Function", onchange: () => onchange(every.find(({ code }) => code === chooser.value)) },
    groups.map(([label, own]) => h("optgroup", { label }, own.map(option))),
  );
  return chooser;
}

function clause(functions) {
  const rest = h(".row");
  let chosen, relation, amount;

  function choose(measure) {
    chosen = measure;
    const scored = [[">=", "is at least"], ["<=", "is at most"]];
    const facts = [["", "is true"], ["not", "is false"]];
    if (measure.code.startsWith("same(")) facts.splice(1, 0, ["differs", "is false, and both are filled"]);
    const options = measure.yes_no ? facts : measure.distance ? scored.toReversed() : scored;
    relation = h("select.grow", { "aria-label": "Test" }, options.map(([value, text]) => h("option", { value }, text)));
    amount = h("input", { type: "number", step: "any", value: measure.ratio ? 80 : 1, "aria-label": "Amount" });
    fill(rest, relation, !measure.yes_no && amount, measure.ratio && "%", measure.points && "points");
  }

  function code() {
    const threshold = Number((amount.value / (chosen.ratio ? 100 : 1)).toPrecision(12));
    if (!chosen.yes_no) return `${chosen.code} ${relation.value} ${threshold}`;
    if (relation.value === "differs") return `${chosen.code.replace("same", "present")} and not ${chosen.code}`;
    return `${relation.value} ${chosen.code}`.trim();
  }

  choose(functions[0]);
  return { code, element: h(".clause", h(".row", functionChooser(functions, functions[0], choose)), rest) };
}

/** `actions` maps each button's label to a function of the condition's text. */
export function conditionBuilder(functions, actions) {
  const clauses = [clause(functions)];
  const list = h("");
  const code = () => clauses.map((each) => each.code()).join(" and ");
  const fewer = button("link", "Remove the last", () => (clauses.pop(), draw()));

  function draw() {
    fill(list, clauses.map(({ element }, place) => [place > 0 && h("p.faint", "and"), element]));
    fewer.hidden = clauses.length === 1;
  }

  draw();
  return h(
    ".builder",
    list,
    h(".row", button("link", "Add another test", () => (clauses.push(clause(functions)), draw())), fewer),
    h(".row", Object.entries(actions).map(([label, act]) => button("", label, () => act(code())))),
  );
}
