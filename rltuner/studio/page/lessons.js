// Tuning a model to a taste, and the models that have been.
import { attempt, form, post, remarks } from "./api.js";
import { tally } from "./comparing.js";
import { button, capitalised, el, fill, folded } from "./dom.js";
import { field, named, number, text } from "./fields.js";
import { isBusy, jobPanel, started } from "./job.js";
import { progressWords } from "./tastes.js";

// `taste()` gives the taste's name, and `compare(name)` starts a comparison. It has `draw(standing)`.
export function lessonsPanel(taste, compare) {
  const name = text("name"), list = el("ul.lessons"), buttons = el("div.buttons"), job = jobPanel((status) => status.taste === taste());
  const byRatings = el("button.primary", { name: "by", value: "ratings" }, "Tune to my ratings");
  const byTunes = el("button.primary", { name: "by", value: "tunes" }, "Tune like my tunes");
  const whole = el("section.panel", {}, el("h2", {}, "Tune a model"),
    form("", async (values) => {
      started(await post(`tastes/${encodeURIComponent(taste())}/tune`, values));
      name.value = "";
    }, field("Name of the model", name), buttons, folded("Details", named(number("steps", "Auto"), "How long it practises"))),
    job, list, remarks());
  let drawn = "";

  function item(lesson) {
    const run = encodeURIComponent(lesson.run), state = progressWords(lesson), isUsable = lesson.state === "finished" || lesson.step > 0;
    const goOn = () => attempt(whole, async () => started(await post("run/resume", { model: lesson.run, taste: taste() })));
    return el("li", {}, el("h3", {}, lesson.name), Boolean(state) && el("p.warning", {}, capitalised(state)),
      el("p.hint", {}, `From ${lesson.taught_by}. `, lesson.compared > 0 && `${tally(lesson)}.`),
      el("div.buttons", {}, lesson.state === "unfinished" && button("primary", goOn, "Go on"),
        isUsable && lesson.state !== "tuning" && [
          button("", () => compare(lesson.name), "Compare blind"), el("a.button", { href: `#compose/model/${run}` }, "Compose with it"),
        ],
        el("a.button.quiet", { href: `#runs/${run}` }, "Rename or remove")));
  }

  whole.draw = ({ more, less, tunes, lessons, free_name: freeName }) => {
    name.placeholder = freeName;
    // Enter presses the first button, so one that does not apply is taken out and not just hidden.
    const wanted = [(more + less > 0 || !tunes.length) && byRatings, tunes.length > 0 && byTunes].filter(Boolean);
    if (wanted.length !== buttons.children.length || wanted[0] !== buttons.firstChild) fill(buttons, wanted);
    if (drawn !== (drawn = JSON.stringify(lessons))) fill(list, lessons.map(item));
    job.update();
  };
  document.addEventListener("job", ({ detail }) => (byRatings.disabled = byTunes.disabled = isBusy(detail)));
  return whole;
}
