import { call, follow } from "./api.js";
import { Asker } from "./asking.js";
import { button, count, dialog, fill, h, meter, notify, pager, percent, tabs } from "./dom.js";
import { pairCard } from "./pairs.js";

let tab = "Trees";

/** Learn from the answers so far. Gives whether that worked. */
export async function learn(place) {
  await follow("learning", place);
  await call("learn");
  const { error } = await follow("learning", place);
  if (error) notify(error, "bad");
  return !error;
}

export async function labelView(place, status, signal) {
  await follow("learning", place);
  const asker = new Asker("", draw, signal);

  async function finish() {
    asker.busy = true;
    const learned = await learn(place).finally(() => (asker.busy = false));
    if (!learned) await asker.load();
    else if (!signal.aborted) location.hash = "rules";
  }

  function draw(asked) {
    const again = asked.pair && asked.earlier_answer !== null;
    const earlier = `You said ${asked.earlier_answer ? "same" : "different"}, against your other answers. Look again.`;
    const likeness = { title: "Likeness", content: (field) => columnScore(asked.scores, field) };
    const ready = asked.settled || asked.answered >= asked.usual || !asked.pair;
    fill(
      place,
      h(
        ".page-head",
        progress(asked),
        h(
          ".row",
          button("", "Review answers", () => review(() => asker.load())),
          button(ready ? "primary" : "", "Learn the rules", finish, { disabled: !asked.answered && !!asked.pair }),
        ),
      ),
      h(
        ".columns",
        asker.card(again && h("span.tag.unsure", earlier), likeness),
        asked.pair && committee(asked, () => draw(asked)),
      ),
    );
  }

  await asker.load();
}

function progress({ answered, usual, yes, movement, settled }) {
  const moved =
    movement == null
      ? "After about twenty answers, this shows how much the result still moves."
      : `The last ten answers moved ${percent(movement, 1)} of the result.${settled ? " More are unlikely to help." : ""}`;
  return h(
    ".label-progress",
    h(".row", h("b.answered", count(answered, "answer")), h("span.faint", `of about ${usual} · ${yes} same`)),
    h(".row", meter(Math.min(answered / usual, 1), settled ? "duplicate" : ""), h("span.faint", moved)),
  );
}

function columnScore(scores, field) {
  const score = scores.find((each) => each.column && each.group === field.name && each.share !== null);
  if (field.state === "same") return h("span.score", meter(1, "duplicate"), "same");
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
        h("p.faint", `${ayes} of ${votes.length} trees vote same, and ${votes.length - ayes} different.`),
      ],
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
