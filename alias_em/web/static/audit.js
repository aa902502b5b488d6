import { call } from "./api.js";
import { Asker } from "./asking.js";
import { blank, count, fill, h, meter, number, percent, waiting } from "./dom.js";

const ENOUGH_TO_SHOW = 20;

export async function auditView(place, status, signal) {
  const summary = await call("summary");
  if (!summary) {
    const go = h("a.button.primary", { href: "#results" }, "Go to Results");
    return fill(place, blank("There is no result to audit yet", "An audit measures a result, so run the rules first.", go));
  }
  const asker = new Asker("audit_", draw, signal);

  function draw({ answered, usual, figures, pair }) {
    const purpose = "A fresh sample measures the result. Its answers do not change it.";
    const early = h("p.faint", `The figures appear after ${ENOUGH_TO_SHOW} answers, and narrow with each one.`);
    fill(
      place,
      summary.stale && h("p.banner", "This audits the last run. The rules or your answers have changed since."),
      h(
        ".label-progress",
        h(".row", h("b.answered", count(answered, "answer")), h("span.faint", `of about ${usual}`)),
        h(".row", meter(Math.min(answered / usual, 1)), h("span.faint", purpose)),
      ),
      h(
        ".columns",
        asker.card(),
        h(
          "aside.card.scrolls.padded",
          h("h2", "How good is the result?"),
          figures && (answered >= ENOUGH_TO_SHOW || !pair) ? findings(figures) : early,
        ),
      ),
    );
  }

  fill(place, waiting("Drawing a sample…"));
  await asker.load();
}

function findings({ precision, recall, causes, recall_against: caveat }) {
  const estimate = ({ value, low, high }, meaning) =>
    h(
      ".figure.listed",
      h("b", percent(value, 1)),
      meaning,
      h("span.faint", `95% interval: ${percent(low, 1)} to ${percent(high, 1)}`),
    );
  const cause = ({ rule, error, pairs }) => h(".row.listed", h("span.grow", rule), `about ${number(pairs)} ${error}`);
  return [
    estimate(precision, "of the joined pairs are duplicates (precision)"),
    estimate(recall, "of the duplicate pairs are joined (recall)"),
    causes.length > 0 && [h("h3", "Where the errors come from"), causes.map(cause)],
    h("p.faint", caveat),
  ];
}
