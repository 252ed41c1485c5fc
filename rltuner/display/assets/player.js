// Starts the pieces of a page from display/player.py.
function instrument(name) {
  const base64 = document.querySelector(`template[data-instrument="${name}"]`).content.textContent;
  return Uint8Array.from(atob(base64), (character) => character.charCodeAt(0)).buffer;
}

for (const piece of document.querySelectorAll(".piece")) {
  const playback = new RltunerPlayback(JSON.parse(piece.dataset.sound), instrument);
  const [play, position, speed, loop, wav, score] = [".play", ".position", ".speed", ".loop", ".wav", ".score"]
    .map((each) => piece.querySelector(each));
  const parts = [...piece.querySelectorAll(".part")];
  const choose = () => playback.set({
    speed: Number(speed.value), loop: loop.checked, muted: parts.flatMap((box, number) => (box.checked ? [] : [number])),
  });

  for (const control of [speed, loop, ...parts]) control.addEventListener("change", choose);
  choose(); // a browser may have filled them in as they were before a reload
  play.addEventListener("click", () => (playback.paused ? playback.play() : playback.pause()));
  position.addEventListener("input", () => playback.set({ seconds: position.value * playback.sound.seconds }));
  playback.addEventListener("time", () => (position.value = playback.seconds / playback.sound.seconds));
  playback.addEventListener("state", () => (play.textContent = playback.paused ? "Play" : "Pause"));
  playback.addEventListener("state", () => playback.follow(score), { once: true });
  score.addEventListener("click", ({ target }) => {
    const note = target.closest("[data-at]");
    if (!note) return;
    playback.set({ seconds: parseFloat(note.dataset.at) });
    playback.play();
  });
  wav.addEventListener("click", async (event) => {
    event.preventDefault();
    const href = URL.createObjectURL(await playback.wav());
    Object.assign(document.createElement("a"), { href, download: wav.download }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  });
}
