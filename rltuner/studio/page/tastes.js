// Choosing the tuned model that writes, how strongly, and a second to blend with it.
import { get } from "./api.js";
import { el, fill } from "./dom.js";
import { named, option, select } from "./fields.js";
import { hear } from "./news.js";

export function progressWords({ state, step, steps }) {
  return { finished: "", tuning: "being tuned", unfinished: `unfinished, ${Math.floor((100 * step) / (steps || 1))}% done` }[state];
}

function slider(name) {
  const input = el("input", { type: "range", name, min: 0, max: 2, step: 0.1, value: 1, "data-usual": 1 }), words = el("output.hint");
  const say = () => (words.textContent = { 0: "Not at all", 1: "As taught" }[input.value] ?? `${Math.round(100 * input.value)}% of what was taught`);
  for (const kind of ["input", "restore"]) input.addEventListener(kind, say);
  const whole = named(input);
  whole.append(words);
  say();
  return whole;
}

// It has `list()`, which fetches the models. With `showsShipped()`, rltuner's own are among them.
export function tasteFields(showsShipped = () => false) {
  const [first, second] = [select("model", option("", "The usual")), select("blend", option("", "Nothing"))];
  const [strength, blend, blendStrength] = [slider("strength"), named(second), slider("blend_strength")];
  const whole = el("div.fields", {}, named(first), strength, blend, blendStrength);
  let yours = [];

  function show() {
    const isYours = yours.some((run) => run.name === first.value), blends = isYours && yours.length > 1;
    for (const [part, isShown] of [[strength, isYours], [blend, blends], [blendStrength, blends && Boolean(second.value)]]) {
      part.hidden = part.querySelector("[name]").disabled = !isShown;
    }
  }

  whole.list = async () => {
    const { shipped, runs } = await get("models");
    yours = runs;
    for (const list of [first, second]) {
      const wanted = list.value, own = list === first ? shipped.filter((name) => showsShipped() || name === wanted) : [];
      fill(list, list.firstChild,
        runs.map((run) => el("option", { value: run.name, disabled: run.state !== "finished" && !run.step },
          run.label, run.state !== "finished" && ` (${progressWords(run)})`)),
        own.length > 0 && el("optgroup", { label: "Built in" }, own.map((name) => option(name))));
      list.value = [...list.options].some((each) => each.value === wanted) ? wanted : "";
    }
    show();
    whole.dispatchEvent(new Event("input", { bubbles: true }));
  };
  for (const list of [first, second]) for (const kind of ["input", "restore"]) list.addEventListener(kind, show);
  const relist = () => whole.list().catch(() => {}); // it is listed again whenever its screen is shown
  hear("models", relist);
  document.addEventListener("tuned", relist);
  return whole;
}
