// A piece's score and its sound. The synthesizer and the lighting of notes are those of rltuner's own pages.
import { ask, get } from "./api.js";
import { el } from "./dom.js";

export class Track extends EventTarget {
  score = el("div.score");
  audio = null;
  #loading = null;
  #madeAs = "";

  // A blind track goes by `label`, and cannot be changed.
  constructor(piece, { label = null, isBlind = false } = {}) {
    super();
    Object.assign(this, { piece, label, isBlind });
  }

  get title() {
    return this.label ?? this.piece.title;
  }

  get isPlaying() {
    return this.audio?.paused === false;
  }

  load() {
    this.#loading ??= get(`pieces/${this.piece.id}`).then((piece) => this.#draw(piece), (error) => {
      this.#loading = null;
      throw error;
    });
    return this.#loading;
  }

  async change(fields) {
    this.#draw(await ask("PATCH", `pieces/${this.piece.id}`, fields));
  }

  // Makes the audio, unless it is already made that way.
  prepare(options) {
    if (this.#madeAs === JSON.stringify(options)) return;
    const { currentTime } = this.audio;
    this.release();
    this.audio.src = URL.createObjectURL(rltunerWav(this.piece.sound, options));
    Object.assign(this.audio, { loop: options.loop, currentTime });
    this.#madeAs = JSON.stringify(options);
  }

  release() {
    if (!this.#madeAs) return;
    this.audio.pause();
    URL.revokeObjectURL(this.audio.src);
    this.audio.removeAttribute("src");
    this.audio.load();
    this.#madeAs = "";
  }

  #draw(piece) {
    this.release();
    this.piece = piece;
    const lines = el("div.lines", { role: "img", "aria-label": `Score of ${this.title}` });
    lines.innerHTML = piece.lines.join(""); // the engraver's own SVG, in which it has escaped all text
    this.score.replaceChildren(lines);
    this.audio = el("audio");
    for (const name of ["play", "pause", "emptied"]) {
      this.audio.addEventListener(name, () => this.dispatchEvent(new Event("state")));
    }
    rltunerFollow(this.audio, this.score);
    this.dispatchEvent(new Event("drawn"));
  }
}
