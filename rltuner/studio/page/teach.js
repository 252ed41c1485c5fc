// Teach: rate or give tunes, tune, compare, and go round again.
import { Refusal, ask, attempt, choices, errorLine, form, get, post, remarks, upload } from "./api.js";
import { Comparing, tally } from "./comparing.js";
import { button, capitalised, counted, el, fill, iconButton, offerCommand, screen } from "./dom.js";
import { dropZone, field, keyField, meterField, number, option, restore, row, select, text } from "./fields.js";
import { isBusy, jobPanel, report } from "./job.js";
import { Rating } from "./rating.js";
import { pause } from "./transport.js";

const ENOUGH_RATINGS = 24;
const VERDICT_WORDS = { more: "More", less: "Less", skip: "Skipped" };
let taste = null, lessonsShown = "";
const path = () => `tastes/${encodeURIComponent(taste)}`;

const tastes = select("taste");
tastes.addEventListener("change", () => attempt(chooser, () => choose(tastes.value)));
const chooser = form("tool", ({ name }) => choose(name ?? ""),
  field("Taste", tastes, "Each has its own ratings and models."),
  el("details.more", {}, el("summary", {}, "Start another"),
    field("Its name", text("name", "slow airs")), el("div.buttons", {}, el("button", {}, "Start it"))));

const kind = form("tool", async (values) => {
  await ask("PUT", `${path()}/request`, values);
  startRating();
}, el("h2", {}, "Melodies to rate"),
field("Style", select("style", option("", "Any"), choices.styles.map((style) => option(style, capitalised(style))))),
keyField(), row(meterField(), field("Bars", number("bars", "Auto"))));
kind.addEventListener("change", () => kind.requestSubmit());

const tunes = el("ul.items"), refusedTunes = el("div");
const examples = el("div.tool", {}, el("h2", {}, "Or teach by example"),
  dropZone("Add tunes that you love", "A handful will do; drop them here", drop, true), refusedTunes, tunes, remarks());

const progress = el("progress", { max: ENOUGH_RATINGS, value: 0, "aria-label": "Ratings so far" });
const soFar = el("p.hint", { role: "status" }), learned = el("ul.learned"), ratings = el("ul.items");
const everyRating = el("details.more", {}, el("summary", {}, "Your ratings"), ratings);
const learning = el("section.panel", {}, el("h2", {}, "What it has learned"), progress, soFar, learned, everyRating, remarks());

const modelName = text("name"), lessons = el("ul.lessons"), job = jobPanel((status) => status.taste === taste);
const byRatings = el("button.primary", { name: "by", value: "ratings" }, "Tune to my ratings");
const byTunes = el("button.primary", { name: "by", value: "tunes" }, "Tune like my tunes");
const tuning = el("section.panel", {}, el("h2", {}, "Tune a model"),
  form("", async (values) => {
    report(await post(`${path()}/tune`, values));
    modelName.value = "";
  }, el("div.row.wide-first", {}, field("Name of the model", modelName), field("Steps", number("steps", "Auto"))),
  el("div.buttons", {}, byRatings, byTunes)),
  job, lessons);

const rating = new Rating(() => attempt(learning, refresh));
const comparing = new Comparing(async (name) => (await refresh()).lessons.find((each) => each.name === name), () => {
  pause();
  startRating();
  rating.element.focus();
});

function startRating() {
  [rating.element.hidden, comparing.element.hidden] = [false, true];
  rating.start(path());
}

function compare(lesson) {
  [rating.element.hidden, comparing.element.hidden] = [true, false];
  comparing.start(path(), lesson);
}

async function choose(name) {
  taste = (await post("tastes", { name })).name;
  chooser.querySelector("details").open = false;
  chooser.elements.name.value = "";
  await begin();
}

async function begin() {
  const names = (await get("tastes")).tastes;
  taste ??= names[0];
  fill(tastes, names.map((name) => option(name))).value = taste;
  job.update();
  startRating();
  restore(kind, (await refresh()).request);
}

async function drop(files) {
  const refused = [];
  await attempt(examples, async () => {
    for (const file of files) {
      await upload(`${path()}/tunes`, file).catch((error) => (error instanceof Refusal ? refused.push(error.message) : Promise.reject(error)));
    }
    await refresh();
  });
  fill(refusedTunes, refused.map(errorLine));
}

function removable(part, what, label, ...content) {
  const remove = () => attempt(part, () => ask("DELETE", `${path()}/${what}`).then(refresh));
  return el("li", {}, content, iconButton("close", `Remove ${label}`, remove));
}

async function refresh() {
  const asked = taste, now = await get(path()), count = now.more + now.less;
  if (asked !== taste) return now;
  progress.value = count;
  soFar.textContent = !count ? `Nothing yet. Listen to the melody above and rate it; about ${ENOUGH_RATINGS} ratings teach it well.`
    : `${counted(count, "rating")}: ${now.more} more, ${now.less} less. `
      + (count < ENOUGH_RATINGS ? `About ${ENOUGH_RATINGS} teach it well.` : "That is enough to tune; more make it surer.");
  fill(learned, now.learned.map((line) => el("li", {}, capitalised(line))));
  everyRating.hidden = !now.ratings.length;
  fill(ratings, now.ratings.map(({ id, title, verdict }) => removable(learning, `ratings/${id}`, `the rating of ${title}`,
    el(`b.${verdict}`, {}, VERDICT_WORDS[verdict]), el("a", { href: `#rework/${id}` }, title))));
  fill(tunes, now.tunes.map(({ id, name, tunes: inFile }) =>
    removable(examples, `tunes/${id}`, name, el("span", {}, name, inFile > 1 && ` (${inFile} tunes)`))));
  modelName.placeholder = now.free_name;
  [byTunes.hidden, byRatings.hidden] = [!now.tunes.length, now.tunes.length > 0 && !count];
  if (lessonsShown !== (lessonsShown = JSON.stringify(now.lessons))) fill(lessons, now.lessons.map(lessonItem));
  return now;
}

function lessonItem(lesson) {
  const command = el("div");
  return el("li", {}, el("h3", {}, lesson.name),
    el("p.hint", {}, `From ${lesson.taught_by}. `, lesson.compared > 0 && `${tally(lesson)}.`),
    el("div.buttons", {}, button("", () => compare(lesson.name), "Compare blind"),
      el("a.button", { href: `#compose/model/${encodeURIComponent(lesson.run)}` }, "Compose with it"),
      button("quiet", () => offerCommand(command, lesson.command), "Copy command")),
    command);
}

document.addEventListener("job", ({ detail }) => (byRatings.disabled = byTunes.disabled = isBusy(detail)));
document.addEventListener("tuned", () => taste && attempt(learning, refresh));

export default {
  element: screen("teach", el("div.fields", {}, chooser, kind, examples),
    [rating.element, comparing.element, el("div.panels", {}, learning, tuning)]),
  show() {
    rating.resume();
    attempt(learning, taste ? refresh : begin);
  },
  drop,
  get keys() {
    return comparing.element.hidden ? rating.keys : comparing.keys;
  },
};
