// Runs: those in this folder, each with its curves and checkpoints.
import { attempt, form, get, post, remarks } from "./api.js";
import { card } from "./card.js";
import { chart } from "./chart.js";
import { button, capitalised, counted, el, empty, fill, offerCommand, screen } from "./dom.js";
import { field, number, runLabel } from "./fields.js";
import { isBusy, jobPanel, report } from "./job.js";
import { play } from "./transport.js";

const LIVE_MILLISECONDS = 3000;
const USUAL_MORE_STEPS = 200_000;
const SEED = Math.floor(Math.random() * 1e6); // one for all checkpoints, so that what differs is what was learned
let name = null, checkpointsShown = "", heardStep = null, lastDrawn = 0;

const list = el("nav.runs", { "aria-label": "Runs" });
const title = el("h2"), composeLink = el("a.button", {}, "Compose with it"), command = el("div"), facts = el("dl.facts");
const charts = el("div.charts"), checkpoints = el("div.buttons"), heard = el("div.sheet");
const moreSteps = number("steps"), goOn = el("button.primary", {}, "Go on"), job = jobPanel((status) => status.run === name);
const copy = button("quiet", () => offerCommand(command, copy.value), "Copy command");
const hearing = el("section.panel", {}, el("h2", {}, "Hear a checkpoint"), checkpoints, remarks());
const detail = el("div.run", { hidden: true },
  el("div.heading", {}, title, copy, composeLink), command, facts,
  el("section.panel", {}, charts,
    el("p.hint", {}, "For one melody, against the steps trained. Bright: evaluations. Faint: training. Dashed: checkpoints.")),
  el("div.panels", {}, hearing,
    el("section.panel", {}, el("h2", {}, "Train it further"),
      form("", async ({ steps }) => report(await post("run/resume", { model: name, steps })),
        el("div.row.send", {}, field("More steps", moreSteps), goOn)),
      job)),
  heard);
const nothing = empty("No runs in this folder yet",
  "Rate some melodies and tune a model, or run rltuner train here. Each run then shows with its curves and checkpoints.",
  el("a.button.primary", { href: "#teach" }, "Go to Teach"));
const notes = el("div", {}, remarks());

async function listen(step) {
  const answer = await post("run/listen", { model: name, checkpoint: String(step), seed: SEED });
  const cards = answer.pieces.map((piece, index) => card(piece, { label: `Step ${step.toLocaleString("en")}, melody ${index + 1}` }));
  heardStep = step;
  for (const each of checkpoints.children) each.setAttribute("aria-pressed", each.value === String(step));
  fill(heard, cards);
  await play(cards[0].track);
  heard.scrollIntoView({ block: "nearest", behavior: "smooth" });
  return answer;
}

async function draw(wanted) {
  const { runs } = await get("runs"), isNew = name !== (name = wanted ?? runs.find((run) => run.name === name)?.name ?? runs[0]?.name);
  const hadFocus = list.contains(document.activeElement);
  fill(list, runs.length ? runs.map((run) => el("a", { href: `#runs/${encodeURIComponent(run.name)}`, "aria-current": String(run.name === name) },
    el("b", {}, runLabel(run.name)), el("span", {}, counted(run.step, "step")))) : el("p.hint", {}, "None yet."));
  if (hadFocus) list.querySelector("[aria-current=true]")?.focus();
  nothing.hidden = Boolean(name);
  if (isNew) {
    [detail.hidden, heardStep, checkpointsShown] = [true, null, ""];
    [heard, command, ...detail.querySelectorAll(".remarks")].forEach((part) => fill(part));
  }
  if (!name) return;
  const run = await get(`run?${new URLSearchParams({ name })}`);
  if (run.name !== name) return;
  if (isNew) moreSteps.value = run.steps > run.step ? run.steps - run.step : USUAL_MORE_STEPS;
  [title.textContent, copy.value, composeLink.href] = [runLabel(name), run.command, `#compose/model/${encodeURIComponent(name)}`];
  fill(facts, run.facts.map(([fact, value]) => el("div", {}, el("dt", {}, capitalised(fact.replaceAll("_", " "))), el("dd", { title: value }, value))));
  fill(charts, run.curves.map((curve) => chart(curve, run.checkpoints)));
  if (checkpointsShown !== (checkpointsShown = `${run.checkpoints} ${run.best}`)) {
    fill(checkpoints, run.checkpoints.map((step) => el("button",
      { type: "button", value: step, "aria-pressed": String(step === heardStep), onclick: () => attempt(hearing, () => listen(step)) },
      `Step ${step.toLocaleString("en")}`, step === run.best && el("span.count", {}, "best"))));
  }
  job.update();
  detail.hidden = false;
  return run;
}

function show(wanted) {
  lastDrawn = Date.now();
  return attempt(notes, () => draw(wanted));
}

const element = screen("runs", el("div.fields", {}, el("h2", {}, "Runs in this folder"), list), [notes, Object.assign(nothing, { hidden: true }), detail]);

document.addEventListener("job", ({ detail: status }) => {
  goOn.disabled = isBusy(status);
  if (isBusy(status) && !element.hidden && Date.now() - lastDrawn > LIVE_MILLISECONDS) show();
});
document.addEventListener("tuned", () => element.hidden || show());

export default { element, show, keys: {} };
