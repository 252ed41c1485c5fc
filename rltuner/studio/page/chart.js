// A reward curve: training in the background, and the evaluations over it.
import { el, svg } from "./dom.js";

const WIDTH = 360, HEIGHT = 190, LEFT = 40, RIGHT = 14, TOP = 10, BOTTOM = 24;
const short = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 }).format;

// Round numbers from at or below `low` to at or above `high`.
function ticks(low, high) {
  const rough = (high - low || 1) / 4, power = 10 ** Math.floor(Math.log10(rough));
  const gap = [1, 2, 5, 10].find((each) => each * power >= rough) * power;
  const first = Math.floor(low / gap), count = Math.max(Math.ceil(high / gap) - first, 1) + 1;
  return Array.from({ length: count }, (_, index) => (first + index) * gap);
}

export function chart({ label, train = [], eval: evaluated }, checkpoints) {
  const points = [...train, ...evaluated], values = points.map(([, value]) => value);
  if (!evaluated.length) return null;
  const lastStep = Math.max(...points.map(([step]) => step), ...checkpoints, 1), levels = ticks(Math.min(...values), Math.max(...values));
  const x = (step) => LEFT + ((WIDTH - LEFT - RIGHT) * step) / lastStep;
  const y = (value) => HEIGHT - BOTTOM - ((HEIGHT - BOTTOM - TOP) * (value - levels[0])) / (levels.at(-1) - levels[0]);
  const line = (kind, series) => svg("polyline", { class: kind, points: series.map(([step, value]) => `${x(step)},${y(value)}`).join(" ") });
  const [first, last] = [evaluated[0], evaluated.at(-1)].map(([, value]) => value.toFixed(1).replace(/^-(?!0\.0)/, "−").replace("-", ""));
  return el("figure.chart", {}, el("figcaption", {}, label, el("b", {}, `${first} → ${last}`)),
    svg("svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": `${label} went from ${first} to ${last}` },
      levels.map((level) => [svg("path", { class: "grid", d: `M${LEFT} ${y(level)}H${WIDTH - RIGHT}` }),
        svg("text", { x: LEFT - 6, y: y(level) + 4, "text-anchor": "end" }, short(level))]),
      ticks(0, lastStep).filter((step) => step <= lastStep).map((step) => svg("text", { x: x(step), y: HEIGHT - 5, "text-anchor": "middle" }, short(step))),
      checkpoints.map((step) => svg("path", { class: "checkpoint", d: `M${x(step)} ${TOP}V${HEIGHT - BOTTOM}` })),
      line("train", train), line("eval", evaluated),
      evaluated.length < 30 && evaluated.map(([step, value]) => svg("circle", { cx: x(step), cy: y(value), r: 2.6 }))));
}

// How a tuning is going, with no figures. Each point is the mean of those near it, since a round may be all of one style.
export function progressChart(points, lastStep) {
  const reach = Math.ceil(points.length / 10);
  const means = points.map((_, index) => points.slice(Math.max(index - reach, 0), index + reach + 1))
    .map((near) => near.reduce((sum, [, value]) => sum + value, 0) / near.length);
  const [low, high] = [Math.min(...means), Math.max(...means)];
  const line = points.map(([step], index) => `${WIDTH * Math.min(step / lastStep, 1)},${TOP + (100 * (high - means[index])) / (high - low || 1)}`);
  return el("figure.chart.progress", {}, el("figcaption", {}, "How well it does what it is taught"),
    svg("svg", { viewBox: `0 0 ${WIDTH} 120`, role: "img", "aria-label": "Its progress from the start of the tuning to the end" },
      svg("path", { class: "grid", d: `M0 0V119H${WIDTH}` }), svg("polyline", { points: line.join(" ") })));
}
