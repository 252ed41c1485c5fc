// Several ways to rewrite a piece, each shown by the lines that differ, to hear and to take.
import { get } from "./api.js";
import { coverBars } from "./bars.js";
import { card } from "./card.js";
import { button, el, fill } from "./dom.js";

export class Ways {
  #list = el("div.paper");
  #asking = null;
  element = el("section.ways", { "aria-label": "Other ways", tabindex: -1, hidden: true },
    el("div.heading", {}, el("h2", {}, "Which way?"), button("quiet", () => this.show([]).then(this.onleave), "Keep it as it is")), this.#list);

  constructor(ontake, onleave) {
    Object.assign(this, { ontake, onleave });
  }

  // Gives their cards.
  async show(ids) {
    const asking = (this.#asking = Promise.all(ids.map((id) => get(`pieces/${id}/workings`)))), found = await asking;
    if (asking !== this.#asking) return [];
    const cards = found.map((workings, index) => this.#card(workings, index + 1));
    this.element.hidden = !cards.length;
    fill(this.#list, cards);
    await Promise.all(cards.map((each) => each.load()));
    return cards;
  }

  #card({ piece, bars, changed }, number) {
    const take = el("button.primary", { type: "button", "aria-label": `Take way ${number}`, onclick: () => this.ontake(piece.id) }, "Take it");
    const whole = card(piece, { label: `Way ${number}`, hasActions: false, more: take });
    whole.addEventListener("drawn", () => {
      if (!whole.offsetParent || !changed.length) return;
      const first = bars.findIndex((bar) => changed.includes(bar)), leadIn = whole.querySelectorAll(".measure")[Math.max(first - 1, 0)];
      whole.startSeconds = parseFloat(leadIn.querySelector("[data-at]")?.dataset.at ?? 0);
      coverBars(whole.score, bars, (bar) => el(changed.includes(bar) ? "div.bar.new" : "div.bar", {}, el("span", {}, String(bar))));
      // The first line has the style sheet and the note heads that the others use, so none is taken off the page.
      for (const line of whole.querySelectorAll(".line")) line.classList.toggle("unseen", !line.querySelector(".new"));
    });
    return whole;
  }
}
