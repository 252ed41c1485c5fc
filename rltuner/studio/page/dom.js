// Building the page. Children that are not elements become text, so nothing that a user wrote is ever markup.

const ICONS = {
  play: "M8 5.5v13l11-6.5z",
  pause: "M7 5.5h3v13H7zM14 5.5h3v13h-3z",
  star: "M12 3.5l2.6 5.5 6 .8-4.4 4.1 1.1 6-5.3-2.9-5.3 2.9 1.1-6L3.4 9.8l6-.8z",
  download: "M12 4v11M7.5 11l4.5 4.5 4.5-4.5M5 19.5h14",
  details: "M12 3.5a8.5 8.5 0 1 0 0 17 8.5 8.5 0 0 0 0-17M12 11v5M12 8v.1",
  rework: "M4.5 19.5l1-4.5L16 4.5 19.5 8 9 18.5zM13.5 7l3.5 3.5",
  loop: "M17 3.5l3 3-3 3M4 12v-1.5a4 4 0 0 1 4-4h12M7 20.5l-3-3 3-3M20 12v1.5a4 4 0 0 1-4 4H4",
  undo: "M8.5 5L4 9.5 8.5 14M4 9.5h10.5a5 5 0 0 1 0 10H11",
  redo: "M15.5 5L20 9.5 15.5 14M20 9.5H9.5a5 5 0 0 0 0 10H13",
  left: "M14.5 6l-6 6 6 6",
  right: "M9.5 6l6 6-6 6",
  up: "M6 14.5l6-6 6 6",
  down: "M6 9.5l6 6 6-6",
  bin: "M5 7h14M9.5 7V4.5h5V7M7 7l1 12.5h8L17 7",
  close: "M6.5 6.5l11 11M17.5 6.5l-11 11",
};

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

// `tag` may carry classes, as in "button.primary".
export function el(tag, attributes = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  return filled(document.createElement(name), { class: classes.join(" ") || null, ...attributes }, children);
}

export function svg(name, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", name), attributes, children);
}

// Replaces its children. Lists are flattened, and false and null are left out.
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child !== false && child != null));
  return element;
}

export function icon(name) {
  return svg("svg", { class: `icon icon-${name}`, viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: ICONS[name] }));
}

export function button(kind, onclick, ...children) {
  return el(kind ? `button.${kind}` : "button", { type: "button", onclick }, children);
}

export function iconButton(name, label, onclick) {
  return el("button.round", { type: "button", title: label, "aria-label": label, onclick }, icon(name));
}

// For what is hard to take back: it acts on a second press.
export function sureButton(label, question, onclick) {
  const whole = button("quiet", () => (whole.textContent === question ? (reset(), onclick()) : (whole.textContent = question)), label);
  const reset = () => (whole.textContent = label);
  whole.addEventListener("blur", reset);
  return whole;
}

export const folded = (summary, ...children) => el("details.more", {}, el("summary", {}, summary), children);
export const key = (name) => el("kbd", { "aria-hidden": "true" }, name);
export const counted = (count, thing) => `${count.toLocaleString("en")} ${thing}${count === 1 ? "" : "s"}`;
export const capitalised = (text) => text[0].toUpperCase() + text.slice(1);
export const withSigns = (name) => name[0] + name.slice(1).replaceAll("#", "♯").replaceAll("b", "♭");
export const isPressed = (element) => element.getAttribute("aria-pressed") === "true";

export function empty(heading, text, ...more) {
  return el("div.empty", {}, el("div.stave", { "aria-hidden": "true" }), el("h2", {}, heading), el("p", {}, text), more);
}

export function screen(name, side, stage) {
  return el("section.screen", { id: `${name}-screen`, hidden: true },
    el("h1.unseen", {}, capitalised(name)), el("div.side", {}, side), el("div.stage", {}, stage));
}

// Shows `commandLine` in `place`, and puts it on the clipboard where the browser allows.
export async function offerCommand(place, commandLine, ...remarks) {
  const isCopied = await navigator.clipboard?.writeText(commandLine).then(() => true, () => false);
  const said = [isCopied ? "Copied." : "Select it and copy it.", "Run it in the studio's folder.", ...remarks];
  fill(place, el("div.command", {}, el("code", {}, commandLine), el("p", { role: "status" }, said.filter(Boolean).join(" "))));
}
