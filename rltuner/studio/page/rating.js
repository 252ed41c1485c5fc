// One melody at a time, to rate. The next ones are fetched while this one plays.
import { ask, attempt, post, remarks } from "./api.js";
import { card } from "./card.js";
import { button, el, fill, icon, key } from "./dom.js";
import { offer, play } from "./transport.js";

export class Rating {
  #path = "";
  #queue = [];
  #fetching = null;
  #shown = null;
  #rated = [];
  #turn = 0; // how many have been offered, by which the styles take turns
  #instrument = null; // that the listener chose last
  #paper = el("div.offer");
  #undoButton = button("quiet", () => this.undo(), icon("undo"), "Undo", key("U"));
  element = el("section.rating", { "aria-label": "Rate", tabindex: -1 },
    el("div.heading", {}, el("h2", {}, "Would you like more like this?"), this.#undoButton), this.#paper,
    el("div.verdicts", {},
      this.#verdict("less", key("←"), "Less like this"), this.#verdict("skip", "Skip", key("↓")),
      this.#verdict("more", "More like this", key("→"))),
    remarks());
  keys = {
    arrowleft: () => this.rate("less"), arrowright: () => this.rate("more"), arrowdown: () => this.rate("skip"),
    u: () => this.undo(),
  };

  constructor(onchange) {
    this.onchange = onchange;
  }

  // Begins afresh, for the taste at `path`.
  start(path, turn) {
    [this.#path, this.#turn, this.#queue, this.#fetching, this.#shown, this.#rated] = [path, turn, [], null, null, []];
    fill(this.#paper);
    return attempt(this.element, () => this.#next(offer));
  }

  // Puts its melody back in the player, which another screen may have used.
  resume() {
    if (this.#shown && !this.element.hidden) offer(this.#shown);
  }

  rate(verdict) {
    if (this.element.hasAttribute("aria-busy")) return;
    RltunerPlayback.wake();
    attempt(this.element, async () => {
      if (this.#shown) {
        await ask("PUT", `${this.#path}/ratings/${this.#shown.dataset.piece}`, { verdict });
        this.#rated.push(this.#shown);
        this.#shown = null;
        this.onchange();
      }
      await this.#next(play);
    });
  }

  undo() {
    if (this.element.hasAttribute("aria-busy") || !this.#rated.length) return;
    attempt(this.element, async () => {
      await ask("DELETE", `${this.#path}/ratings/${this.#rated.at(-1).dataset.piece}`);
      this.#queue.unshift(...[this.#rated.pop(), this.#shown].filter(Boolean));
      this.onchange();
      await this.#next(play);
    });
  }

  #verdict(verdict, ...label) {
    return button(verdict, () => this.rate(verdict), label);
  }

  #fetch() {
    const queue = this.#queue;
    this.#fetching ??= post(`${this.#path}/offers`, { turn: this.#turn, instrument: this.#instrument })
      .then(({ pieces }) => {
        queue.push(...pieces.map((piece) => card(piece)));
        this.#turn += pieces.length;
      })
      .finally(() => queue === this.#queue && (this.#fetching = null));
    return this.#fetching;
  }

  async #next(present) {
    const queue = this.#queue;
    this.#undoButton.disabled = !this.#rated.length;
    if (!queue.length) await this.#fetch();
    const [next] = queue;
    await next.load();
    if (this.#instrument !== null && next.piece.instrument !== Number(this.#instrument)) {
      next.draw(await ask("PATCH", `pieces/${next.piece.id}`, { instrument: this.#instrument }));
    }
    if (queue !== this.#queue) return; // it has been started afresh meanwhile
    next.addEventListener("replayed", ({ detail }) => (this.#instrument = detail.instrument ?? this.#instrument));
    fill(this.#paper, (this.#shown = queue.shift()));
    if (this.element.offsetParent) present(next);
    if (!queue.length) this.#fetch().catch(() => {}); // a failure comes again, and is shown, at the next rating
  }
}
