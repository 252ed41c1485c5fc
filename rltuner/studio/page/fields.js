// Labelled controls. An empty value always means "not given", so that the defaults stay the API's own.
import { choices } from "./api.js";
import { capitalised, el, withSigns } from "./dom.js";

export const TONICS = "C C# Db D Eb E F F# Gb G Ab A Bb B".split(" ");
const METERS = "4/4 3/4 2/4 2/2 6/8 9/8 12/8".split(" ");
let fieldCount = 0;

export function field(label, control, hint) {
  control.id ||= `field-${++fieldCount}`;
  if (hint) control.setAttribute("aria-describedby", `${control.id}-hint`);
  return el("div.field", {}, el("label", { for: control.id }, label), control,
    hint && el("p.hint", { id: `${control.id}-hint` }, hint));
}

// Under the label that the server's messages call it by.
export const named = (control, hint) => field(choices.labels[control.name], control, hint);
export const row = (...fields) => el("div.row", {}, fields);
export const option = (value, label = value) => el("option", { value }, label);
export const select = (name, ...options) => el("select", { name }, options);
export const auto = (name, ...options) => select(name, option("", "Auto"), options);
export const yesOrNo = (name) => auto(name, option("true", "Yes"), option("false", "No"));
export const text = (name, placeholder = "") => el("input", { name, placeholder, spellcheck: "false" });

export function number(name, placeholder = "") {
  return el("input", { name, placeholder, inputmode: "decimal" }); // the server reads it, and words any error
}

export function chip(type, name, value, label, checked = false) {
  return el("label.chip", {}, el("input", { type, name, value, checked }), el("span", {}, label));
}

export function chips(legend, ...each) {
  return el("fieldset.field", {}, el("legend", {}, legend), el("div.chips", {}, each));
}

export function voicesField() {
  const voices = ["alto", "tenor", "bass"].map((voice) => chip("checkbox", "voices", voice, capitalised(voice)));
  const boxes = voices.map((each) => each.firstChild), all = chip("checkbox", null, "", "Four parts");
  all.addEventListener("input", () => boxes.forEach((box) => (box.checked = all.firstChild.checked)));
  for (const box of boxes) {
    for (const kind of ["input", "restore"]) box.addEventListener(kind, () => (all.firstChild.checked = boxes.every((each) => each.checked)));
  }
  return chips(choices.labels.voices, voices, all);
}

export const playersField = () => chips(choices.labels.accompaniment, choices.players.map(([name, title]) => chip("checkbox", "accompaniment", name, title)));
export const meterField = () => named(auto("meter", METERS.map((each) => option(each))));

// Two lists. They give `key`, or `mode` where only the scale is chosen.
export function keyField() {
  const tonic = auto(null, TONICS.map((name) => option(name, withSigns(name)))), scale = auto(null, choices.scales.map((name) => option(name)));
  const [whole, mode] = ["key", "mode"].map((name) => el("input", { type: "hidden", name }));
  const lists = el("fieldset.field", {}, el("div.row.key", {}, field("Key", tonic), field("Scale", scale)), whole, mode);
  lists.addEventListener("input", () => ([whole.value, mode.value] = tonic.value ? [`${tonic.value} ${scale.value}`.trim(), ""] : ["", scale.value]));
  mode.addEventListener("restore", () => {
    const [name, ...words] = whole.value.split(" ");
    [tonic.value, scale.value] = TONICS.includes(name) ? [name, words.join(" ")] : ["", mode.value];
  });
  return lists;
}

export function instrumentOptions(valueOf) {
  return [...new Set(choices.instruments.map(([, family]) => family))].map((family) =>
    el("optgroup", { label: capitalised(family) },
      choices.instruments.map(([name, own], program) => own === family && option(valueOf(program, name), name))));
}

export function restore(whole, values) {
  for (const control of whole.querySelectorAll("[name]:not(button)")) {
    const value = String(values[control.name] ?? control.dataset.usual ?? "");
    if (["checkbox", "radio"].includes(control.type)) control.checked = value.split(",").includes(control.value);
    else control.value = value;
    // A list has no such choice where the value came from elsewhere, and it must not be in force unseen.
    if (control.selectedIndex === -1) control.add(Object.assign(option(value), { selected: true }));
    control.dispatchEvent(new Event("restore"));
  }
}

// A place to drop files on or to choose them with.
export function dropZone(label, hint, onfiles) {
  const accept = ".mid,.midi,.kar,.rmi,.smf,.abc,.musicxml,.xml,.mxl";
  const onchange = () => {
    onfiles([...input.files]);
    input.value = "";
  };
  const input = el("input.unseen", { type: "file", accept, multiple: true, onchange });
  return el("label.drop", {}, input, el("b", {}, label), el("span", {}, hint));
}
