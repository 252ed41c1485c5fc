// The player at the foot of the page. It holds one card's piece at a time.
import { Refusal, ask, attempt, instrumentFile, remarks } from "./api.js";
import { capitalised, el, fill, icon, iconButton, isPressed } from "./dom.js";
import { chip, field, instrumentOptions, number, select } from "./fields.js";
import { hear, tell } from "./news.js";

const BEAT_SIGNS = { 2: "♪", 3: "♪.", 4: "♩", 6: "♩.", 8: "in halves", 12: "in dotted halves" };
const SILENCE = { seconds: 0, loop: false, parts: [] };
const WAKING_MILLISECONDS = 4000;

const bar = document.getElementById("transport"), playback = new RltunerPlayback(SILENCE, instrumentFile);
const playButton = iconButton("play", "Play", () => toggle());
const loopButton = iconButton("loop", "Loop", () => {
  loopButton.setAttribute("aria-pressed", (wantsLoop = !isPressed(loopButton)));
  set({ loop: wantsLoop });
});
const title = el("b", {}, "Nothing is playing"), clock = el("span.clock");
const position = el("input", { type: "range", min: 0, max: 1, step: "any", value: 0, "aria-label": "Position" });
const tempo = number("tempo"), tempoField = field("Tempo", tempo), instrument = select("instrument", instrumentOptions((program) => program));
const parts = el("div.chips", { role: "group", "aria-label": "Parts", onchange: () => set({ muted: muted() }) });
let current = null, wanted = null, wantsLoop = false, stopFollowing = null;
let beatSteps = 4, unsent = new Map(), isSending = false;

const set = (changes) => playback.set(changes).catch((error) => attempt(bar, () => Promise.reject(error)));
const muted = () => [...parts.querySelectorAll("input:not(:checked)")].map((box) => Number(box.value));
const minutes = (seconds) => `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;

playButton.classList.add("play");
loopButton.setAttribute("aria-pressed", "false");
fill(bar, playButton, loopButton, el("div.now", {}, el("div", {}, title, clock), position), parts,
  tempoField, field("Instrument", instrument), remarks());
position.addEventListener("input", () => set({ seconds: Number(position.value) }));
instrument.addEventListener("change", () => change({ instrument: instrument.value }));
tempo.addEventListener("change", changeTempo);
tempo.addEventListener("keydown", (event) => {
  const move = { ArrowUp: 4, ArrowDown: -4 }[event.key];
  if (!move) return;
  event.preventDefault();
  tempo.value = Math.max((Number(tempo.value) || 100) + move, 20);
  changeTempo();
});
playback.addEventListener("time", showTime);
playback.addEventListener("state", showState);
playback.addEventListener("ended", () => current.dispatchEvent(new Event("ended")));
showState();

// Its card may have left the page, and then hears of no change itself.
hear("piece", (piece) => piece.id === current?.piece.id && !current.isConnected && current.draw(piece));

function showState() {
  const label = playback.paused ? "Play" : "Pause";
  fill(playButton, icon(label.toLowerCase()));
  playButton.title = `${label} (space)`;
  playButton.setAttribute("aria-label", label);
  for (const control of [playButton, loopButton, position]) control.disabled = !current;
  tempo.disabled = instrument.disabled = !current || current.isBlind;
  current?.showPlaying(!playback.paused);
}

function showTime() {
  const { seconds: now, sound: { seconds } } = playback;
  Object.assign(position, { max: seconds, value: now });
  position.setAttribute("aria-valuetext", minutes(now));
  clock.textContent = `${minutes(now)} / ${minutes(seconds)}`;
}

// When the current card has been drawn: it keeps its place in the music, and plays on.
function follow() {
  const { piece, name, score } = current;
  stopFollowing?.();
  stopFollowing = playback.follow(score);
  title.textContent = name;
  if (!unsent.has(piece.id)) { // or the listener has gone further meanwhile
    beatSteps = piece.beat_steps;
    tempoField.firstChild.textContent = `Tempo ${BEAT_SIGNS[beatSteps] ?? ""}`;
    [tempo.value, instrument.value] = [Math.round((40 * piece.tempo) / beatSteps) / 10, piece.instrument];
  }
  if (!piece.sound) playback.pause();
  return set({ sound: piece.sound ?? SILENCE, ...(!playback.sound.seconds && { seconds: 0 }) });
}

// Makes a card that has loaded the one in the player, without playing it.
export function cue(card) {
  wanted = card;
  if (card === current) return;
  playback.pause();
  current?.removeEventListener("drawn", follow);
  (current = card).addEventListener("drawn", follow);
  const names = card.piece.sound?.parts.map((part) => part.name) ?? [], loop = wantsLoop || Boolean(card.piece.sound?.loop);
  fill(parts, names.length > 1 && names.map((name, index) => chip("checkbox", null, index, capitalised(name), true)));
  loopButton.setAttribute("aria-pressed", loop);
  set({ seconds: 0, muted: [], loop });
  follow();
  showState();
}

// As `cue`, but what is playing goes on.
export const offer = (card) => void (playback.paused && cue(card));
export const isPlaying = () => !playback.paused;
export const secondsPlayed = () => playback.seconds;
export const pause = () => playback.pause();

export function play(card, fromSeconds = null) {
  const awake = RltunerPlayback.wake().then(() => true);
  wanted = card;
  return attempt(bar, async () => {
    await card.load();
    if (wanted !== card) return;
    cue(card);
    if (!card.piece.sound) throw new Refusal("This piece is too long for the player; raise the tempo, or download it");
    if (fromSeconds !== null) set({ seconds: fromSeconds });
    await playback.play();
    if (await Promise.race([awake, new Promise((resolve) => setTimeout(resolve, WAKING_MILLISECONDS))])) return;
    playback.pause();
    throw new Refusal("The browser would not start the sound; press Play");
  });
}

export function toggle(card = current) {
  if (card === current && !playback.paused) playback.pause();
  else if (card) play(card, card === current ? null : card.startSeconds ?? null);
}

function changeTempo() {
  const beats = Number(tempo.value.replace(",", "."));
  change({ tempo: beats ? (beats * beatSteps) / 4 : tempo.value }); // the server words what is wrong
}

// One request at a time, with all that has been changed since the last.
function change(fields) {
  const card = current, { id } = card.piece;
  unsent.set(id, { ...unsent.get(id), ...fields });
  card.dispatchEvent(new CustomEvent("replayed", { detail: fields }));
  if (isSending) return;
  isSending = true;
  attempt(bar, async () => {
    for (const [each, changed] of unsent) {
      unsent.delete(each);
      tell("piece", await ask("PATCH", `pieces/${each}`, changed));
    }
  }).finally(() => ([isSending, unsent] = [false, new Map()]));
}
