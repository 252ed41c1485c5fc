// Which keys are the screen's, and which belong to the control that has the focus.

let tabbedTo = null; // a control that was reached by keyboard, and has not been pressed since
let isPointing = false, hasTakenSpace = false;

document.addEventListener("pointerdown", () => ([isPointing, tabbedTo] = [true, null]), { capture: true });
document.addEventListener("click", ({ target }) => target.matches("button, summary") && (tabbedTo = null), { capture: true });
document.addEventListener("keydown", ({ key }) => (isPointing = !/^(Tab|Arrow)/.test(key)), { capture: true });
document.addEventListener("focusin", ({ target }) => (tabbedTo = isPointing ? null : target));

function belongsTo(control, name) {
  if (control.matches("textarea, input:not([type=checkbox], [type=radio], [type=range], [type=file])")) return true;
  if (name === " ") return control === tabbedTo && control.matches("button, summary, select, input:not([type=range])");
  // A list keeps ↑, ↓ and its letters, so that ← and → cannot change it by accident.
  if (control.matches("select")) return !/arrow(left|right)|ctrl/.test(name);
  return control.matches("[type=radio], [type=range]") && name.includes("arrow");
}

// `actions()` gives the function for each key's name, such as "ctrl+shift+z".
export function listenToKeys(actions) {
  document.addEventListener("keydown", (event) => {
    const holds = { ctrl: event.ctrlKey || event.metaKey, shift: event.shiftKey && (event.ctrlKey || event.metaKey || event.key.length > 1) };
    const name = [...Object.keys(holds).filter((each) => holds[each]), event.key.toLowerCase()].join("+"), action = actions()[name];
    if (event.altKey || !action || belongsTo(event.target, name)) return;
    event.preventDefault();
    hasTakenSpace = name === " ";
    if (!event.repeat) action();
  });
  // Firefox ticks a box when Space comes up.
  document.addEventListener("keyup", (event) => {
    if (event.key === " " && hasTakenSpace) event.preventDefault();
    hasTakenSpace = false;
  });
}
