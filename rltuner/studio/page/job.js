// The run that is being tuned: watched from every screen, and shown wherever it belongs.
import { Refusal, attempt, errorLine, get, post, remarks, warningLine } from "./api.js";
import { button, el, fill } from "./dom.js";

const POLL_MILLISECONDS = 400;
const pill = document.getElementById("job");
let status = { state: "idle" }, timer = 0;

export const isBusy = ({ state } = status) => state === "running" || state === "stopping";
const share = () => Math.min((status.step ?? 0) / (status.total_steps || Infinity), 1);

// The page hears "job" at each piece of news, and "tuned" when a run ends, however it does.
export function report(news) {
  const hasEnded = isBusy() && !isBusy(news);
  status = news;
  pill.hidden = !isBusy();
  pill.href = status.taste ? "#teach" : `#runs/${encodeURIComponent(status.run)}`;
  fill(pill, el("span", {}, `Tuning ${status.title}`), el("b", {}, `${Math.floor(100 * share())}%`));
  document.dispatchEvent(new CustomEvent("job", { detail: status }));
  if (hasEnded) document.dispatchEvent(new CustomEvent("tuned", { detail: status }));
  clearTimeout(timer);
  if (isBusy()) timer = setTimeout(watchJob, POLL_MILLISECONDS);
}

export async function watchJob() {
  try {
    report(await get("job"));
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    if (isBusy()) report({ ...status, state: "failed", error: error.message });
  }
}

function progressWords() {
  const { state, step, total_steps: total, seconds, first_step: first = 0 } = status;
  if (state === "stopping") return "Stopping, and saving what it has learned…";
  if (!total) return "Getting ready…";
  const left = Math.ceil((seconds * Math.max(total - step, 0)) / (step - first));
  return `${Math.floor(100 * share())}%` + (seconds > 1 ? `, about ${left > 90 ? `${Math.round(left / 60)} min` : `${left} s`} left` : "");
}

// Progress and a stop button, and then the outcome, for a run of which `isOwn(status)` holds.
export function jobPanel(isOwn) {
  const meter = el("progress", { max: 1, "aria-label": "Tuning" }), words = el("span"), outcome = el("div");
  const stop = button("", () => attempt(panel, async () => report(await post("job/stop"))), "Stop");
  const going = el("div.going", {}, el("div", {}, meter, words), stop);
  const panel = el("div.job", { hidden: true }, going, outcome, remarks());
  let told = "";

  panel.update = () => {
    panel.hidden = status.state === "idle" || !isOwn(status);
    [going.hidden, stop.disabled, words.textContent] = [!isBusy(), status.state === "stopping", progressWords()];
    if (status.total_steps) meter.value = share();
    else meter.removeAttribute("value");
    if (told === (told = `${status.id} ${status.state}`)) return;
    const said = { done: `${status.title} is tuned.`, stopped: `Stopped and saved at step ${status.step?.toLocaleString("en")}.` };
    fill(outcome, status.error ? errorLine(status.error) : said[status.state] && el("p.good", { role: "status" }, said[status.state]),
      status.warnings?.map(warningLine));
  };
  document.addEventListener("job", panel.update);
  return panel;
}
