// Compose: an order on the left, and its sheet of pieces or the starred ones on the right.
import { attempt, choices, download, form, get, post, remarks } from "./api.js";
import { card, showStars } from "./card.js";
import { button, capitalised, el, empty, fill, icon, key, screen } from "./dom.js";
import {
  chip, chips, declaredField, field, instrumentOptions, keyField, listModels, meterField, number, option, restore, row,
  select, text, voiceChips,
} from "./fields.js";
import { cue } from "./transport.js";

const FORMS = ["A", "AB", "ABA", "AABB", "AABA", "AABC", "ABAC"];
const NEED_A_PRIMER = ["part", "keep_bars", "keep_notes", "continuation_only", "vary", "keep_rhythm"];

const models = select("model"), more = el("div.fields");
const order = form("order", composeSheet,
  el("div.fields", {},
    chips("Style", chip("radio", "style", "", "Any", true),
      choices.styles.map((style) => chip("radio", "style", style, capitalised(style)))),
    keyField(),
    row(meterField(), field("Form", select("form", option("", "Auto"), FORMS.map((each) => option(each)))),
      field("Bars", number("bars", "Auto"))),
    field("Chords", text("chords", "Am F | C G, I V vi IV, or auto")),
    chips("With", voiceChips(), ["pickup", "swing", "loop"].map((name) => chip("checkbox", name, "true", capitalised(name)))),
    el("div.row.wide-first", {},
      field("Written for", select("instrument", option("", "Auto"), instrumentOptions((_, name) => name))),
      field("Tempo ♩", number("tempo", "Auto"))),
    el("div.row.wide-first", {}, field("Model", models), field("Pieces", number("count", 4))),
    el("details.more", {}, el("summary", {}, "More settings"), more)),
  el("div.go", {}, remarks(), el("button.primary", {}, "Compose", key("C"))));
fill(more, choices.settings.filter(({ name }) => !order.elements[name] && !NEED_A_PRIMER.includes(name)).map(declaredField));

const sheet = el("div.sheet"), starred = el("div.sheet"), starCount = el("span.count");
const tabs = { sheet: el("a", { href: "#compose" }, "Sheet"), starred: el("a", { href: "#compose/starred" }, "Starred", starCount) };
const tunebook = button("quiet", () => attempt(heading, () => download("stars/tunebook", "starred.html")),
  icon("download"), "All as a tunebook");
const heading = el("div.heading", {}, el("nav.tabs", { "aria-label": "What to show" }, Object.values(tabs)), tunebook, remarks());
let isRestored = false;

async function composeSheet(values) {
  const answer = await post("sheet", values);
  if (location.hash.startsWith("#compose/")) location.replace("#compose");
  showSheet(answer.pieces);
  sheet.parentElement.scrollTo(0, 0);
  return answer;
}

function showSheet(pieces) {
  const cards = pieces.map((piece) => card(piece));
  cards[0]?.track.addEventListener("drawn", () => sheet.offsetParent && cue(cards[0].track), { once: true });
  fill(sheet, cards.length ? cards : empty("A blank sheet",
    "Choose a style, or leave everything as it is, and press Compose. Each piece comes engraved and ready to play.",
    button("primary", () => order.requestSubmit(), "Compose the first sheet")));
}

async function countStars() {
  const answer = await get("stars"), ids = new Set(answer.pieces.map((piece) => piece.id));
  starCount.textContent = ids.size || "";
  tunebook.hidden = starred.hidden || !ids.size;
  showStars((id) => ids.has(id));
  return answer;
}

document.addEventListener("starred", () => attempt(heading, countStars));

// `view` is "starred", or "model" with the name of a model to compose with.
async function show(view, model) {
  const shown = view === "starred" ? "starred" : "sheet";
  [sheet.hidden, starred.hidden] = [shown !== "sheet", shown !== "starred"];
  for (const [name, tab] of Object.entries(tabs)) tab.setAttribute("aria-current", name === shown);
  await attempt(heading, async () => {
    const last = isRestored ? null : await get("sheet");
    if (last) {
      restore(order, last.fields);
      showSheet(last.pieces);
      isRestored = true;
    }
    await listModels(models, model ?? last?.fields.model);
    const { pieces, warnings } = await countStars();
    const isSame = pieces.length && pieces.map((piece) => piece.id).join() === [...starred.children].map((each) => each.dataset.piece).join();
    if (shown === "starred" && !isSame) {
      fill(starred, pieces.length ? pieces.map((piece) => card(piece, { isLazy: true }))
        : empty("No stars yet", "Press the star on a piece that you want to keep, and it will wait for you here."));
    }
    return { warnings: [...(last?.warnings ?? []), ...warnings] };
  });
  if (view !== "model") return;
  history.replaceState(null, "", "#compose"); // or a reload would compose again
  order.requestSubmit();
}

export default {
  element: screen("compose", order, [heading, sheet, starred]),
  show,
  keys: { c: () => order.requestSubmit() },
};
