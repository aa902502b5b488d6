import { call } from "./api.js";
import { auditView } from "./audit.js";
import { dataView } from "./data.js";
import { blank, count, fill, h, notify } from "./dom.js";
import { labelView } from "./label.js";
import { resultsView } from "./results.js";
import { rulesView } from "./rules.js";

// A view fills its own element, and `signal` tells it when the user has left.
const VIEWS = { data: dataView, label: labelView, rules: rulesView, results: resultsView, audit: auditView };
let leaving = new AbortController();

async function show() {
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  const place = h(".view");
  fill(document.querySelector("main"), place);
  document.querySelector("dialog")?.close();
  try {
    const status = await call("status");
    const wanted = location.hash.slice(1);
    const name = Object.hasOwn(VIEWS, wanted) ? wanted : status.has_rules ? "rules" : "data";
    if (signal.aborted) return;
    for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${name}` ? "step" : null;
    const list = h("b", { title: `${status.title}\nProject: ${status.project}` }, status.title);
    fill(document.querySelector("#list"), list, count(status.rows, "row"));
    document.title = `${status.title} · alias-em`;
    place.classList.add(name);
    await VIEWS[name](place, status, signal);
  } catch (error) {
    fill(place, blank("This could not be shown", error.message));
  }
}

addEventListener("hashchange", show);
addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  notify(event.reason.message, "bad");
});
show();
