// What the rules say of one note.
import { attempt, get, remarks } from "./api.js";
import { capitalised, el, fill, iconButton, withSigns } from "./dom.js";

const signed = (reward) => `${reward < 0 ? "−" : "+"}${Math.abs(reward).toFixed(2)}`;

export class Inspector {
  #said = el("div.said", { "aria-live": "polite" });
  #notes = null;
  #index = -1;
  #track = null;
  element = el("aside.inspector", { "aria-label": "What the rules say" },
    el("div.steps", {}, iconButton("left", "Previous note", () => this.step(-1)), iconButton("right", "Next note", () => this.step(1))),
    el("div", {}, this.#said, remarks()));

  watch(track) {
    [this.#track, this.#notes, this.#index] = [track, null, -1];
    fill(this.#said, el("p.hint", {}, "Click a note, or step through them with ← and →, to see what the rules say of it."));
  }

  // `element` is a note of the score. One of another staff stands for the melody's note above it.
  explain(element) {
    const seconds = parseFloat(element.dataset.at) + 0.002;
    return this.#choose((notes) => notes.findLastIndex((note) => note.seconds <= seconds));
  }

  step(by) {
    if (this.#track) this.#choose(() => this.#index + by);
  }

  #choose(indexIn) {
    const track = this.#track;
    return attempt(this.element, async () => {
      const answer = this.#notes ?? (await get(`pieces/${track.piece.id}/notes`));
      if (track !== this.#track) return;
      this.#notes = answer;
      this.#index = Math.max(0, Math.min(indexIn(answer.notes), answer.notes.length - 1));
      this.#show(answer.notes[this.#index]);
    });
  }

  #show({ name, bar, seconds, marks, surprise }) {
    const { score } = this.#track;
    score.querySelector(".chosen")?.classList.remove("chosen");
    const melody = [...score.querySelectorAll(".measure")].flatMap((each) => [...each.querySelectorAll("[data-at]")]);
    const startsThen = (each) => each.dataset.at.split(" ").some((time, index) => index % 2 === 0 && Math.abs(time - seconds) < 0.002);
    const element = melody.find(startsThen);
    element?.classList.add("chosen");
    element?.closest(".line").scrollIntoView({ block: "nearest" });
    const words = (text) => capitalised(text.slice(text.indexOf(": ") + 2)); // less the place, which the heading has
    const lines = marks.map(({ rule, reward, text }) => el("li", {},
      el(reward > 0 ? "b.paid" : "b.charged", {}, signed(reward)), el("span", {}, words(text)), el("code", {}, rule)));
    fill(this.#said, el("h3", {}, withSigns(name), el("span", {}, bar ? ` in bar ${bar}` : " in the pickup")),
      lines.length ? el("ul", {}, lines) : el("p.hint", {}, "No rule pays or charges for this note."),
      surprise && el("p.hint", {}, `One of the piece's rarest notes. ${words(surprise)}.`));
  }
}
