// The run that is being tuned: watched from every screen, and shown wherever it belongs.
import { Refusal, attempt, errorLine, get, post, remarks, warningLine } from "./api.js";
import { button, el, fill } from "./dom.js";
import { hear, tell } from "./news.js";

const POLL_MILLISECONDS = 400;
const pill = document.getElementById("job");
const MOST_MISSES = 8;
let status = { state: "idle" }, timer = 0, misses = 0;

export const isBusy = ({ state } = status) => state === "running" || state === "stopping";
const share = () => Math.min((status.step ?? 0) / (status.total_steps || Infinity), 1);

export function started(news) {
  report(news);
  tell("job-started");
}

hear("job-started", watchJob);

// The page hears "job" at each piece of news, and "tuned" when a run has begun, and when it ends, however it does.
export function report(news) {
  const hasEnded = isBusy() && !isBusy(news), hasBegun = !status.total_steps && news.total_steps;
  status = news;
  pill.hidden = !isBusy();
  pill.href = status.taste ? `#teach/${encodeURIComponent(status.taste)}` : `#runs/${encodeURIComponent(status.run)}`;
  fill(pill, el("span", {}, `Tuning ${status.title}`), el("b", {}, `${Math.floor(100 * share())}%`));
  document.dispatchEvent(new CustomEvent("job", { detail: status }));
  if (hasEnded || hasBegun) document.dispatchEvent(new CustomEvent("tuned", { detail: status }));
  clearTimeout(timer);
  if (isBusy()) timer = setTimeout(watchJob, POLL_MILLISECONDS);
}

export async function watchJob() {
  try {
    report(await get("job"));
    misses = 0;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    if (isBusy()) report({ ...status, silence: ++misses > MOST_MISSES && error.message }); // and so it asks again
  }
}

function progressWords() {
  const { state, silence, step, total_steps: total, seconds, first_step: first = 0 } = status;
  if (silence) return silence;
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
    const said = { done: `${status.title} is tuned.`, stopped: "Stopped, and saved as far as it got." };
    fill(outcome, status.error ? errorLine(status.error, status.detail) : said[status.state] && el("p.good", { role: "status" }, said[status.state]),
      status.warnings?.map(warningLine));
  };
  document.addEventListener("job", panel.update);
  return panel;
}
