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

  // `printed` has, for each bar of the score, the bars that it is played as. `changed` ones are marked as new.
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
        const bars = printed[measures.indexOf(measure)], staffLine = measure.querySelector(".staff > path").getBoundingClientRect();
        const cover = this.#button(bars, bars.some((bar) => changed.includes(bar)));
        Object.assign(cover.style, { left: percent(staffLine.left - whole.left), width: percent(staffLine.width) });
        line.insertBefore(cover, picture);
      }
    }
    const played = new Set(printed.flat());
    this.keep([...this.kept].filter((bar) => played.has(bar)));
  }

  keep(bars) {
    this.kept = new Set(bars);
    for (const { cover, bars: own } of this.#buttons) cover.setAttribute("aria-pressed", own.every((bar) => this.kept.has(bar)));
    this.onchange();
  }

  invert() {
    this.keep(this.#buttons.flatMap(({ bars }) => bars).filter((bar) => !this.kept.has(bar)));
  }

  #button(bars, isNew) {
    const index = this.#buttons.length, name = bars.map((bar) => bar || "pickup");
    const label = bars[0] ? `Keep bar ${name.join(" and ")}` : "Keep the pickup";
    const onclick = (event) => this.#toggle(index, event.shiftKey ? this.#last : index);
    const cover = el(isNew ? "button.bar.new" : "button.bar", { type: "button", "aria-label": label, onclick },
      el("span", {}, bars.join(" · ")));
    this.#buttons.push({ cover, bars });
    return cover;
  }

  #toggle(index, from) {
    const touched = this.#buttons.slice(Math.min(index, from), Math.max(index, from) + 1).flatMap(({ bars }) => bars);
    const wasKept = this.#buttons[index].bars.every((bar) => this.kept.has(bar));
    this.#last = index;
    this.keep(wasKept ? [...this.kept].filter((bar) => !touched.includes(bar)) : [...this.kept, ...touched]);
  }
}
