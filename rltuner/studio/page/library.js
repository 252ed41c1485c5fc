// Library: every piece that has been on the screen.
import { ask, attempt, download, get, post, remarks } from "./api.js";
import { card } from "./card.js";
import { button, counted, el, empty, fill, icon, iconButton, screen, sureButton } from "./dom.js";
import { field } from "./fields.js";
import { hear, tell } from "./news.js";

const SHELVES = { "": "Everything", starred: "Starred", composed: "Sheets", reworked: "Reworks and files", heard: "Rated and heard", removed: "Removed" };
const AT_A_TIME = 50;
const when = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
let shelf = "", count = AT_A_TIME, asking = 0;

const search = el("input", { type: "search", placeholder: "A title, key, style or words", oninput: () => redraw((count = AT_A_TIME)) });
const links = Object.entries(SHELVES).map(([name, label]) => el("a", { href: `#library/${name}` }, el("b", {}, label)));
const title = el("h2"), said = el("p.hint", { role: "status" }), list = el("div.shelf");
const tunebook = button("quiet", () => attempt(heading, () => download("stars/tunebook", "starred.html")), icon("download"), "All as a tunebook");
const emptyBin = sureButton("Delete them for good", "Delete all removed pieces, tastes and models?", () => change(() => ask("DELETE", "removed")));
const heading = el("div.heading", {}, title, said, tunebook, emptyBin, remarks());
const further = button("", () => redraw((count += AT_A_TIME)), "Show more");
const element = screen("library", el("div.fields", {}, field("Search", search), el("nav.runs", { "aria-label": "Shelves" }, links)), [heading, list, further]);

function change(work, ...words) {
  return attempt(heading, async () => {
    await work();
    fill(said, words);
    said.querySelector("button")?.focus({ preventScroll: true });
    tell("library");
  });
}

function entry({ id, title: name, about, made, sheet, starred, seconds }) {
  const putBack = () => change(() => post(`pieces/${id}/put-back`), `${name} is back.`);
  const remove = () => change(() => ask("DELETE", `pieces/${id}`), "Removed. ", button("quiet", putBack, icon("undo"), "Undo"));
  const more = shelf === "removed" ? button("quiet", putBack, "Put back") : iconButton("bin", "Remove", remove);
  const before = Boolean(sheet) && shelf !== "removed" && el("a.button.quiet", { href: `#compose/${sheet}` }, "Its sheet");
  const piece = { id, title: name, about, starred, aside: `${made} · ${when.format(1000 * seconds)}` };
  return card(piece, { isFolded: true, hasActions: shelf !== "removed", before, more });
}

function redraw() {
  const turn = ++asking;
  return attempt(heading, async () => {
    const answer = await get(`library?${new URLSearchParams({ shelf, count, search: search.value })}`);
    if (turn !== asking) return;
    const old = new Map([...list.children].map((each) => [each.dataset.piece, each]));
    const cards = answer.pieces.map((piece) => old.get(piece.id) ?? entry(piece));
    for (const each of old.values()) if (!cards.includes(each)) each.remove();
    cards.forEach((each, place) => list.children[place] === each || list.insertBefore(each, list.children[place]));
    if (!cards.length) {
      fill(list, search.value.trim() ? empty("Nothing found", "Try fewer words, or another shelf.")
        : empty("Nothing here yet", shelf === "starred" ? "Press the star on a piece that you want to find again."
          : "Every piece that you compose, rework or rate is kept in the library."));
    }
    fill(title, SHELVES[shelf], el("span", {}, counted(answer.total, "piece")));
    [further.hidden, tunebook.hidden, emptyBin.hidden] = [answer.total <= count, shelf !== "starred" || !cards.length, shelf !== "removed"];
    return answer;
  });
}

function show(wanted = "") {
  if (shelf !== (shelf = wanted in SHELVES ? wanted : "")) {
    [list, said].forEach((part) => fill(part));
    count = AT_A_TIME;
  }
  for (const link of links) link.setAttribute("aria-current", link.hash === `#library/${shelf}`);
  redraw();
}

hear("library", () => element.hidden || redraw());

export default { element, show, keys: { "/": () => search.focus() } };
