// Rework: one piece, the tools that change it, and the way back. The address holds the piece and the latest change
// that was made to it, so that undo and redo outlast a reload.
import { Refusal, attempt, errorLine, form, get, post, remarks, upload, valuesOf } from "./api.js";
import { noteAt } from "./bars.js";
import { card } from "./card.js";
import { button, counted, el, empty, fill, folded, icon, screen } from "./dom.js";
import { dropZone, keyField, meterField, named, number, restore, row, text } from "./fields.js";
import { Inspector } from "./inspector.js";
import { hear, tell } from "./news.js";
import { toolForms } from "./tools.js";
import { cue, isPlaying, offer, play, secondsPlayed } from "./transport.js";
import { Ways } from "./ways.js";

let wanted = null; // the ids of the piece and of its latest change
let shown = null, line = [], isDressed = false, droppedFile = null;

const inspector = new Inspector((fields) => change("edit", fields)), tools = toolForms(rewrite, change);
const ways = new Ways((id) => attempt(bench, () => goTo(id)), () => cue(shown));
const otherWays = Object.assign(folded("Read it another way",
  row(named(text("part", "The melody")), named(number("tune", 1))), keyField(), meterField(),
  el("div.buttons", {}, el("button", {}, "Read it again"))), { hidden: true });
const otherFiles = el("div");
const opener = form("tool", openFile,
  dropZone("Open a file of your own", "MIDI, ABC or MusicXML; or drop it here", drop), remarks(), otherFiles, otherWays);

const undoButton = button("quiet", () => walk(-1), icon("undo"), "Undo"), redoButton = button("quiet", () => walk(1), icon("redo"), "Redo");
const steps = el("ol.history", { "aria-label": "History" });
const heading = el("div.heading", { hidden: true }, undoButton, redoButton, steps);
const paper = el("div.paper"), bench = el("div.bench", {}, remarks(), ways.element,
  el("div.paper", {}, paper, Object.assign(inspector.element, { hidden: true })));
const element = screen("rework", el("div.fields", {}, opener, tools), [heading, bench]);
const address = (id, latest) => `#rework/${id}${latest && latest !== id ? `/${latest}` : ""}`;

// The first file is opened, and the others go into the library.
async function drop([file, ...others]) {
  if (!file) return;
  [droppedFile, otherWays.hidden] = [file, false];
  restore(opener, {});
  fill(otherFiles);
  await attempt(opener, openFile);
  const refused = [];
  for (const each of others) await upload("uploads", each).catch((error) => (error instanceof Refusal ? refused.push(error) : Promise.reject(error)));
  const count = others.length - refused.length;
  fill(otherFiles, refused.map(({ message, detail }) => errorLine(message, detail)),
    count > 0 && el("p.good", { role: "status" }, `${counted(count, "more file")} went to `, el("a", { href: "#library/reworked" }, "the Library"), "."));
}

async function openFile() {
  const opened = await upload("uploads", droppedFile, valuesOf(opener));
  await goTo(opened.id);
  return opened;
}

async function change(action, fields) {
  const { id } = shown.piece, child = await post(`pieces/${id}/${action}`, fields);
  if (wanted[0] === id && child.id !== id) await goTo(child.id); // or the user has moved on, and it waits in the library
  return child;
}

async function rewrite(fields) {
  const { id } = shown.piece, answer = await post(`pieces/${id}/rewrite`, fields);
  tell("library");
  if (wanted[0] !== id) return answer;
  if (element.hidden) isDressed = false;
  const [first] = await ways.show(answer.pieces.map((piece) => piece.id));
  if (!first || element.hidden) return answer;
  ways.element.focus({ preventScroll: true });
  bench.parentElement.scrollTo(0, 0);
  play(first, first.startSeconds ?? 0);
  return answer;
}

// Whoever has left for another screen stays there, and finds the piece on coming back.
function goTo(id, latest = id) {
  [wanted, isDressed] = [[id, latest], false];
  tell("library");
  if (element.hidden) return;
  history.pushState(null, "", address(id, latest));
  return open();
}

function walk(by) {
  const to = line[line.indexOf(wanted?.[0]) + by];
  if (to) attempt(bench, () => goTo(to, line.at(-1)));
}

async function open() {
  const asked = wanted, [id, latest = id] = asked, workings = await get(`pieces/${id}/workings?latest=${latest}`);
  const next = card(workings.piece, { canRework: false });
  await next.load();
  if (asked !== wanted || element.hidden) return;
  const isAnother = line[0] !== workings.history[0].id, { piece } = workings;
  [shown, line] = [next, workings.history.map((each) => each.id)];
  const changes = [piece.part && `Read part ${piece.part}`, ...piece.changes].filter(Boolean);
  if (changes.length && !piece.parent) next.append(el("ul.changes", {}, changes.map((words) => el("li", {}, words))));
  fill(paper, next);
  const dress = (keepsPlace) => {
    if (!(isDressed = !element.hidden)) return;
    tools.picker.cover(next.score, workings.bars, workings.changed);
    return inspector.watch(next, keepsPlace);
  };
  next.addEventListener("drawn", () => attempt(bench, () => dress(true)));
  next.addEventListener("click", (event) => {
    const note = noteAt(event);
    if (!note) return;
    event.stopPropagation();
    if (isPlaying()) play(next, parseFloat(note.dataset.at));
    inspector.explain(note);
  }, { capture: true });
  fill(steps, workings.history.map((each) => el("li", {}, el("a", { href: address(each.id, line.at(-1)), "aria-current": String(each.id === id) }, each.made))));
  [undoButton.disabled, redoButton.disabled] = [id === line[0], id === line.at(-1)];
  heading.hidden = inspector.element.hidden = false;
  steps.scrollLeft = steps.querySelector("[aria-current=true]").offsetLeft - steps.offsetLeft - steps.clientWidth / 2;
  if (isPlaying() && !isAnother) play(next, secondsPlayed());
  else cue(next);
  await Promise.all([tools.showFor(piece, isAnother), ways.show(workings.ways), dress(!isAnother)]);
  return workings;
}

async function show(id, latest) {
  if (id && address(id, latest) !== (wanted && address(...wanted))) [wanted, isDressed] = [[id, latest], false];
  if (wanted) history.replaceState(null, "", address(...wanted));
  if (wanted && isDressed) return offer(shown);
  if (wanted && !(await attempt(bench, open))) wanted = shown && [shown.piece.id, line.at(-1)];
  if (shown || wanted) return;
  fill(paper, empty("Nothing on the bench",
    "Drop a MIDI, ABC or MusicXML file anywhere on this screen, or press the pencil on a piece that you have composed.",
    el("a.button.primary", { href: "#compose" }, "Go to Compose")));
}

hear("library", () => element.hidden && (isDressed = false));

export default {
  element,
  show,
  drop,
  get keys() {
    const { arrowleft, arrowright } = inspector.keys; // until a note is chosen, ↑ and ↓ scroll
    return { ...(inspector.hasNote ? inspector.keys : { arrowleft, arrowright }), "ctrl+z": () => walk(-1), "ctrl+shift+z": () => walk(1), "ctrl+y": () => walk(1) };
  },
};
