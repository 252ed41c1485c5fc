// The form that asks for a sheet. All that is set shows above its button, where it can be taken back.
import { choices, clearRemarks, form, remarks, valuesOf } from "./api.js";
import { button, capitalised, el, fill, folded, icon, key } from "./dom.js";
import {
  auto, chip, chips, field, instrumentOptions, keyField, meterField, named, number, option, playersField, restore, row,
  select, text, voicesField, yesOrNo,
} from "./fields.js";
import { tasteFields } from "./tastes.js";

const FORMS = ["A", "AB", "ABA", "AABB", "AABA", "AABC", "ABAC", "Verse Chorus Verse Chorus"];
const LENGTHS = ["sixteenth", "eighth", "dotted-eighth", "quarter", "dotted-quarter", "half", "dotted-half", "whole"];
const GRADES = ["1", "2", "3", "4", "5", "1-3", "3-5", "1-5"];
const LEAPS = { 2: "A step", 4: "A third", 5: "A fourth", 7: "A fifth", 9: "A sixth", 12: "An octave" };
const DRAFT = "order";
const spaced = (name) => capitalised(name.replaceAll("-", " "));

// It has `put(values)`, `listModels()` and `hasDraft`.
export function orderForm(compose) {
  const styles = choices.styles.map((style) => chip("radio", "style", style, spaced(style))), any = chip("radio", "style", "", "Any", true);
  const isASet = el("input", { type: "checkbox", oninput: showSet }), oneKey = keyField(), keys = el("fieldset", {}, field("Keys", text("key", "D, G, Em")));
  const details = folded("Details", el("div.fields", {},
    named(number("temperature", 1), "The sampling temperature: 0 always takes the likeliest note, and above 1 is wilder"),
    named(number("best_of", 1), "Write this many for each piece, and keep the one that the rules like best"),
    named(number("seed"), "The same seed gives the same sheet every time")));
  const tastes = tasteFields(() => details.open), inForce = el("div.chips.in-force", { role: "group", "aria-label": "What is set" });
  const whole = form("order", compose,
    el("div.fields", {},
      chips("Style", any, styles), el("label.tick", {}, isASet, "Make a set, in several styles or keys"), oneKey, keys,
      row(meterField(), named(el("input", { name: "form", placeholder: "Auto", list: "forms" })), named(number("bars", "Auto"))),
      el("datalist", { id: "forms" }, FORMS.map((each) => option(each))),
      named(el("textarea", { name: "lyrics", rows: 2, placeholder: "Type or paste words, to get a song.\nAn empty line starts a verse." })),
      named(text("chords", "Am F | C G, I V vi IV, or auto")), voicesField(), playersField(),
      el("div.row.wide-first", {}, named(auto("instrument", instrumentOptions((_, name) => name))), named(number("tempo", "Auto"))),
      el("label.tick", {}, el("input", { type: "checkbox", name: "concert_pitch", value: "true" }), "Print it at concert pitch"),
      row(named(text("range", "C4-G5")), named(select("grade", option("", "None"), GRADES.map((each) => option(each, each.replace("-", " to "))))),
        named(number("count", 4))),
      chips("Note lengths, if only some", LENGTHS.map((name) => chip("checkbox", "lengths", name, spaced(name)))),
      row(["pickup", "swing", "loop"].map((name) => named(yesOrNo(name)))), tastes, named(text("title")),
      folded("More settings", el("div.fields", {},
        row(named(auto("density", option("sparse", "Few"), option("normal", "As usual"), option("busy", "Many"))),
          named(auto("max_leap", Object.entries(LEAPS).map((each) => option(...each))))),
        row(named(text("hymn_meter", "8.6.8.6")), named(yesOrNo("end_on_tonic"))), named(text("scale", "C D E G A")))),
      details),
    el("div.go", {}, inForce, remarks(), el("button.primary", {}, "Compose", key("C"))));

  function showSet() {
    for (const each of [any, ...styles]) each.firstChild.type = isASet.checked ? "checkbox" : "radio";
    any.firstChild.checked = !styles.some((each) => each.firstChild.checked);
    any.hidden = oneKey.hidden = oneKey.disabled = isASet.checked;
    keys.hidden = keys.disabled = !isASet.checked;
  }

  function inWords(name, value) {
    const control = whole.querySelector(`[name="${name}"]:enabled`), ticked = [...whole.querySelectorAll(`.chip [name="${name}"]:checked`)];
    if (ticked.length) return ticked.map((box) => box.nextSibling.textContent).join(", ");
    return control.selectedOptions?.[0].textContent ?? (value === "true" ? "Yes" : value);
  }

  function showInForce() {
    const values = valuesOf(whole), set = Object.entries(values).filter(([name, value]) => !(name.endsWith("strength") && value === "1"));
    const reset = (kept) => () => {
      whole.put(kept);
      whole.querySelector(".go .primary").focus();
    };
    fill(inForce, set.map(([name, value]) => el("button", { type: "button", title: `Reset ${choices.labels[name]}`, onclick: reset({ ...values, [name]: null }) },
      el("span", {}, `${choices.labels[name]}: ${inWords(name, value)}`), icon("close"))), set.length > 1 && button("quiet", reset({}), "Reset all"));
    sessionStorage.setItem(DRAFT, JSON.stringify(values));
  }

  whole.put = (values) => {
    isASet.checked = `${values.style}`.includes(",") || /[,;]| and | [A-G]/.test(values.key ?? "");
    showSet();
    restore(whole, values);
    clearRemarks(whole);
    showInForce();
  };
  whole.listModels = tastes.list;
  whole.hasDraft = DRAFT in sessionStorage;
  whole.put(JSON.parse(sessionStorage.getItem(DRAFT) ?? "{}"));
  whole.addEventListener("input", showInForce);
  details.addEventListener("toggle", () => tastes.list().catch(() => {}));
  return whole;
}
