// A piece on paper: its score, and what can be done with it.
import { Refusal, ask, attempt, choices, download, errorLine, remarks } from "./api.js";
import { button, el, fill, icon, iconButton, isPressed, offerCommand } from "./dom.js";
import { Track } from "./track.js";
import { prepare, toggle } from "./transport.js";

const FORMAT_NAMES = {
  mid: "MIDI", wav: "WAV audio", musicxml: "MusicXML", abc: "ABC", pdf: "PDF, to print",
  html: "Page with a player", mid0: "MIDI, format 0", png: "Piano roll, PNG", svg: "Piano roll, SVG",
};
const placeOf = ([name]) => Object.keys(FORMAT_NAMES).indexOf(name);
const formats = choices.formats.toSorted((first, second) => placeOf(first) - placeOf(second));

function engrave({ track }) {
  track.load().catch((error) => {
    if (!(error instanceof Refusal)) throw error;
    fill(track.score, errorLine(error.message));
  });
}

const inView = new IntersectionObserver((entries) => {
  for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
    inView.unobserve(target);
    engrave(target);
  }
}, { scrollMargin: "600px" });

// The card's `track` is its Track. A blind card shows nothing of where the piece came from, and a lazy one is engraved
// only when it is scrolled to.
export function card(piece, { label, isBlind = false, isLazy = false, canRework = true } = {}) {
  const track = new Track(piece, { label, isBlind }), shown = el("div");
  const playButton = iconButton("play", `Play ${track.title}`, () => toggle(track));
  playButton.classList.add("play");
  const whole = el("article.card", { "data-piece": piece.id },
    el("header", {}, playButton, el("div.titles", {}, el("h2", {}, track.title), !isBlind && el("p", {}, piece.about)),
      !isBlind && el("div.actions", {},
        starButton(piece, (work) => attempt(whole, work)),
        canRework && el("a.round", { href: `#rework/${piece.id}`, title: "Rework", "aria-label": "Rework" }, icon("rework")),
        downloads(piece, (work) => attempt(whole, work)),
        Boolean(piece.command) && iconButton("command", "Copy the command", () => showCommand(shown, track.piece)))),
    remarks(), shown, track.score);

  track.addEventListener("state", () => {
    const action = track.isPlaying ? "Pause" : "Play";
    fill(playButton, icon(action.toLowerCase())).setAttribute("aria-label", `${action} ${track.title}`);
    playButton.title = action;
    whole.classList.toggle("playing", track.isPlaying);
  });
  // A click on a note plays from there, once there is something to play.
  track.score.addEventListener("click", (event) => event.target.closest("[data-at]") && prepare(track), { capture: true });
  whole.track = track;
  if (isLazy) inView.observe(whole);
  else engrave(whole);
  return whole;
}

function starButton(piece, run) {
  const star = iconButton("star", "Star", () => run(async () => {
    const { starred } = await ask(isPressed(star) ? "DELETE" : "PUT", `stars/${piece.id}`);
    document.dispatchEvent(new CustomEvent("starred", { detail: { id: piece.id, starred } }));
  }));
  star.classList.add("star");
  star.setAttribute("aria-pressed", piece.starred);
  return star;
}

export function showStars(isStarred) {
  for (const star of document.querySelectorAll(".card .star")) {
    star.setAttribute("aria-pressed", isStarred(star.closest(".card").dataset.piece) ?? isPressed(star));
  }
}

document.addEventListener("starred", ({ detail }) => showStars((id) => (id === detail.id ? detail.starred : null)));

function downloads(piece, run) {
  const stem = (piece.title.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? ["melody"]).join("-").slice(0, 60);
  const items = formats.map(([name, suffix]) => button("", () => {
    close(menu);
    run(() => download(`pieces/${piece.id}/as/${name}`, stem + suffix));
  }, FORMAT_NAMES[name] ?? name));
  const menu = el("details.menu", {},
    el("summary.round", { title: "Download", "aria-label": "Download" }, icon("download")), el("div", {}, items));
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

function showCommand(place, { command, place: [number, count], is_replayed: isReplayed }) {
  offerCommand(place, command, count > 1 && `This piece is number ${number} of its ${count}.`,
    isReplayed && "It gives the first tempo and instrument; a download has yours.");
}
