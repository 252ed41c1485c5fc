// The forms that rewrite, arrange and transpose the piece in Rework.
import { clearRemarks, form, valuesOf } from "./api.js";
import { BarPicker } from "./bars.js";
import { button, el, withSigns } from "./dom.js";
import { TONICS, field, instrumentOptions, named, option, playersField, restore, select, text, voicesField } from "./fields.js";
import { tasteFields } from "./tastes.js";

// `rewrite(fields)` and `change(action, fields)` do the work. It has `picker` and `showFor(piece, isAnother)`.
export function toolForms(rewrite, change) {
  const bars = text("bars", "Click them, or type 5-8"), picker = new BarPicker(bars), tastes = tasteFields();
  const writer = el("form.tool", {}, tastes), withTaste = (fields) => rewrite({ ...fields, ...valuesOf(writer) });
  const amount = el("input", { type: "range", name: "vary", min: 0.1, max: 0.9, step: 0.1, value: 0.3 });
  const tick = (name, label) => el("label.tick", {}, el("input", { type: "checkbox", name, value: "true" }), label);
  const arranging = form("tool",
    ({ find, chords, voices = "none", accompaniment = "none" }) => change("arrange", { voices, accompaniment, chords: chords ?? (find && "auto") }),
    el("h2", {}, "Arrange"), voicesField(), playersField(), tick("find", "Find new chords"), named(text("chords", "Or type them: Am F | C G")),
    el("div.buttons", {}, el("button", {}, "Arrange it")));
  const transposing = form("tool", (fields) => change("transpose", fields),
    el("h2", {}, "Transpose"),
    el("div.row.key", {}, field("To key", select("transpose", option("", "Same"), TONICS.map((name) => option(name, withSigns(name))))),
      named(select("instrument", option("", "The same"), instrumentOptions((_, name) => name)))),
    tick("concert_pitch", "Print it at concert pitch"), el("div.buttons", {}, el("button", {}, "Transpose it")));
  const whole = el("fieldset.tools", { disabled: true },
    form("tool", withTaste, el("h2", {}, "Rewrite"), field("Bars to write anew", bars),
      el("div.buttons", {}, el("button.primary", {}, "Hear other ways"),
        button("quiet", () => picker.invert(), "Invert"), button("quiet", () => picker.select([]), "Clear"))),
    form("tool", ({ vary, keep_rhythm: keepRhythm }) => withTaste(keepRhythm ? { keep_rhythm: true } : { vary }),
      el("h2", {}, "Vary"), field("How far from the original", amount),
      el("div.buttons", {}, el("button", {}, "Vary it"), el("button", { name: "keep_rhythm", value: "true" }, "Keep only the rhythm"))),
    writer, arranging, transposing);

  whole.picker = picker;
  whole.showFor = (piece, isAnother) => {
    whole.disabled = false;
    restore(arranging, { voices: piece.voices.join(), accompaniment: piece.players.join() });
    restore(transposing, {});
    if (!isAnother) return;
    clearRemarks(whole);
    picker.select([]);
    restore(writer, piece.source);
    return tastes.list();
  };
  return whole;
}
