// Compose: an order on the left, and a sheet of pieces on the right. The address holds the sheet, so a reload keeps it.
import { attempt, download, get, post, remarks, valuesOf } from "./api.js";
import { card, fileStem, sheetDownloads } from "./card.js";
import { button, el, empty, fill, icon, screen } from "./dom.js";
import { hear } from "./news.js";
import { orderForm } from "./order.js";
import { cue, offer } from "./transport.js";

let shown = null, isRestored = false;
const order = orderForm(composeSheet), paper = el("div.sheet");
const [earlier, later] = ["earlier", "later"].map((way) => button("quiet", () => (location.hash = `compose/${shown[way]}`)));
const whole = sheetDownloads((name, suffix) => attempt(heading, () => download(`sheets/${shown.id}/as/${name}`, `${fileStem(paper.firstChild.name)}-sheet${suffix}`)));
const heading = el("div.heading", {}, fill(earlier, icon("left"), "Earlier sheet"), fill(later, "Later sheet", icon("right")),
  el("span.gap"), button("quiet", () => order.put(shown.fields), "Use its settings"), whole, remarks());
const element = screen("compose", order, [heading, paper]);

async function composeSheet(values) {
  const sheet = await post("sheets", values);
  paper.parentElement.scrollTo(0, 0);
  return draw(sheet, true);
}

// Each piece is shown as soon as it is there.
async function draw(sheet, isNew = false) {
  const warnings = new Set(sheet.warnings), old = shown?.id === sheet.id ? [...paper.querySelectorAll(".card")] : [];
  if (!element.hidden && sheet.id) history.replaceState(null, "", `#compose/${sheet.id}`);
  if (!old.length) fill(paper);
  for (shown = sheet; ; shown = sheet) {
    [earlier.disabled, later.disabled, whole.hidden] = [!sheet.earlier, !sheet.later, !sheet.pieces.length || sheet.is_unfinished];
    heading.classList.toggle("blank", !sheet.id);
    const cards = sheet.pieces.map((piece) => [...paper.children].find((each) => each.dataset.piece === piece.id) ?? card(piece));
    for (const each of [...paper.children]) if (!cards.includes(each)) each.remove();
    cards.forEach((each, place) => paper.children[place] === each || paper.insertBefore(each, paper.children[place]));
    if (sheet.is_unfinished) paper.append(el("div.card.coming", { role: "status" }, "Writing the next piece…"));
    await Promise.all(cards.map((each) => each.load()));
    if (shown !== sheet) return;
    if (cards.length && !element.hidden && !old.length) (isNew ? cue : offer)(cards[0]);
    old.push(...cards);
    if (!sheet.is_unfinished) break;
    const next = await post(`sheets/${sheet.id}/next?last=${sheet.pieces.at(-1)?.id}`).finally(() => paper.querySelector(".coming")?.remove());
    if (shown !== sheet) return;
    sheet = { ...next, pieces: [...sheet.pieces, ...next.pieces] };
    for (const line of next.warnings) warnings.add(line);
  }
  if (!sheet.pieces.length) {
    fill(paper, empty("A blank sheet",
      "Choose a style, or leave everything as it is, and press Compose. Each piece comes engraved and ready to play.",
      button("primary", () => order.requestSubmit(), "Compose a sheet")));
  }
  return { warnings: [...warnings] };
}

// `view` is a sheet's id, or "model" with the name of a model to compose with.
function show(view, model) {
  if (order.hasAttribute("aria-busy") && view !== "model") return;
  attempt(heading, async () => {
    const id = view === "model" ? shown?.id : view ?? shown?.id, sheet = await get(id ? `sheets/${id}` : "sheet");
    if (!isRestored && !order.hasDraft && !Object.keys(valuesOf(order)).length) order.put(sheet.fields);
    isRestored = true;
    if (view === "model") order.put({ ...valuesOf(order), model, strength: null, blend: null });
    await order.listModels();
    if (view !== "model") return order.hasAttribute("aria-busy") ? {} : draw(sheet);
    history.replaceState(null, "", "#compose"); // or a reload would compose again
    order.requestSubmit();
  });
}

hear("library", () => element.hidden || show());

export default { element, show, keys: { c: () => order.requestSubmit() } };
