// A piece on paper: its score, and what can be done with it. Every card of a piece shows the same state.
import { ask, attempt, choices, download, get, remarks } from "./api.js";
import { button, el, fill, icon, iconButton, isPressed, offerCommand } from "./dom.js";
import { hear, tell } from "./news.js";
import { play, toggle } from "./transport.js";

const FORMAT_NAMES = {
  mid: "MIDI", wav: "WAV audio", musicxml: "MusicXML", abc: "ABC", pdf: "PDF, to print",
  html: "Page with a player", mid0: "MIDI, format 0", png: "Piano roll, PNG", svg: "Piano roll, SVG",
};
const placeOf = ([name]) => Object.keys(FORMAT_NAMES).indexOf(name);
const formats = [...choices.formats].sort((first, second) => placeOf(first) - placeOf(second));
const cardsOf = (id) => document.querySelectorAll(`.card[data-piece="${id}"]`);

hear("piece", (piece) => cardsOf(piece.id).forEach((each) => each.draw(piece)));
hear("star", ({ id, starred }) => cardsOf(id).forEach((each) => each.querySelector(".star")?.setAttribute("aria-pressed", starred)));

// The card has `piece`, `score`, `load()` and `draw(piece)`, and sends "drawn". A blind card goes by `label` and shows
// nothing of where it came from. A folded one is engraved only when it is opened or played. `before` and `more`
// are further buttons.
export function card(piece, { label = null, isBlind = false, isFolded = false, hasActions = !isBlind, canRework = true, before = [], more = [] } = {}) {
  const run = (work) => attempt(whole, work), score = el("div.score", { hidden: isFolded }), shown = el("div");
  const title = el("h2"), about = el("p"), playButton = iconButton("play", "Play", () => toggle(whole));
  const fold = isFolded && iconButton("down", "Show the score", () => unfold(score.hidden));
  const whole = el("article.card", { "data-piece": piece.id },
    el("header", {}, playButton, el("div.titles", {}, title, about),
      el("div.actions", {}, before,
        hasActions && [
          starButton(piece, run),
          canRework && el("a.round", { href: `#rework/${piece.id}`, title: "Rework", "aria-label": "Rework" }, icon("rework")),
          downloads("Download", formats, (name, suffix) => run(() => download(`pieces/${piece.id}/as/${name}`, fileStem(whole.piece.title) + suffix))),
          iconButton("details", "Details", () => (shown.firstChild ? fill(shown) : run(() => whole.load().then(() => showDetails(shown, whole.piece))))),
        ], more, fold)),
    remarks(), shown, score);
  let loading = null, isRenaming = false;

  function showTitle() {
    whole.name = label ?? whole.piece.title;
    if (!isRenaming) fill(title, hasActions && !label ? el("button.rename", { type: "button", title: "Rename", onclick: rename }, whole.name) : whole.name);
    about.textContent = isBlind ? "" : [whole.piece.about, piece.aside].filter(Boolean).join(" · ");
    whole.showPlaying(whole.classList.contains("playing"));
  }

  function rename() {
    const input = el("input", { value: whole.name, "aria-label": "Title" });
    const finish = async (keeps, returns) => {
      [input.onblur, isRenaming] = [null, false];
      if (keeps && input.value !== whole.name) await run(async () => tell("piece", await ask("PATCH", `pieces/${piece.id}`, { title: input.value })));
      showTitle();
      if (returns) title.firstChild.focus();
    };
    input.onblur = () => finish(true, false);
    input.onkeydown = (event) => void (["Enter", "Escape"].includes(event.key) && (event.preventDefault(), finish(event.key === "Enter", true)));
    isRenaming = true; // an answer that arrives meanwhile must not take the field away
    fill(title, input);
    input.focus();
    input.select();
  }

  function unfold(isOpen) {
    score.hidden = !isOpen;
    fold.setAttribute("aria-expanded", isOpen);
    if (isOpen) run(whole.load);
  }

  Object.assign(whole, {
    piece, score, isBlind,
    load: () => (loading ??= get(`pieces/${piece.id}`).then(whole.draw, (error) => ((loading = null), Promise.reject(error)))),
    draw(now) {
      [whole.piece, loading] = [now, Promise.resolve()];
      showTitle();
      whole.querySelector(".star")?.setAttribute("aria-pressed", now.starred);
      const lines = el("div.lines", { role: "img", "aria-label": `Score of ${whole.name}` });
      lines.innerHTML = now.lines.join(""); // the engraver's own SVG, in which it has escaped all text
      fill(score, lines, now.words.map((line) => el("p.words", {}, line)));
      whole.dispatchEvent(new Event("drawn"));
    },
    showPlaying(isPlaying) {
      const action = isPlaying ? "Pause" : "Play";
      if (playButton.title !== action) fill(playButton, icon(action.toLowerCase())).title = action;
      playButton.setAttribute("aria-label", `${action} ${whole.name}`);
      whole.classList.toggle("playing", isPlaying);
      if (isPlaying && fold) unfold(true);
    },
  });
  playButton.classList.add("play");
  score.addEventListener("click", ({ target }) => {
    const note = target.closest("[data-at]");
    if (note) play(whole, parseFloat(note.dataset.at));
  });
  showTitle();
  if (fold) fold.setAttribute("aria-expanded", false);
  else run(whole.load);
  return whole;
}

function starButton({ id, starred }, run) {
  const star = iconButton("star", "Star", () => run(async () => tell("star", { id, ...(await ask(isPressed(star) ? "DELETE" : "PUT", `stars/${id}`)) })));
  star.classList.add("star");
  star.setAttribute("aria-pressed", starred);
  return star;
}

export const fileStem = (title) => (title.toLowerCase().match(/[\p{L}\p{N}♭♯]+/gu) ?? ["melody"]).join("-").slice(-80);
export const sheetDownloads = (onchoose) => downloads("Download the whole sheet", formats.filter(([, , holdsSeveral]) => holdsSeveral), onchoose);

function downloads(label, offered, onchoose) {
  const items = offered.map(([name, suffix]) => button("", () => {
    close(menu);
    onchoose(name, suffix);
  }, FORMAT_NAMES[name] ?? name));
  const menu = el("details.menu", {}, el("summary.round", { title: label, "aria-label": label }, icon("download")), el("div", {}, items));
  return menu;
}

function close(menu) {
  menu.open = false;
  menu.firstChild.focus();
}

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") document.querySelectorAll(".menu[open]").forEach(close);
});
document.addEventListener("click", (event) => {
  for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu.contains(event.target);
});

function showDetails(place, { command, made, place: [number, count], is_replayed: isReplayed }) {
  if (!command) return fill(place, el("div.command", {}, el("p", {}, `${made}. No command makes this piece; download it to keep it.`)));
  return offerCommand(place, command, count > 1 && `This piece is number ${number} of its ${count}.`,
    isReplayed && "It gives the first tempo and instrument; a download has yours.");
}
