// Plays a sound from display/sound.py on SpessaSynth, a block of samples at a time. It needs no browser.
class RltunerBand {
  static RING_SECONDS = 1.5; // after the last note
  static ready = new spessasynth.SpessaSynthProcessor(44100).processorInitialized;
  static instruments = new Map(); // by their file's name

  static addInstrument(name, bytes) {
    RltunerBand.instruments.set(name, spessasynth.SoundBankLoader.fromArrayBuffer(bytes));
  }

  // The whole sound in one channel, in blocks. What rings on past a loop's end is heard over its start.
  static *record(sound, rate, blockSamples, { muted = [], loop = sound.loop } = {}) {
    const lap = Math.round(sound.seconds * rate), ring = Math.round(RltunerBand.RING_SECONDS * rate);
    const band = new RltunerBand(sound, rate, { muted, loop });
    if (loop) band.render(lap * Math.ceil(ring / lap));
    for (let left = loop ? lap : lap + ring; left > 0; left -= blockSamples) {
      const [first, second] = band.render(Math.min(left, blockSamples));
      const fade = (index) => (loop ? 1 : Math.min(1, (3 * (left - index - 1)) / ring));
      yield first.map((sample, index) => (sample + second[index]) * fade(index));
    }
  }

  #synth;
  #events; // [sample, channel, pitch, velocity], where velocity 0 ends a note
  #next;
  #lap;

  // It starts `from` seconds into the sound, without the parts whose numbers are in `muted`.
  constructor(sound, rate, { from = 0, speed = 1, muted = [], loop = false } = {}) {
    const REVERB = 91, CHORUS = 93, samples = (seconds) => Math.round((seconds * rate) / speed);
    const synth = (this.#synth = new spessasynth.SpessaSynthProcessor(rate, { eventsEnabled: false }));
    [this.position, this.#lap] = [samples(from), loop ? Math.max(samples(sound.seconds), 1) : Infinity];
    for (const file of new Set(sound.parts.map((part) => part.file))) {
      synth.soundBankManager.addSoundBank(RltunerBand.instruments.get(file), file);
    }
    synth.setSystemParameter("chorusGain", 0);
    this.#events = sound.parts.flatMap(({ program, sounds }, channel) => {
      if (channel >= synth.midiChannels.length) synth.createMIDIChannel();
      synth.midiChannels[channel].setDrums(false);
      synth.programChange(channel, program);
      synth.controllerChange(channel, REVERB, 48);
      synth.controllerChange(channel, CHORUS, 0);
      return (muted.includes(channel) ? [] : sounds).flatMap(([pitch, start, end, velocity]) => {
        if (samples(start) === samples(end)) return [];
        if (samples(start) < this.position && this.position <= samples(end)) synth.noteOn(channel, pitch, velocity);
        return [[samples(start), channel, pitch, velocity], [samples(end), channel, pitch, 0]];
      });
    }).sort((first, second) => first[0] - second[0] || first[3] - second[3]);
    this.#next = this.#events.filter(([sample]) => sample < this.position).length;
  }

  // The next `count` samples, left and right.
  render(count) {
    const MOST_AT_ONCE = 128, left = new Float32Array(count), right = new Float32Array(count);
    for (let done = 0; done < count;) {
      for (; this.#events[this.#next]?.[0] <= this.position; this.#next++) {
        const [, channel, pitch, velocity] = this.#events[this.#next];
        if (velocity) this.#synth.noteOn(channel, pitch, velocity);
        else this.#synth.noteOff(channel, pitch);
      }
      if (this.position >= this.#lap) {
        this.position = this.#next = 0;
        continue;
      }
      const until = Math.min(this.#events[this.#next]?.[0] ?? Infinity, this.#lap);
      const size = Math.min(MOST_AT_ONCE, count - done, until - this.position);
      this.#synth.process(left, right, done, size);
      done += size;
      this.position += size;
    }
    return [left, right];
  }
}
