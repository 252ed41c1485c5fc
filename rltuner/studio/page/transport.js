// The player at the foot of the page. It holds one track at a time.
import { Refusal, attempt, remarks } from "./api.js";
import { capitalised, el, fill, icon, iconButton, isPressed } from "./dom.js";
import { chip, field, instrumentOptions, number, select } from "./fields.js";

const bar = document.getElementById("transport");
const playButton = iconButton("play", "Play", () => toggle());
const loopButton = iconButton("loop", "Loop", () => {
  loopButton.setAttribute("aria-pressed", (wantsLoop = !isPressed(loopButton)));
  remake();
});
const title = el("b", {}, "Nothing is playing"), clock = el("span.clock"), holder = el("div", { hidden: true });
const position = el("input", { type: "range", min: 0, max: 1, step: 0.01, value: 0, "aria-label": "Position" });
const tempo = number("tempo"), instrument = select("instrument", instrumentOptions((program) => program));
const parts = el("div.chips", { role: "group", "aria-label": "Parts", onchange: () => remake() });
let current = null, wantsLoop = false, wanted = null;

playButton.classList.add("play");
loopButton.setAttribute("aria-pressed", "false");
fill(bar, playButton, loopButton, el("div.now", {}, el("div", {}, title, clock), position), parts,
  field("Tempo ♩", tempo), field("Instrument", instrument), holder, remarks());
position.addEventListener("input", () => (current.audio.currentTime = position.value));
tempo.addEventListener("change", () => change({ tempo: tempo.value }));
instrument.addEventListener("change", () => change({ instrument: instrument.value }));
tempo.addEventListener("keydown", (event) => {
  const move = { ArrowUp: 4, ArrowDown: -4 }[event.key];
  if (move) change({ tempo: (tempo.value = (Number(tempo.value) || current.piece.tempo) + move) });
});
showState();

const minutes = (seconds) => `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;

function showState() {
  const label = current?.isPlaying ? "Pause" : "Play";
  fill(playButton, icon(label.toLowerCase()));
  playButton.title = `${label} (space)`;
  playButton.setAttribute("aria-label", label);
  for (const control of [playButton, loopButton]) control.disabled = !current;
  position.disabled = !current?.audio.src;
  tempo.disabled = instrument.disabled = !current || current.isBlind;
}

function showTime() {
  const seconds = current.piece.sound?.seconds ?? 0, now = Math.min(current.audio.currentTime, seconds);
  Object.assign(position, { max: seconds, value: now });
  position.setAttribute("aria-valuetext", minutes(now));
  clock.textContent = `${minutes(now)} / ${minutes(seconds)}`;
}

function attach(keepsTempo = false) {
  current.audio.ontimeupdate = current.audio.onseeking = showTime;
  fill(holder, current.audio);
  title.textContent = current.title;
  if (!keepsTempo) tempo.value = Math.round(current.piece.tempo * 10) / 10;
  instrument.value = current.piece.instrument;
  showTime();
  showState();
}

// Makes a track that has loaded the one in the player, without playing it.
export function cue(track) {
  if (track === current) return;
  current?.release();
  current?.removeEventListener("state", showState);
  if (current) current.audio.ontimeupdate = current.audio.onseeking = null;
  wanted = current = track;
  track.addEventListener("state", showState);
  const names = track.piece.sound?.parts.map((part) => part.name) ?? [];
  fill(parts, names.length > 1 && names.map((name, index) => chip("checkbox", null, index, capitalised(name), true)));
  loopButton.setAttribute("aria-pressed", wantsLoop || Boolean(track.piece.sound?.loop));
  attach();
}

export const isPlaying = () => Boolean(current?.isPlaying);
export const pause = () => current?.audio.pause();

export function prepare(track) {
  cue(track);
  if (!track.piece.sound) throw new Refusal("the melody is too long for the player; raise the tempo, or download it");
  const muted = [...parts.querySelectorAll("input:not(:checked)")].map((box) => Number(box.value));
  track.prepare({ muted, loop: isPressed(loopButton) });
}

// A browser may refuse to play before the first click, or be cut short by the next track.
const start = () => void current.audio.play().catch(() => {});

export function play(track, fromSeconds = null) {
  wanted = track;
  return attempt(bar, async () => {
    await track.load();
    if (wanted !== track) return;
    prepare(track);
    if (fromSeconds !== null) track.audio.currentTime = fromSeconds;
    start();
  });
}

export function toggle(track = current) {
  if (track?.isPlaying) track.audio.pause();
  else if (track) play(track);
}

function remake() {
  if (current.isPlaying) play(current);
}

let changing = Promise.resolve();

function change(fields) {
  const track = current;
  changing = changing.then(() => attempt(bar, async () => {
    const { audio, isPlaying: wasPlaying, piece } = track, beats = audio.currentTime * piece.tempo;
    await track.change(fields);
    track.dispatchEvent(new CustomEvent("replayed", { detail: fields }));
    if (track !== current) return;
    attach(!("tempo" in fields)); // a tempo may have been typed meanwhile
    if (!wasPlaying) return;
    prepare(track);
    track.audio.currentTime = beats / track.piece.tempo;
    start();
  }));
}
