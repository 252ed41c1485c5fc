// One sound, played in the browser as it is made. It sends "state" when it starts or stops, "time" as it moves, and
// "ended". Only one plays at a time.
class RltunerPlayback extends EventTarget {
  static output = null; // the node that everything is heard through
  static #playing = null;

  // Safari starts sound only inside a click or a key press, so call this there, before anything is waited for.
  static wake() {
    if (!RltunerPlayback.output) {
      const context = new AudioContext(), limiter = new DynamicsCompressorNode(context, { threshold: -9, ratio: 12, knee: 6 });
      limiter.connect(context.destination);
      (RltunerPlayback.output = new GainNode(context, { gain: 3 })).connect(limiter);
    }
    return RltunerPlayback.output.context.resume();
  }

  paused = true;
  options = { speed: 1, muted: [], loop: false };
  #instrument;
  #from = 0;
  #began = null; // by the audio's own clock
  #hush = null;

  // `instrument(name)` gives the bytes of an instrument's file, or a promise of them.
  constructor(sound, instrument) {
    super();
    [this.sound, this.#instrument, this.options.loop] = [sound, instrument, sound.loop];
  }

  get seconds() {
    if (this.#began === null) return this.#from;
    const now = this.#from + Math.max(RltunerPlayback.output.context.currentTime - this.#began, 0) * this.options.speed;
    return this.options.loop ? now % this.sound.seconds : Math.min(now, this.sound.seconds);
  }

  async load() {
    await RltunerBand.ready;
    for (const { file } of this.sound.parts) {
      if (!RltunerBand.instruments.has(file)) RltunerBand.addInstrument(file, await this.#instrument(file));
    }
  }

  async play() {
    RltunerPlayback.wake();
    if (RltunerPlayback.#playing !== this) RltunerPlayback.#playing?.pause();
    RltunerPlayback.#playing = this;
    this.#setPaused(false);
    await this.#resume();
  }

  pause() {
    this.#halt();
    this.#setPaused(true);
  }

  // Changes any of `sound`, `seconds` and the options. It plays on if it was playing.
  async set({ sound = this.sound, seconds = null, ...options }) {
    this.#halt();
    this.#from = seconds ?? (this.#from * sound.seconds) / this.sound.seconds;
    this.sound = sound;
    Object.assign(this.options, options);
    this.dispatchEvent(new Event("time"));
    if (!this.paused) await this.#resume();
  }

  async wav() {
    await this.load();
    const RATE = 44100, [whole] = RltunerBand.record(this.sound, RATE, Number.MAX_SAFE_INTEGER, this.options);
    return new Blob([spessasynth.audioToWav([whole], RATE)], { type: "audio/wav" });
  }

  // Gives the notes of `score` the class "sounding" while they sound, and keeps them in view. Call what it returns to stop.
  follow(score) {
    const notes = [...score.querySelectorAll("[data-at]")].map((element) => [element, element.dataset.at.split(" ").map(Number)]);
    const isSeen = ({ top, bottom }) => bottom > 0 && top < innerHeight;
    let frame = 0, line = null;
    const light = () => {
      const now = this.paused ? -1 : this.seconds + 0.001; // times are rounded to that
      for (const [element, times] of notes) {
        element.classList.toggle("sounding", times.some((time, index) => index % 2 === 0 && time <= now && now < times[index + 1]));
      }
      const before = line;
      line = this.paused ? null : score.querySelector(".sounding")?.closest("svg:not(svg svg)") ?? line;
      // Whoever has scrolled away from the music is left there.
      if (line && before && line !== before && isSeen(before.getBoundingClientRect())) line.scrollIntoView({ block: "nearest" });
      cancelAnimationFrame(frame);
      if (!this.paused) frame = requestAnimationFrame(light);
    };
    this.addEventListener("state", light);
    light();
    return () => {
      this.removeEventListener("state", light);
      cancelAnimationFrame(frame);
    };
  }

  #setPaused(paused) {
    if (this.paused !== (this.paused = paused)) this.dispatchEvent(new Event("state"));
  }

  #halt() {
    [this.#from, this.#began] = [this.seconds, null];
    this.#hush?.();
    this.#hush = null;
  }

  async #resume() {
    try {
      await this.load();
    } catch (error) {
      this.pause();
      throw error;
    }
    const isLoaded = this.sound.parts.every(({ file }) => RltunerBand.instruments.has(file)); // it may be another by now
    if (!this.paused && !this.#hush && isLoaded) this.#start();
  }

  #start() {
    const BLOCK = 8192, AHEAD_SECONDS = 1, { context } = RltunerPlayback.output, rate = context.sampleRate;
    if (this.#from >= this.sound.seconds) this.#from = 0;
    const band = new RltunerBand(this.sound, rate, { ...this.options, from: this.#from }), fader = new GainNode(context);
    let made = 0;
    const pump = () => {
      do {
        const buffer = new AudioBuffer({ length: BLOCK, numberOfChannels: 2, sampleRate: rate });
        band.render(BLOCK).forEach((samples, channel) => buffer.copyToChannel(samples, channel));
        // After a stall the music goes on from where it was.
        const soonest = (Math.ceil((context.currentTime + 0.05) * rate) - made) / rate;
        if (this.#began === null || this.#began + made / rate < context.currentTime) this.#began = soonest;
        const source = new AudioBufferSourceNode(context, { buffer });
        source.connect(fader);
        source.start(this.#began + made / rate);
        made += BLOCK;
      } while (this.#began + made / rate < context.currentTime + AHEAD_SECONDS);
    };
    const timer = setInterval(() => {
      const over = context.currentTime - this.#began - (this.sound.seconds - this.#from) / this.options.speed;
      if (!this.options.loop && over > RltunerBand.RING_SECONDS / 2) return this.#end();
      if (this.#began + made / rate < context.currentTime + AHEAD_SECONDS) pump();
      this.dispatchEvent(new Event("time"));
    }, 100);
    this.#hush = () => {
      clearInterval(timer);
      fader.gain.setTargetAtTime(0, context.currentTime, 0.015); // a sudden stop would click
      setTimeout(() => fader.disconnect(), 200);
    };
    fader.connect(RltunerPlayback.output);
    pump();
  }

  #end() {
    this.pause();
    this.set({ seconds: 0 });
    this.dispatchEvent(new Event("ended"));
  }
}
