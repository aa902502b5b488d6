import { fill, h, meter, notify } from "./dom.js";

const token = new URLSearchParams(location.search).get("token");

export async function call(name, given = {}) {
  const request = { method: "POST", headers: { "X-Token": token }, body: JSON.stringify(given) };
  const response = await fetch(`/api/${name}`, request).catch(() => {
    throw new Error("alias-em has stopped. Your answers and saved rules are kept: run `alias-em ui` again.");
  });
  if (response.ok) return response.json();
  const isJson = response.headers.get("content-type") === "application/json";
  const { error, line } = isJson ? await response.json() : { error: await response.text() };
  throw Object.assign(new Error(error), { line, conflict: response.status === 409 });
}

export async function download(name) {
  const response = await fetch(`/download/${name}`, { headers: { "X-Token": token } });
  if (!response.ok) throw new Error((await response.json()).error);
  const href = URL.createObjectURL(await response.blob());
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

/** Show a background task's progress in `place` until it ends, and give its last state. */
export async function follow(task, place, ...actions) {
  const [title, bar] = [h("h2"), h("")];
  const panel = h(".blank-state.progress", title, bar, h(".row", actions));
  for (let pause = 60; ; pause = Math.min(pause * 1.5, 400)) {
    const state = (await call("status"))[task];
    if (!state.busy) return state;
    if (panel.parentNode !== place) fill(place, panel);
    title.textContent = state.cancelled ? "Stopping…" : `${state.title}…`;
    if (state.share !== null || !bar.querySelector(".endless")) {
      fill(bar, state.share === null ? meter(0.3, "endless") : meter(state.share));
    }
    await new Promise((resume) => setTimeout(resume, pause));
  }
}

/** Start work on the learner once it is free, and follow it. Gives whether it worked, having said why if not. */
export async function learnerTask(place, name, given) {
  await follow("learning", place);
  await call(name, given);
  const { error } = await follow("learning", place);
  if (error) notify(error, "bad");
  return !error;
}

/** Wrap calls so that only the newest one's reply is used: an older one never settles. */
export function newestOnly() {
  let newest = 0;
  return (name, given) => {
    const own = ++newest;
    return new Promise((resolve, reject) => {
      const ifNewest = (settle) => (value) => own === newest && settle(value);
      call(name, given).then(ifNewest(resolve), ifNewest(reject));
    });
  };
}
