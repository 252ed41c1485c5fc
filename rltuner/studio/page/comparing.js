// Before and after, blind: which was which is told only after a whole set of pairs.
import { ask, attempt, post, remarks } from "./api.js";
import { card } from "./card.js";
import { button, el, empty, fill, key } from "./dom.js";
import { pause, play } from "./transport.js";

const LETTERS = ["A", "B"];
const SURE_BELOW = 0.05;

export function tally({ preferred, compared }) {
  return `You chose the tuned one in ${preferred} of ${compared} pairs`;
}

function meaning({ preferred, compared, by_chance: byChance }) {
  if (2 * preferred <= compared) return "So it has not caught your taste yet. Rate some more melodies, and tune again.";
  const odds = `Guessing does as well ${byChance < 0.01 ? "under 1" : Math.round(100 * byChance)}% of the time`;
  return byChance < SURE_BELOW ? `${odds}, so it has very likely caught your taste.` : `${odds}; more pairs would tell.`;
}

export class Comparing {
  #path = "";
  #lesson = "";
  #pair = null;
  #cards = [];
  #title = el("h2");
  #body = el("div");
  element = el("section.comparing", { "aria-label": "Compare", tabindex: -1, hidden: true },
    el("div.heading", {}, this.#title, button("quiet", () => this.onleave(), "Back to rating")), this.#body, remarks());
  keys = {
    a: () => this.#hear(0), b: () => this.#hear(1), arrowleft: () => this.#choose(0), arrowright: () => this.#choose(1),
  };

  // `lessonNow(name)` fetches a lesson with its tally.
  constructor(lessonNow, onleave) {
    Object.assign(this, { lessonNow, onleave });
  }

  start(path, lesson) {
    [this.#path, this.#lesson] = [path, lesson];
    fill(this.#body);
    RltunerPlayback.wake();
    this.element.focus();
    return attempt(this.element, () => this.#next());
  }

  #hear(side) {
    if (this.#pair) play(this.#cards[side], 0);
  }

  async #next() {
    const pair = await post(`${this.#path}/pairs`, { lesson: this.#lesson });
    const cards = pair.pieces.map((id, side) => card({ id }, { label: `Melody ${LETTERS[side]}`, isBlind: true }));
    await Promise.all(cards.map((each) => each.load()));
    [this.#pair, this.#cards] = [pair, cards];
    fill(this.#title, "Which do you prefer? ", el("span", {}, `Pair ${pair.number} of ${pair.of}`));
    const choice = (side) => button("more", () => this.#choose(side), !side && key("←"), `I prefer ${LETTERS[side]}`, side > 0 && key("→"));
    fill(this.#body, el("div.pair", {}, cards.map((each, side) => el("div", {}, each, el("div.verdicts", {}, choice(side))))),
      el("p.hint", {}, `One is from ${this.#lesson}, and one from the model that you had before any teaching. Press A or B to hear each.`));
    this.element.focus({ preventScroll: true });
    cards[0].addEventListener("ended", () => this.#pair === pair && this.#hear(1), { once: true });
    this.#hear(0);
  }

  #choose(side) {
    if (!this.#pair || this.element.hasAttribute("aria-busy")) return;
    attempt(this.element, async () => {
      const { id, number, of } = this.#pair;
      await ask("PUT", `${this.#path}/pairs/${id}`, { lesson: this.#lesson, chosen: side });
      if (number < of) return this.#next();
      this.#pair = null;
      pause();
      const lesson = await this.lessonNow(this.#lesson);
      fill(this.#title, "The comparison");
      fill(this.#body, empty(tally(lesson), meaning(lesson), el("div.buttons", {},
        button("primary", () => this.onleave(), "Rate some more"),
        button("", () => this.start(this.#path, this.#lesson), "Compare again"))));
      this.element.focus({ preventScroll: true });
    });
  }
}
