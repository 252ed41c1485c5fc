// A button behind each bar of a score, to choose the bars to keep.
import { el } from "./dom.js";

// [1, 2, 3, 8] as "1-3,8".
export function asRanges(bars) {
  const ranges = [];
  for (const bar of [...bars].sort((first, second) => first - second)) {
    if (ranges.at(-1)?.[1] === bar - 1) ranges.at(-1)[1] = bar;
    else ranges.push([bar, bar]);
  }
  return ranges.map(([first, last]) => (first === last ? first : `${first}-${last}`)).join(",");
}

export class BarPicker {
  kept = new Set();
  #buttons = [];
  #last = 0;

  constructor(onchange) {
    this.onchange = onchange;
  }

  // `printed` has, for each bar of the score, its number; the parts of a split bar share one. `changed` ones are marked as new.
  cover(score, printed, changed) {
    const measures = [...score.querySelectorAll(".measure")];
    this.#buttons = [];
    score.querySelector(".lines").removeAttribute("role"); // it now holds controls
    for (const picture of score.querySelectorAll(".lines > svg")) {
      const line = el("div.line");
      picture.replaceWith(line);
      line.append(picture);
      picture.setAttribute("aria-hidden", "true");
      const whole = picture.getBoundingClientRect(), percent = (pixels) => `${(100 * pixels) / whole.width}%`;
      for (const measure of picture.querySelectorAll(".measure")) {
        const bar = printed[measures.indexOf(measure)], staffLine = measure.querySelector(".staff > path").getBoundingClientRect();
        const cover = this.#button(bar, changed.includes(bar));
        Object.assign(cover.style, { left: percent(staffLine.left - whole.left), width: percent(staffLine.width) });
        line.insertBefore(cover, picture);
      }
    }
    this.keep([...this.kept].filter((bar) => printed.includes(bar)));
  }

  keep(bars) {
    this.kept = new Set(bars);
    for (const { cover, bar } of this.#buttons) cover.setAttribute("aria-pressed", this.kept.has(bar));
    this.onchange();
  }

  invert() {
    this.keep(this.#buttons.map(({ bar }) => bar).filter((bar) => !this.kept.has(bar)));
  }

  #button(bar, isNew) {
    const index = this.#buttons.length, label = bar ? `Keep bar ${bar}` : "Keep the pickup";
    const onclick = (event) => this.#toggle(index, event.shiftKey ? this.#last : index);
    const cover = el(isNew ? "button.bar.new" : "button.bar", { type: "button", "aria-label": label, onclick },
      el("span", {}, String(bar)));
    this.#buttons.push({ cover, bar });
    return cover;
  }

  #toggle(index, from) {
    const touched = this.#buttons.slice(Math.min(index, from), Math.max(index, from) + 1).map(({ bar }) => bar);
    const wasKept = this.kept.has(this.#buttons[index].bar);
    this.#last = index;
    this.keep(wasKept ? [...this.kept].filter((bar) => !touched.includes(bar)) : [...this.kept, ...touched]);
  }
}
