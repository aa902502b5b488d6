import { call, follow, learnerTask } from "./api.js";
import { Asker } from "./asking.js";
import { button, count, dialog, fill, h, meter, notify, pager, percent, tabs } from "./dom.js";
import { pairCard } from "./pairs.js";

let tab = "Trees";

export async function labelView(place, status, signal) {
  await follow("learning", place);
  const asker = new Asker("", draw, signal);

  function work(name, given) {
    asker.busy = true;
    return learnerTask(place, name, given).finally(() => (asker.busy = false));
  }

  async function finish() {
    if (!(await work("learn"))) return asker.load();
    if (!asker.asked.yes) notify("No answer says same, so the rules join only rows that are the same in every column.");
    if (!signal.aborted) location.hash = "rules";
  }

  const useModel = (on) => work("use_model", { on }).then(() => asker.load());

  function draw(asked) {
    const again = asked.pair && asked.earlier_answer !== null;
    const earlier = `You said ${asked.earlier_answer ? "same" : "different"}, against your other answers. Look again.`;
    const remark = again ? earlier : asked.note;
    const likeness = { title: "Likeness", content: (field) => columnScore(asked.scores, field) };
    const ready = asked.settled || asked.answered >= asked.usual || !asked.pair;
    fill(
      place,
      h(
        ".page-head",
        progress(asked),
        h(
          ".row",
          asked.uses_model
            ? button("quiet", "Stop the language model", () => useModel(false))
            : button("quiet", "Add a language model…", () => offerModel(() => useModel(true))),
          button("", "Review answers", () => review(() => asker.load())),
          button(ready ? "primary" : "", "Learn the rules", finish, { disabled: !asked.answered && !!asked.pair }),
        ),
      ),
      h(
        ".columns",
        asker.card(remark && h("span.tag.unsure", remark), likeness),
        asked.pair && !asked.note && committee(asked, () => draw(asked)),
      ),
    );
  }

  await asker.load();
}

function offerModel(accept) {
  const box = dialog(
    "Add a language model",
    h("p", "A language model learns from your answers in the background, and can then decide the pairs that the rules are unsure of."),
    h("p", "It helps most on free text, such as product titles, and wants about 300 answers."),
    h("p.faint", "The pretrained model is downloaded once. It runs on this machine, and your rows never leave it."),
    button("primary", "Add it", () => (box.close(), accept())),
  );
  box.classList.add("narrow");
}

function progress({ answered, usual, yes, movement, settled }) {
  const moved =
    movement == null
      ? "More answers will show how much the result still moves."
      : `The last ten answers moved ${percent(movement, 1)} of the result.${settled ? " More are unlikely to help." : ""}`;
  return h(
    ".label-progress",
    h(".row", h("b.answered", count(answered, "answer")), h("span.faint", `of about ${usual} · ${yes} same`)),
    h(".row", meter(Math.min(answered / usual, 1), settled ? "duplicate" : ""), h("span.faint", moved)),
  );
}

function columnScore(scores, field) {
  const own = scores.filter((each) => each.column && each.group === field.name);
  if (own.length && own.every(({ value }) => value === "blank")) return field.state !== "blank" && h("span.none", "read as blank");
  if (field.state === "same") return h("span.score", meter(1, "duplicate"), "same");
  const score = own.find(({ share }) => share !== null);
  return score && h("span.score", { title: score.words }, meter(score.share), score.value);
}

function committee(asked, redraw) {
  const { probability, votes, trees, scores } = asked;
  const ayes = votes.filter(Boolean).length;
  const guess = probability >= 0.5 ? "the same" : "different";
  const choose = (name) => ((tab = name), redraw());
  const early = h("p.faint", "The committee of trees forms once you have given a few answers.");
  return h(
    "aside.card",
    h(
      ".verdict",
      h(".row", h("h2.grow", `${votes.length ? "Prediction" : "First guess"}: ${guess}`), `${percent(probability)} same`),
      votes.length > 0 && [
        h(".votes", votes.map((_, place) => h(`span.${place < ayes ? "duplicate" : ""}`))),
        h("p.faint", `${ayes} of ${votes.length} trees vote same. The prediction blends that with a weighted score.`),
      ],
      asked.model_status && h("p.faint.model", asked.model_status),
    ),
    tabs(["Trees", "Similarities"], tab, choose),
    h(".scrolls.padded", tab === "Trees" ? (trees.length ? trees.map(tree) : early) : similarities(scores)),
  );
}

const verdict = (duplicate) => h(`span.tag.${duplicate ? "duplicate" : "distinct"}`, duplicate ? "same" : "different");

function tree({ number, root, path, duplicate }) {
  return h(".voter", h(".row", h("h3.grow", `Tree ${number}`), verdict(duplicate)), branch(root, "", path));
}

/** The way that this pair takes is lit and open. Any other branch opens on a click. */
function branch(node, at, way) {
  const lit = way.startsWith(at) ? "lit" : "";
  const turn = at && h("span.turn", at.endsWith("y") ? "yes" : "no");
  if (!node.words) return h(`.twig.${lit}`, turn, node.duplicate ? "Same" : "Different");
  const below = h(".below", branch(node.y, `${at}y`, way), branch(node.n, `${at}n`, way));
  return h(`details.${lit}`, { open: !!lit }, h(`summary.twig.${lit}`, turn, `${node.words}?`), below);
}

function similarities(scores) {
  const line = (score) =>
    h(".row.similarity", h("span.grow", score.words), h("span.score", score.share !== null && meter(score.share), score.value));
  return [...Map.groupBy(scores, (score) => score.group)].map(([group, own]) => [h("h3", group), own.map(line)]);
}

async function review(onClose) {
  const list = h("");
  dialog("Your answers, newest first", list).addEventListener("close", onClose);

  async function load(start) {
    const page = await call("answers", { start });
    const choice = (pair, duplicate) =>
      button(
        `toggle.${duplicate ? "duplicate" : "distinct"}`,
        duplicate ? "Same" : "Different",
        () => pair.answer !== duplicate && call("correct", { rows: pair.rows, duplicate }).then(() => load(start)),
        { "aria-pressed": `${pair.answer === duplicate}` },
      );
    const cards = page.pairs.map((pair) => pairCard(pair, choice(pair, true), choice(pair, false)));
    fill(list, cards.length ? h(".card-grid", cards) : h("p.faint", "There are none yet."), pager(start, page, load));
  }

  await load(0);
}
