// One note of the piece: what is good or weak about it, and the controls that change it, its chord and its syllable.
import { attempt, clearRemarks, get, remarks } from "./api.js";
import { button, capitalised, el, fill, folded, iconButton, withSigns } from "./dom.js";
import { field, option, select, text } from "./fields.js";

const LENGTHS = { 1: "Sixteenth", 2: "Eighth", 3: "Dotted eighth", 4: "Quarter", 6: "Dotted quarter", 8: "Half", 12: "Dotted half", 16: "Whole" };
const signed = (reward) => `${reward < 0 ? "−" : "+"}${Math.abs(reward).toFixed(2)}`;

export class Inspector {
  #card = null;
  #known = {}; // of this card: its notes, and the remarks on each line
  #place = null; // the chosen note's line and step, which outlast an edit
  #turn = Promise.resolve();
  hasNote = false; // as soon as one is asked for, so that no key is lost
  #name = el("h3");
  #said = el("div.said", { "aria-live": "polite" });
  #numbers = el("ul");
  #details = folded("Details", this.#numbers);
  #line = select(null);
  #length = select("length");
  #chord = text("chord");
  #syllables = el("div.syllables");
  #controls = el("div.editor", { hidden: true },
    field("Voice", this.#line),
    el("div.buttons", { role: "group", "aria-label": "Change the note" },
      iconButton("up", "A step up", () => this.change({ scale_steps: 1 })), iconButton("down", "A step down", () => this.change({ scale_steps: -1 })),
      [["♯", "A semitone up", 1], ["♭", "A semitone down", -1], ["8va", "An octave up", 12], ["8vb", "An octave down", -12]].map(([sign, label, semitones]) =>
        el("button.round", { type: "button", title: label, "aria-label": label, onclick: () => this.change({ semitones }) }, sign)),
      button("quiet", () => this.change({ split: true }), "Split"), button("quiet", () => this.change({ rest: true }), "Make a rest")),
    field("Length", this.#length), field("Chord", this.#chord), this.#syllables);
  element = el("aside.inspector", { "aria-label": "The note" },
    el("div.steps", {}, iconButton("left", "Previous note", () => this.step(-1)), iconButton("right", "Next note", () => this.step(1))),
    el("div", {}, this.#name, this.#said, this.#details), this.#controls, remarks());
  keys = {
    arrowleft: () => this.step(-1), arrowright: () => this.step(1),
    arrowup: () => this.change({ scale_steps: 1 }), arrowdown: () => this.change({ scale_steps: -1 }),
    "shift+arrowup": () => this.change({ semitones: 1 }), "shift+arrowdown": () => this.change({ semitones: -1 }),
    delete: () => this.change({ rest: true }),
  };

  // `edit(fields)` makes the change, and has called `watch` when it is done.
  constructor(edit) {
    this.edit = edit;
    this.#line.addEventListener("change", () => this.#inTurn(() => this.#choose(this.#line.value, (note) => note.step <= this.#place.step)));
    this.#length.addEventListener("change", () => this.change({ length: this.#length.value }));
    this.#chord.addEventListener("change", () => this.change({ chord: this.#chord.value }));
  }

  async watch(card, keepsPlace) {
    [this.#card, this.#known] = [card, {}];
    if (keepsPlace && this.#place) return this.#choose(this.#place.line, (note) => note.step <= this.#place.step);
    [this.#place, this.hasNote, this.#controls.hidden, this.#details.hidden] = [null, false, true, true];
    clearRemarks(this.element);
    fill(this.#name);
    fill(this.#said, el("p.hint", {}, "Click a note, or step through them with ← and →, to change it and to see what is good or weak about it."));
  }

  // `element` is a note of the score. One of an accompaniment stands for the melody's note above it.
  explain(element) {
    const seconds = parseFloat(element.dataset.at) + 0.002;
    this.hasNote = true;
    this.#inTurn(() => this.#choose(element.dataset.line ?? "melody", (note) => note.seconds <= seconds));
  }

  step(by) {
    if ((this.hasNote = Boolean(this.#card))) this.#inTurn(() => this.#choose(this.#place?.line ?? "melody", (note) => note.step <= (this.#place?.step ?? -1), this.#place ? by : 0));
  }

  change(fields) {
    if (this.hasNote) this.#inTurn(() => this.#place && this.edit({ ...this.#place, ...fields }));
  }

  // Keys are pressed faster than a score is engraved.
  #inTurn(work) {
    this.#turn = this.#turn.then(() => attempt(this.element, work));
  }

  // The last note of the line of which `isReached` holds, or so many notes on from it.
  async #choose(wanted, isReached, further = 0) {
    const known = this.#known, { id } = this.#card.piece, { lines, is_transposed: isTransposed } = (known.notes ??= await get(`pieces/${id}/notes`));
    if (known !== this.#known) return;
    const { name: line, notes } = lines.find((each) => each.name === wanted) ?? lines[0];
    const note = notes[Math.max(0, Math.min(notes.findLastIndex(isReached) + further, notes.length - 1))];
    this.#place = { line, step: note.step };
    this.#mark(line, note);
    fill(this.#name, withSigns(note.name), el("span", {}, isTransposed && " as it sounds,", note.bar ? ` in bar ${note.bar}` : " in the upbeat"));
    fill(this.#line, lines.map(({ name }) => option(name, capitalised(name)))).value = line;
    fill(this.#length, Object.entries({ [note.length]: `${note.length} sixteenths`, ...LENGTHS }).map((each) => option(...each))).value = note.length;
    [this.#chord.value, this.#line.parentElement.hidden, this.#controls.hidden] = [note.chord, lines.length < 2, false];
    this.#chord.placeholder = note.sounding_chord;
    this.#showSyllables(line === "melody" ? note.syllables : []);
    this.#remark(known, id, this.#place);
  }

  #mark(line, { seconds }) {
    const { score } = this.#card, startsThen = (each) => Math.abs(parseFloat(each.dataset.at) - seconds) < 0.002;
    score.querySelector(".chosen")?.classList.remove("chosen");
    const element = [...score.querySelectorAll(`[data-line="${line}"]`)].find(startsThen);
    element?.classList.add("chosen");
    element?.closest(".line")?.scrollIntoView({ block: "nearest" });
  }

  #showSyllables(syllables) {
    if (this.#syllables.children.length !== syllables.length) {
      fill(this.#syllables, syllables.map((_, index) => field(syllables.length > 1 ? `Verse ${index + 1}` : "Syllable",
        el("input", { name: "syllable", onchange: ({ target }) => this.change({ syllable: target.value, verse: index + 1 }) }))));
    }
    this.#syllables.querySelectorAll("input").forEach((input, index) => (input.value = syllables[index]));
  }

  async #remark(known, id, place) {
    const { marks = {}, surprises = [] } = await (known[place.line] ??= get(`pieces/${id}/remarks/${place.line}`).catch(() => ({})));
    if (place !== this.#place) return;
    const own = marks[place.step] ?? [], say = (word, isOwn) => {
      const found = own.filter(isOwn), isOnTheBeat = found.some((mark) => mark.rule === "stable_beats"); // which says more
      const texts = [...new Set(found.filter((mark) => !(isOnTheBeat && mark.rule === "chord_tones")).map((mark) => mark.text))];
      return texts.length > 0 && el("p", {}, el(`b.${word.toLowerCase()}`, {}, `${word}: `), `${texts.join("; ")}.`);
    };
    const isSurprise = surprises.includes(place.step);
    fill(this.#said, say("Good", (mark) => mark.reward > 0), say("Weak", (mark) => mark.reward < 0),
      isSurprise && el("p", {}, "It is one of the least expected notes here."),
      !own.length && !isSurprise && el("p.hint", {}, "Nothing stands out about this note."));
    fill(this.#numbers, own.map(({ rule, reward }) => el("li", {}, el("code", {}, rule), ` ${signed(reward)}`)));
    this.#details.hidden = !own.length;
  }
}
