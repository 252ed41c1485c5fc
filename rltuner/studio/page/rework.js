// Rework: one piece, the tools that change it, and the way back. The address holds the piece, so a reload keeps it.
import { attempt, form, get, post, remarks, upload, valuesOf } from "./api.js";
import { BarPicker, asRanges } from "./bars.js";
import { card } from "./card.js";
import { button, el, empty, fill, icon, screen } from "./dom.js";
import {
  chip, chips, dropZone, field, keyField, listModels, meterField, number, restore, row, select, text, voiceChips,
} from "./fields.js";
import { Inspector } from "./inspector.js";
import { cue, isPlaying, play } from "./transport.js";

const models = select("model"), keptLine = el("p.hint", { role: "status" });
const picker = new BarPicker(() => {
  keptLine.textContent = picker.kept.size ? `Keeping ${asRanges(picker.kept).replaceAll(",", ", ")}.`
    : "Click the bars to keep. Shift-click takes a whole stretch.";
});
const inspector = new Inspector();
const amount = el("input", { type: "range", name: "vary", min: 0.1, max: 0.9, step: 0.1, value: 0.3 });
let piece = null, history = [], undone = [], droppedFile = null;

const rewrite = (fields) => change("rewrite", { ...fields, model: models.value, style: piece.source.style });
const arranging = form("tool", ({ add, chords, voices }) => change("arrange", { voices, chords: chords ?? (add && "auto") }),
  el("h2", {}, "Arrange"), chips("With", chip("checkbox", "add", "chords", "New chords"), voiceChips()),
  field("Chord chart", text("chords", "Found for you, or Am F | C G")), el("div.buttons", {}, el("button", {}, "Arrange it")));
const tools = el("fieldset.tools", { disabled: true },
  form("tool", () => rewrite({ keep_bars: asRanges(picker.kept) }),
    el("h2", {}, "Rewrite"), keptLine,
    el("div.buttons", {}, el("button.primary", {}, "Rewrite the rest"),
      button("quiet", () => picker.invert(), "Invert"), button("quiet", () => picker.keep([]), "Clear"))),
  form("tool", ({ vary, keep_rhythm: keepRhythm }) => rewrite(keepRhythm ? { keep_rhythm: true } : { vary }),
    el("h2", {}, "Vary"), field("How far from the original", amount),
    el("div.buttons", {}, el("button", {}, "Vary it"), el("button", { name: "keep_rhythm", value: "true" }, "Keep only the rhythm"))),
  arranging,
  el("div.tool", {}, field("Model that rewrites", models)));

const otherWays = el("details.more", { hidden: true }, el("summary", {}, "Read it another way"),
  row(field("Part", text("part", "The melody")), field("Tune", number("tune", 1))), keyField(), meterField(),
  el("div.buttons", {}, el("button", {}, "Read it again")));
const opener = form("tool", openFile,
  dropZone("Open a file of your own", "MIDI, ABC or MusicXML; or drop it here", drop), remarks(), otherWays);

const undoButton = button("quiet", undo, icon("undo"), "Undo"), redoButton = button("quiet", redo, icon("redo"), "Redo");
const steps = el("ol.history", { "aria-label": "History" });
const heading = el("div.heading", { hidden: true }, undoButton, redoButton, steps);
const paper = el("div.paper"), bench = el("div.bench", {}, remarks(), paper);

function drop([file]) {
  if (!file) return;
  [droppedFile, otherWays.hidden] = [file, false];
  restore(opener, {});
  attempt(opener, openFile);
}

async function openFile() {
  const opened = await upload("uploads", droppedFile, valuesOf(opener));
  location.hash = `rework/${opened.id}`;
  return opened;
}

async function change(action, fields) {
  const child = await post(`pieces/${piece.id}/${action}`, fields);
  undone = [];
  location.hash = `rework/${child.id}`;
  return child;
}

function undo() {
  if (history.length < 2) return;
  undone.push(history.pop().id);
  location.hash = `rework/${history.at(-1).id}`;
}

function redo() {
  if (undone.length) location.hash = `rework/${undone.pop()}`;
}

async function open(id) {
  const workings = await get(`pieces/${id}/workings`);
  const shown = card(workings.piece, { canRework: false }), { track } = shown;
  await track.load();
  if (location.hash !== `#rework/${id}`) return; // the user has moved on
  if (history[0]?.id !== workings.history[0].id) {
    undone = [];
    picker.keep([]);
  }
  ({ piece, history } = workings);
  restore(arranging, { add: piece.has_chords ? "" : "chords" });
  const changes = [piece.part && `Read part ${piece.part}`, ...piece.changes].filter(Boolean);
  if (changes.length && !piece.parent) shown.append(el("ul.changes", {}, changes.map((line) => el("li", {}, line))));
  fill(paper, shown, inspector.element);
  const dress = () => {
    picker.cover(track.score, workings.bars, workings.changed);
    inspector.watch(track);
  };
  dress();
  // Bars can be measured only while they are on the screen.
  track.addEventListener("drawn", () => (paper.offsetParent ? dress() : (piece = null)));
  shown.addEventListener("click", (event) => {
    const note = event.target.closest("[data-at]");
    if (!note) return;
    event.stopPropagation();
    inspector.explain(note);
  }, { capture: true });
  fill(steps, history.map((each) => el("li", {}, el("a", { href: `#rework/${each.id}`, "aria-current": String(each.id === id) }, each.made))));
  [undoButton.disabled, redoButton.disabled] = [history.length < 2, !undone.length];
  tools.disabled = heading.hidden = false;
  steps.scrollLeft = steps.scrollWidth;
  (isPlaying() ? play : cue)(track);
  await listModels(models, piece.source.model ?? "");
  return workings;
}

async function show(id) {
  if (!id && history.length) return location.replace(`#rework/${history.at(-1).id}`);
  if (id && id !== piece?.id) await attempt(bench, () => open(id));
  if (history.length) cue(paper.firstChild.track);
  else {
    fill(paper, empty("Nothing on the bench",
      "Drop a MIDI, ABC or MusicXML file anywhere on this screen, or press the pencil on a piece that you have composed.",
      el("a.button.primary", { href: "#compose" }, "Go to Compose")));
  }
}

export default {
  element: screen("rework", el("div.fields", {}, opener, tools), [heading, bench]),
  show,
  drop,
  keys: {
    arrowleft: () => inspector.step(-1), arrowright: () => inspector.step(1),
    "ctrl+z": undo, "ctrl+shift+z": redo, "ctrl+y": redo,
  },
};
