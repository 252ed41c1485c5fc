// The bars of a score: a button behind each, to select them.
import { el } from "./dom.js";

// [1, 2, 3, 8] as "1-3, 8".
function asRanges(bars) {
  const ranges = [];
  for (const bar of [...bars].sort((first, second) => first - second)) {
    if (ranges.at(-1)?.[1] === bar - 1) ranges.at(-1)[1] = bar;
    else ranges.push([bar, bar]);
  }
  return ranges.map(([first, last]) => (first === last ? first : `${first}-${last}`)).join(", ");
}

// Lays `cover(bar, index)` behind each bar. `printed` has their numbers; the parts of a split bar share one. Bars can be
// measured only while they are on the screen.
export function coverBars(score, printed, cover) {
  const measures = [...score.querySelectorAll(".measure")], placed = [];
  for (const picture of score.querySelectorAll(".lines > svg")) {
    const whole = picture.getBoundingClientRect(), percent = (pixels) => `${(100 * pixels) / whole.width}%`;
    placed.push([picture, [...picture.querySelectorAll(".measure")].map((measure) => {
      const index = measures.indexOf(measure), { left, width } = measure.querySelector(".staff > path").getBoundingClientRect();
      const element = cover(printed[index], index);
      Object.assign(element.style, { left: percent(left - whole.left), width: percent(width) });
      return element;
    })]);
  }
  for (const [picture, covers] of placed) {
    const line = el("div.line", {}, covers);
    picture.replaceWith(line);
    line.append(picture);
  }
}

// The note whose head a click is on or near. A finger is wider than a note, and a half note is hollow.
export function noteAt({ target, clientX, clientY }) {
  const REACH_PIXELS = 9, heads = [...(target.closest(".line")?.querySelectorAll("[data-at] .notehead") ?? [])];
  const distances = heads.map((head) => {
    const { x, y, width, height } = head.getBoundingClientRect();
    return Math.hypot(x + width / 2 - clientX, y + height / 2 - clientY);
  });
  const least = Math.min(...distances);
  return least < REACH_PIXELS ? heads[distances.indexOf(least)].closest("[data-at]") : target.closest("[data-at]");
}

// `input` has the selection as text, and is the way to select by keyboard.
export class BarPicker {
  #covers = [];
  #last = 0;

  constructor(input) {
    this.input = input;
    input.addEventListener("input", () => this.#show());
  }

  cover(score, printed, changed) {
    this.#covers = [];
    coverBars(score, printed, (bar, index) => {
      const onclick = (event) => this.#toggle(index, event.shiftKey ? this.#last : index);
      const cover = el(changed.includes(bar) ? "div.bar.new" : "div.bar", { "data-bar": bar, onclick }, el("span", {}, String(bar)));
      this.#covers.push(cover);
      return cover;
    });
    this.#show();
  }

  select(bars) {
    this.input.value = asRanges(new Set(bars));
    this.#show();
  }

  invert() {
    this.select(this.#bars().filter((bar) => !this.#has(bar)));
  }

  #bars() {
    return this.#covers.map((cover) => Number(cover.dataset.bar));
  }

  #has(bar) {
    return [...this.input.value.matchAll(/(\d+)(?:\s*[-–—]\s*(\d+))?/g)].some(([, first, last = first]) => first <= bar && bar <= last);
  }

  #show() {
    for (const cover of this.#covers) cover.classList.toggle("selected", this.#has(Number(cover.dataset.bar)));
  }

  #toggle(index, from) {
    const bars = this.#bars(), touched = bars.slice(Math.min(index, from), Math.max(index, from) + 1), selects = !this.#has(bars[index]);
    this.#last = index;
    this.select(bars.filter((bar) => (touched.includes(bar) ? selects : this.#has(bar))));
  }
}
