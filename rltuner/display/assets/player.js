
// Gives the notes of `score` the class "sounding" while `audio` plays them. A click on a note plays from there.
function rltunerFollow(audio, score) {
  const notes = [...score.querySelectorAll("[data-at]")].map((element) => ({
    element,
    times: element.dataset.at.split(" ").map(Number),
  }));
  let frame = 0;

  function light() {
    const now = audio.paused ? -1 : audio.currentTime + 0.001; // times are rounded to that
    for (const { element, times } of notes) {
      const sounds = times.some((time, index) => index % 2 === 0 && time <= now && now < times[index + 1]);
      element.classList.toggle("sounding", sounds);
    }
    cancelAnimationFrame(frame);
    if (!audio.paused) frame = requestAnimationFrame(light);
  }

  for (const event of ["play", "pause", "seeked", "emptied"]) audio.addEventListener(event, light);
  for (const { element, times } of notes) {
    element.addEventListener("click", () => {
      audio.currentTime = times[0];
      audio.play().catch(() => {});
    });
  }
}

// Starts a piece from display/player.py. Its sound is made when it comes into view, and let go when it leaves.
function rltunerPlayer(piece) {
  const sound = JSON.parse(piece.dataset.sound);
  const [audio, speed, loop, wav] = ["audio", ".speed", ".loop", ".wav"].map((each) => piece.querySelector(each));
  const parts = [...piece.querySelectorAll(".part")];
  let url = "";

  function unload() {
    URL.revokeObjectURL(url);
    url = "";
    audio.removeAttribute("src");
    audio.load();
  }

  function load() {
    const { currentTime, paused } = audio;
    const muted = parts.flatMap((box, number) => (box.checked ? [] : [number]));
    URL.revokeObjectURL(url);
    audio.src = wav.href = url = URL.createObjectURL(rltunerWav(sound, { muted, loop: loop.checked }));
    audio.loop = loop.checked;
    audio.currentTime = currentTime;
    if (!paused) audio.play().catch(() => {});
  }

  new IntersectionObserver((entries) => {
    const isSeen = entries.at(-1).isIntersecting;
    if (isSeen && !url) load();
    if (!isSeen && url && audio.paused && !audio.currentTime) unload();
  }, { rootMargin: "200px" }).observe(piece);

  for (const box of [loop, ...parts]) box.addEventListener("change", load);
  speed.addEventListener("change", () => (audio.defaultPlaybackRate = audio.playbackRate = Number(speed.value)));
  wav.addEventListener("click", () => url || load());
  audio.addEventListener("play", () => {
    if (!url) load();
    for (const other of document.querySelectorAll("audio")) if (other !== audio) other.pause();
  });
  rltunerFollow(audio, piece.querySelector(".score"));
}

document.querySelectorAll(".piece").forEach(rltunerPlayer);
