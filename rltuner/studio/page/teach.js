// Teach: rate or give tunes, tune, compare, and go round again. The address holds the taste, so each tab keeps its own.
import { Refusal, ask, attempt, choices, errorLine, form, get, post, remarks, upload, valuesOf } from "./api.js";
import { Comparing } from "./comparing.js";
import { capitalised, counted, el, fill, folded, iconButton, screen, sureButton } from "./dom.js";
import { dropZone, field, keyField, meterField, named, number, option, restore, row, select, text } from "./fields.js";
import { lessonsPanel } from "./lessons.js";
import { hear, tell } from "./news.js";
import { Rating } from "./rating.js";
import { pause } from "./transport.js";

const ENOUGH_RATINGS = 24;
const VERDICT_WORDS = { more: "More", less: "Less", skip: "Skipped" };
const REQUEST_FIELDS = ["style", "key", "mode", "meter", "bars"];
let taste = null, asking = null, ratingCount = 0;
let request = null; // that the melodies on offer were made for
const path = () => `tastes/${encodeURIComponent(taste)}`;
const changed = () => tell("taste", { name: taste });

const tastes = select("taste");
tastes.addEventListener("change", () => attempt(learning, () => begin(tastes.value)));
const chooser = form("tool", async ({ name = "", renames }) => {
  const was = taste, now = await (renames ? ask("PATCH", path(), { name }) : post("tastes", { name }));
  chooser.querySelector("details").open = false;
  chooser.elements.name.value = "";
  if (renames) tell("taste", { name: was, renamed: now.name });
  else await begin(now.name).then(changed);
}, field("Taste", tastes, "Each has its own ratings and models."),
folded("Start another, rename or remove", field("Name", text("name", "Slow airs")),
  el("div.buttons", {}, el("button", {}, "Start it"), el("button", { name: "renames", value: "true" }, "Rename this one"),
    sureButton("Remove this one", "Remove it, with its ratings?", () => attempt(chooser, () => ask("DELETE", path()).then(changed))))));

async function changeRequest(values) {
  const differences = REQUEST_FIELDS.map((name) => [name, values[name] ?? ""]).filter(([name, value]) => value !== String(request[name] ?? ""));
  await ask("PATCH", `${path()}/request`, Object.fromEntries(differences));
  changed();
}

const kind = form("tool", changeRequest, el("h2", {}, "Melodies to rate"),
  named(select("style", option("", "Any, in turn"), choices.styles.map((style) => option(style, capitalised(style.replace("-", " ")))))),
  keyField(), row(meterField(), named(number("bars", "Auto"))));
kind.addEventListener("change", () => attempt(kind, () => changeRequest(valuesOf(kind))));

const tunes = el("ul.items"), refusedTunes = el("div");
const examples = el("div.tool", {}, el("h2", {}, "Or teach by example"),
  dropZone("Add tunes that you love", "A handful will do; drop them here", drop), refusedTunes, tunes, remarks());

const progress = el("progress", { max: ENOUGH_RATINGS, value: 0, "aria-label": "Ratings so far" });
const soFar = el("p.hint", { role: "status" }), learned = el("ul.learned"), ratings = el("ul.items"), everyRating = folded("Your ratings", ratings);
const learning = el("section.panel", {}, el("h2", {}, "What it has learned"), progress, soFar, learned, everyRating, remarks());

const rating = new Rating(changed), lessons = lessonsPanel(() => taste, compare);
const comparing = new Comparing(async (name) => (await refresh()).lessons.find((each) => each.name === name), () => {
  pause();
  startRating();
  rating.element.focus();
});
const side = el("fieldset.fields", { disabled: true }, chooser, kind, examples); // until the taste is known
const element = screen("teach", side,
  [rating.element, comparing.element, el("div.panels", {}, learning, lessons)]);

function startRating() {
  [rating.element.hidden, comparing.element.hidden] = [false, true];
  rating.start(path(), ratingCount);
}

function compare(lesson) {
  [rating.element.hidden, comparing.element.hidden] = [true, false];
  comparing.start(path(), lesson);
}

// With the taste of that name, or else the latest.
async function begin(name) {
  const names = (await get("tastes")).tastes;
  if (taste !== (taste = names.includes(name) ? name : names[0])) request = null;
  fill(tastes, names.map((each) => option(each))).value = taste;
  if (!element.hidden) history.replaceState(null, "", `#teach/${encodeURIComponent(taste)}`);
  return refresh();
}

async function drop(files) {
  if (!taste) await begin();
  const refused = [];
  await attempt(examples, async () => {
    for (const file of files) {
      await upload(`${path()}/tunes`, file).catch((error) => (error instanceof Refusal ? refused.push(error) : Promise.reject(error)));
    }
    changed();
  });
  fill(refusedTunes, refused.map(({ message, detail }) => errorLine(message, detail)));
}

function removable(part, what, label, ...content) {
  return el("li", {}, content, iconButton("close", `Remove ${label}`, () => attempt(part, () => ask("DELETE", `${path()}/${what}`).then(changed))));
}

async function refresh() {
  const asked = (asking = get(path())), now = await asked, count = now.more + now.less;
  if (asked !== asking) return now;
  [progress.value, ratingCount] = [count, now.ratings.length];
  soFar.textContent = !count ? `Nothing yet. Listen to the melody above and rate it; about ${ENOUGH_RATINGS} ratings teach it well.`
    : `${counted(count, "rating")}: ${now.more} more, ${now.less} less. `
      + (count < ENOUGH_RATINGS ? `About ${ENOUGH_RATINGS} teach it well.` : "That is enough to tune; more make it surer.");
  fill(learned, now.learned.map((line) => el("li", {}, capitalised(line))));
  everyRating.hidden = !now.ratings.length;
  fill(ratings, now.ratings.map(({ id, title, verdict }) => removable(learning, `ratings/${id}`, `the rating of ${title}`,
    el(`b.${verdict}`, {}, VERDICT_WORDS[verdict]), el("a", { href: `#rework/${id}` }, title))));
  fill(tunes, now.tunes.map(({ id, name, tunes: inFile }) =>
    removable(examples, `tunes/${id}`, name, el("span", {}, name, inFile > 1 && ` (${inFile} tunes)`))));
  lessons.draw(now);
  side.disabled = false;
  if (JSON.stringify(request) !== JSON.stringify(now.request)) {
    restore(kind, (request = now.request));
    startRating();
  }
  return now;
}

const again = () => void (taste && !element.hidden && attempt(learning, () => begin(taste)));
hear("taste", ({ name, renamed }) => {
  if (renamed && name === taste) [taste, request] = [renamed, null];
  again();
});
hear("models", again);
document.addEventListener("tuned", again);

export default {
  element,
  show(name) {
    rating.resume();
    attempt(learning, () => begin(name ?? taste));
  },
  drop,
  get keys() {
    return comparing.element.hidden ? rating.keys : comparing.keys;
  },
};
