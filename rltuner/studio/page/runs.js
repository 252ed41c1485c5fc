// Runs: the tuned models in this folder, to hear before and after, to go on with, to rename and to remove.
import { attempt, form, get, post, remarks } from "./api.js";
import { card } from "./card.js";
import { chart, progressChart } from "./chart.js";
import { button, capitalised, el, empty, fill, folded, offerCommand, screen, sureButton } from "./dom.js";
import { field, number, text } from "./fields.js";
import { isBusy, jobPanel, started } from "./job.js";
import { hear, tell } from "./news.js";
import { progressWords } from "./tastes.js";
import { play } from "./transport.js";

const SEED = Math.floor(Math.random() * 1e6); // one for before and after, so that what differs is what was learned
let name = null, run = null, checkpointsShown = "";

const list = el("nav.runs", { "aria-label": "Runs" });
const title = el("h2"), composeLink = el("a.button", {}, "Compose with it"), command = el("div"), facts = el("dl.facts");
const progress = el("div"), charts = el("div.charts"), checkpoints = el("div.buttons"), heard = el("div.sheet");
const goOn = el("button.primary", {}), job = jobPanel((status) => status.run === name), newName = text("name");
const after = button("primary", () => listen("After", {}), "After");
const hearing = el("section.panel", {}, el("h2", {}, "Hear what it learned"),
  el("div.buttons", {}, button("", () => listen("Before", { strength: 0, checkpoint: String(run.step) }), "Before"), after), remarks());
const managing = form("", async (values) => moved((await post("run/rename", { model: name, ...values })).name),
  el("div.row.send", {}, field("Its name", newName), el("button", {}, "Rename")),
  el("div.buttons", {}, sureButton("Remove it", "Remove this model?", () => attempt(managing, () => post("run/remove", { model: name }).then(() => moved(null))))));
const detail = el("div.run", { hidden: true },
  el("div.heading", {}, title, composeLink),
  el("div.panels", {},
    el("section.panel", {}, progress,
      form("", async ({ steps }) => started(await post("run/resume", { model: name, steps })),
        el("div.buttons", {}, goOn), folded("Details", field("More steps", number("steps", "Auto")))), job),
    el("div.fields", {}, hearing, el("section.panel", {}, managing))),
  heard,
  folded("Details: its settings and curves", el("section.panel", {}, facts, charts,
    el("p.hint", {}, "For one melody, against the steps trained. Bright: evaluations. Faint: training. Dashed: checkpoints."),
    checkpoints, el("div.buttons", {}, button("quiet", () => offerCommand(command, run.command), "Copy command")), command)));
const nothing = empty("No runs in this folder yet", "Rate some melodies and tune a model. It then shows here, to hear before and after.",
  el("a.button.primary", { href: "#teach" }, "Go to Teach"));
const notes = el("div", {}, remarks());
const element = screen("runs", el("div.fields", {}, el("h2", {}, "Runs in this folder"), list), [notes, Object.assign(nothing, { hidden: true }), detail]);

function moved(to) {
  history.replaceState(null, "", to ? `#runs/${encodeURIComponent(to)}` : "#runs");
  name = to;
  tell("models");
}

function listen(label, fields) {
  RltunerPlayback.wake();
  return attempt(hearing, async () => {
    const answer = await post("run/listen", { model: name, seed: SEED, ...fields });
    const cards = answer.pieces.map((piece, index) => card(piece, { label: `${label}, melody ${index + 1}` }));
    fill(heard, cards);
    await play(cards[0]);
    heard.scrollIntoView({ block: "nearest" });
    return answer;
  });
}

async function draw(wanted) {
  const { runs } = await get("models"), hadFocus = list.contains(document.activeElement);
  name = [wanted, name, runs[0]?.name].find((each) => runs.some((listed) => listed.name === each));
  fill(list, runs.length ? runs.map((each) => el("a", { href: `#runs/${encodeURIComponent(each.name)}`, "aria-current": String(each.name === name) },
    el("b", {}, each.label), el("span", {}, capitalised(progressWords(each) || "finished")))) : el("p.hint", {}, "None yet."));
  if (hadFocus) list.querySelector("[aria-current=true]")?.focus();
  nothing.hidden = Boolean(name);
  if (name !== run?.name) {
    [detail.hidden, checkpointsShown, run] = [true, "", null];
    [heard, command, ...detail.querySelectorAll(".remarks")].forEach((part) => fill(part));
  }
  const found = name && (await get(`run?${new URLSearchParams({ name })}`));
  if (!found || found.name !== name) return;
  if (!run) newName.value = found.label;
  run = found;
  fill(title, run.label, el("span", {}, progressWords(run)));
  composeLink.href = `#compose/model/${encodeURIComponent(name)}`;
  composeLink.hidden = after.disabled = run.state !== "finished" && !run.step;
  [managing.parentElement.hidden, goOn.textContent] = [!run.is_movable, run.state === "finished" ? "Tune it further" : "Go on"];
  fill(facts, run.facts.map(([fact, value]) => el("div", {}, el("dt", {}, capitalised(fact.replaceAll("_", " "))), el("dd", { title: value }, value))));
  fill(charts, run.curves.map((curve) => chart(curve, run.checkpoints)));
  fill(progress, progressChart(run.progress, run.steps));
  if (checkpointsShown !== (checkpointsShown = `${run.checkpoints} ${run.best}`)) {
    fill(checkpoints, run.checkpoints.map((step) => {
      const label = `Step ${step.toLocaleString("en")}`;
      return button("", () => listen(label, { checkpoint: String(step) }), label, step === run.best && el("span.count", {}, "best"));
    }));
  }
  job.update();
  detail.hidden = false;
  return run;
}

const show = (wanted) => attempt(notes, () => draw(wanted));

document.addEventListener("job", ({ detail: status }) => {
  goOn.disabled = isBusy(status);
  if (!isBusy(status) || !run || status.run !== run.name || !status.curve) return;
  const saved = run.progress.filter(([step]) => step <= (status.first_step ?? 0));
  fill(progress, progressChart([...saved, ...status.curve], status.total_steps));
});
document.addEventListener("tuned", () => element.hidden || show());
hear("models", () => element.hidden || show());

export default { element, show, keys: {} };
