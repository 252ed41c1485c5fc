// Labelled controls. An empty value always means "not given", so that the defaults stay the API's own.
import { choices, get } from "./api.js";
import { capitalised, el, fill, withSigns } from "./dom.js";

const TONICS = "C C# Db D Eb E F F# Gb G Ab A Bb B".split(" ");
const METERS = "4/4 3/4 2/4 2/2 6/8 9/8 12/8".split(" ");
let fieldCount = 0;

export function field(label, control, hint) {
  control.id ||= `field-${++fieldCount}`;
  if (hint) control.setAttribute("aria-describedby", `${control.id}-hint`);
  return el("div.field", {}, el("label", { for: control.id }, label), control,
    hint && el("p.hint", { id: `${control.id}-hint` }, hint));
}

export const row = (...fields) => el("div.row", {}, fields);
export const option = (value, label = value) => el("option", { value }, label);
export const select = (name, ...options) => el("select", { name }, options);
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

export const voiceChips = () => ["bass", "alto"].map((voice) => chip("checkbox", "voices", voice, capitalised(voice)));
export const meterField = () => field("Metre", select("meter", option("", "Auto"), METERS.map((each) => option(each))));

// Two lists that give one value, `key`.
export function keyField() {
  const tonic = select(null, option("", "Auto"), TONICS.map((name) => option(name, withSigns(name))));
  const mode = select(null, choices.scales.map((name) => option(name)));
  const whole = el("input", { type: "hidden", name: "key" });
  tonic.addEventListener("change", () => (whole.value = tonic.value && `${tonic.value} ${mode.value}`));
  mode.addEventListener("change", () => (whole.value = `${(tonic.value ||= "C")} ${mode.value}`));
  whole.addEventListener("restore", () => {
    const [name, ...scale] = whole.value.split(" ");
    [tonic.value, mode.value] = [name, scale.join(" ") || choices.scales[0]];
  });
  return el("div.field", {}, el("div.row.key", {}, field("Key", tonic), field("Scale", mode)), whole);
}

export function instrumentOptions(valueOf) {
  return [...new Set(choices.instruments.map(([, family]) => family))].map((family) =>
    el("optgroup", { label: capitalised(family) },
      choices.instruments.map(([name, own], program) => own === family && option(valueOf(program, name), name))));
}

export const runLabel = (name) => name.replace(/^\.\/(checkpoints\/)?/, "");

export async function listModels(list, wanted = list.value) {
  const { shipped, runs } = await get("models");
  fill(list, option("", "The usual one"),
    runs.length > 0 && el("optgroup", { label: "Yours" }, runs.map((name) => option(name, runLabel(name)))),
    el("optgroup", { label: "Shipped" }, shipped.map((name) => option(name))));
  list.value = [...shipped, ...runs].includes(wanted) ? wanted : "";
}

// The control for a setting as it is declared, with its help.
export function declaredField({ name, kind, default: usual, help, choices: allowed }) {
  const label = capitalised(name.replaceAll("_", " ")), hint = capitalised(help);
  if (kind === "bool") return field(label, select(name, option("", "Auto"), option("true", "Yes"), option("false", "No")), hint);
  if (allowed.length) return field(label, select(name, option("", "Auto"), allowed.map((each) => option(each))), hint);
  return field(label, (kind === "str" ? text : number)(name, usual ?? ""), hint);
}

export function restore(whole, values) {
  for (const control of whole.querySelectorAll("[name]:not(button)")) {
    const value = String(values[control.name] ?? "");
    if (["checkbox", "radio"].includes(control.type)) control.checked = value.split(",").includes(control.value);
    else control.value = value;
    control.dispatchEvent(new Event("restore"));
  }
}

// A place to drop files on or to choose them with.
export function dropZone(label, hint, onfiles, multiple = false) {
  const accept = ".mid,.midi,.kar,.rmi,.smf,.abc,.musicxml,.xml,.mxl";
  const onchange = () => {
    onfiles([...input.files]);
    input.value = "";
  };
  const input = el("input.unseen", { type: "file", accept, multiple, onchange });
  return el("label.drop", {}, input, el("b", {}, label), el("span", {}, hint));
}
