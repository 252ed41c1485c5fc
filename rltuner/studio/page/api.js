// Asking the server, and showing what it refuses beside the cause.
import { el, fill } from "./dom.js";

const TOKEN = new URLSearchParams(location.search).get("token");
const GONE = "The studio does not answer; try again. If it has ended, start it and open its new address: your work is saved";

export class Refusal extends Error {
  constructor(message, field = null, detail = null) {
    super(message);
    Object.assign(this, { field, detail });
  }
}

async function send(method, path, body) {
  const isJson = body !== undefined && !(body instanceof Blob);
  const headers = { "X-Studio-Token": TOKEN, ...(isJson && { "Content-Type": "application/json" }) };
  const response = await fetch(`/api/${path}`, { method, headers, body: isJson ? JSON.stringify(body) : body })
    .catch(() => Promise.reject(new Refusal(GONE)));
  if (response.ok) return response;
  const { error, field, detail } = await response.json().catch(() => ({ error: response.statusText }));
  throw new Refusal(error, field, detail);
}

export const ask = async (method, path, body) => (await send(method, path, body)).json();
export const get = (path) => ask("GET", path);
export const post = (path, body = {}) => ask("POST", path, body);
export const choices = JSON.parse(document.body.dataset.choices);

export async function instrumentFile(name) {
  const response = await fetch(new URL(name, import.meta.url)).catch(() => null);
  if (!response?.ok) throw new Refusal(GONE);
  return response.arrayBuffer();
}

export async function upload(path, file, query = {}) {
  if (file.size > choices.upload.most_bytes) throw new Refusal(`${file.name}: ${choices.upload.too_large}`);
  const bytes = await file.arrayBuffer()
    .catch(() => Promise.reject(new Refusal(`${file.name} cannot be read; if it is a folder, drop the files in it`)));
  return post(`${path}?${new URLSearchParams({ ...query, name: file.name })}`, new Blob([bytes]));
}

export async function download(path, name) {
  const href = URL.createObjectURL(await (await send("GET", path)).blob());
  el("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

// `detail` is the same message as the command line words it.
export function errorLine(text, detail = null) {
  const isOther = Boolean(detail) && detail.toLowerCase() !== text.toLowerCase();
  return el("div.error", {}, el("p", { role: "alert" }, text), isOther && el("details.more", {}, el("summary", {}, "Details"), el("p", {}, detail)));
}

export const warningLine = (text) => el("p.warning", { role: "status" }, text);

// Where the errors and warnings of `attempt` go when they belong to no one field.
export const remarks = () => el("div.remarks");

export function clearRemarks(part) {
  for (const old of part.querySelectorAll(".field > .error, .remarks > *")) old.remove();
  for (const control of part.querySelectorAll("[aria-invalid]")) control.removeAttribute("aria-invalid");
}

// Runs `work` with `part` marked as busy. Gives its answer, or undefined if it was refused.
export async function attempt(part, work) {
  const general = part.querySelector(":scope > .remarks") ?? [...part.querySelectorAll(".remarks")].at(-1);
  clearRemarks(part);
  part.setAttribute("aria-busy", "true");
  try {
    const answer = (await work()) ?? {};
    general.append(...(answer.warnings ?? []).map(warningLine));
    return answer;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    complain(part, general, error);
  } finally {
    part.removeAttribute("aria-busy");
  }
}

function complain(part, general, { field, message, detail }) {
  const control = field && part.querySelector(`.field [name="${CSS.escape(field)}"]:enabled`), line = errorLine(message, detail);
  (control ? control.closest(".field") : general).append(line);
  control?.setAttribute("aria-invalid", "true");
  control?.closest("details")?.setAttribute("open", "");
  line.scrollIntoView({ block: "nearest" });
}

// A form that runs `work(values)` when it is sent, once at a time.
export function form(kind, work, ...children) {
  const onsubmit = (event) => {
    event.preventDefault();
    if (!whole.hasAttribute("aria-busy")) attempt(whole, () => work(valuesOf(whole, event.submitter)));
  };
  const whole = el(kind ? `form.${kind}` : "form", { onsubmit, novalidate: true, autocomplete: "off" }, children);
  if (!whole.querySelector(".remarks")) whole.append(remarks());
  return whole;
}

// What is filled in, by name. Boxes that share a name give a list with commas.
export function valuesOf(whole, submitter) {
  const values = {};
  for (const [name, value] of new FormData(whole, submitter)) {
    if (typeof value === "string" && value.trim()) values[name] = name in values ? `${values[name]},${value}` : value;
  }
  return values;
}
