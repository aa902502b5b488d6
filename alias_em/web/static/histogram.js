// The pairs at a node by one score, with a threshold to drag.
import { count, h, number, shape } from "./dom.js";

const [WIDTH, HEIGHT, FLOOR, TOP] = [380, 150, 112, 16];

/** `part` is the comparison. `commit` is given the threshold when a drag or some typing ends. */
export function histogram({ edges, duplicates, others, missing, answers }, part, commit) {
  const [low, high] = [edges[0], edges.at(-1)];
  const step = part.points ? 1 : 10 ** Math.floor(Math.log10((high - low) / 100) + 0.5);
  const unit = part.ratio ? 100 : 1;
  const tidy = (value) => Number(value.toPrecision(12));
  const x = (value) => Math.min(Math.max((value - low) / (high - low), 0), 1) * WIDTH;
  const label = (value) => `${number(tidy(value * unit))}${part.ratio ? "%" : ""}`;

  // Heights are logarithmic, or the few pairs near a threshold would vanish beside the many far from it.
  const tallest = Math.log1p(Math.max(...duplicates, ...others, 1));
  const width = WIDTH / others.length;
  const bar = (style, shift) => (pairs, bin) => {
    const height = (Math.log1p(pairs) / tallest) * (FLOOR - TOP);
    return shape(`rect.${style}`, { x: (bin + shift) * width, y: FLOOR - height, width: width * 0.46, height });
  };
  const dot = ([score, duplicate]) =>
    shape(`circle.${duplicate ? "duplicate" : "distinct"}`, { cx: x(score), cy: FLOOR + (duplicate ? 7 : 15), r: 2.6 });
  const tick = (value, anchor) => shape("text", { x: x(value), y: HEIGHT - 4, "text-anchor": anchor }, label(value));
  const passing = shape("rect.passing", { y: TOP - 8, height: FLOOR - TOP + 8 });
  const handle = shape("g.handle", shape("path", { d: `M0 8V${FLOOR + 20}` }), shape("circle", { cy: 8, r: 7 }));
  const chart = shape(
    "svg",
    { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, "aria-hidden": "true" },
    passing,
    others.map(bar("distinct", 0.04)),
    duplicates.map(bar("duplicate", 0.5)),
    shape("path.axis", { d: `M0 ${FLOOR}H${WIDTH}` }),
    answers.map(dot),
    [tick(low, "start"), tick(part.points ? Math.round((low + high) / 2) : (low + high) / 2, "middle"), tick(high, "end")],
    handle,
  );

  function move(value) {
    const above = part.operator.startsWith(">");
    handle.setAttribute("transform", `translate(${x(value)} 0)`);
    passing.setAttribute("x", above ? x(value) : 0);
    passing.setAttribute("width", above ? WIDTH - x(value) : part.operator.startsWith("<") ? x(value) : 0);
    typed.value = tidy(value * unit);
  }

  // An unseen slider lies over the chart, so the mouse, touch and the arrow keys all work.
  const slider = h("input", {
    type: "range",
    min: low,
    max: high,
    step,
    value: part.threshold,
    "aria-label": "Threshold",
    oninput: () => move(slider.valueAsNumber),
    onchange: () => commit(tidy(slider.valueAsNumber)),
  });
  const typed = h("input", {
    type: "number",
    step: "any",
    "aria-label": "Threshold value",
    onchange: () => typed.value !== "" && commit(tidy(typed.valueAsNumber / unit)),
  });
  move(part.threshold);
  return h(
    ".histogram",
    h(".row", h("span.grow.faint", "Drag the line, or type a threshold"), typed, part.ratio && "%", part.points && "points"),
    h(".chart", chart, slider),
    h(
      ".legend",
      h("span.duplicate", "duplicates"),
      h("span.distinct", "other pairs"),
      "Dots are your answers. Log scale.",
      missing > 0 && h("", `Not shown: ${count(missing, "pair")} with a blank.`),
    ),
  );
}
