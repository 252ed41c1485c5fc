// Shows the screen that the address names, and hands it the keys and the dropped files.
import compose from "./compose.js";
import { watchJob } from "./job.js";
import { listenToKeys } from "./keys.js";
import library from "./library.js";
import rework from "./rework.js";
import runs from "./runs.js";
import teach from "./teach.js";
import { toggle } from "./transport.js";

const screens = new Map(Object.entries({ compose, rework, teach, runs, library }));
let shown = compose;

function route() {
  const [name, ...rest] = location.hash.slice(1).split("/");
  shown = screens.get(name) ?? compose;
  for (const [each, { element }] of screens) {
    element.hidden = element !== shown.element;
    document.querySelector(`#top a[href="#${each}"]`).setAttribute("aria-current", !element.hidden);
  }
  shown.show(...rest.filter(Boolean).map(decodeURIComponent));
  watchJob();
}

document.querySelector("main").append(...[...screens.values()].map(({ element }) => element));
addEventListener("hashchange", route);
// Another tab, or a command, may have changed the folder meanwhile.
document.addEventListener("visibilitychange", () => document.hidden || route());
route();

listenToKeys(() => ({ " ": toggle, ...shown.keys }));

// A file that is dropped on a screen with no use for it is opened in Rework.
const holdsFiles = (event) => event.dataTransfer.types.includes("Files");
document.addEventListener("dragover", (event) => {
  if (!holdsFiles(event)) return;
  event.preventDefault();
  document.body.classList.add("dragging");
});
document.addEventListener("dragleave", (event) => event.relatedTarget || document.body.classList.remove("dragging"));
document.addEventListener("drop", (event) => {
  document.body.classList.remove("dragging");
  if (!holdsFiles(event)) return;
  event.preventDefault();
  if (!shown.drop) {
    history.pushState(null, "", "#rework");
    route();
  }
  shown.drop([...event.dataTransfer.files]);
});
