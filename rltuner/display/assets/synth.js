// The synthesizer of display/synth.py, for the browser. A test holds the two equal.
"use strict";

// The 16-bit WAV file of a sound from display/player.py, without the parts whose numbers are in `muted`.
function rltunerWav(sound, { muted = [], loop = sound.loop, rate = 44100 } = {}) {
  const CYCLE = 1 << 14, PEAK = 0.8, SILENT_END_SECONDS = 0.02;
  const [vibratoHertz, vibratoOnset] = sound.vibrato;

  function remembered(cache, key, make) {
    if (!cache.has(key)) cache.set(key, make());
    return cache.get(key);
  }

  const cycles = new Map();
  function cycle(harmonics) {
    return remembered(cycles, harmonics.join(), () =>
      Float32Array.from({ length: CYCLE }, (_, place) =>
        harmonics.reduce((sum, level, index) => sum + level * Math.sin((2 * Math.PI * (index + 1) * place) / CYCLE), 0)));
  }

  function tone(pitch, timbre, samples) {
    const frequency = 440 * 2 ** ((pitch - 69) / 12);
    const audible = Math.floor((0.45 * rate) / frequency); // higher harmonics would alias
    const body = cycle(timbre.body.slice(0, audible)), edge = cycle(timbre.edge.slice(0, audible));
    const depth = (timbre.vibrato * frequency) / (2 * Math.PI * vibratoHertz);
    const bodyDecay = Math.exp(-timbre.decay / rate), edgeDecay = Math.exp(-timbre.edge_decay / rate);
    const result = new Float32Array(samples);
    for (let index = 0, bodyLevel = 1, edgeLevel = 1; index < samples; index++) {
      const time = index / rate;
      const bend = depth && depth * Math.min(time / vibratoOnset, 1) * Math.sin(2 * Math.PI * vibratoHertz * time);
      const place = Math.round((frequency * time + bend) * CYCLE) % CYCLE;
      const fade = Math.min(time / timbre.attack, (samples - 1 - index) / rate / timbre.release);
      const envelope = fade < 1 ? 0.5 - 0.5 * Math.cos(Math.PI * fade) : 1;
      result[index] = (body[place] + edge[place] * edgeLevel) * bodyLevel * envelope;
      bodyLevel *= bodyDecay;
      edgeLevel *= edgeDecay;
    }
    return result;
  }

  const tones = new Map(), struck = [];
  sound.parts.forEach(({ timbre, sounds }, number) => {
    for (const [pitch, start, end, level] of muted.includes(number) ? [] : sounds) {
      const samples = Math.round((end - start + timbre.release) * rate);
      const wave = remembered(tones, [number, pitch, samples].join(), () => tone(pitch, timbre, samples));
      struck.push([Math.round(start * rate), wave, level * timbre.level]);
    }
  });

  const played = Math.round(sound.seconds * rate);
  const dry = new Float32Array(struck.reduce((last, [first, wave]) => Math.max(last, first + wave.length), played));
  for (const [first, wave, level] of struck) {
    for (let index = 0; index < wave.length; index++) dry[first + index] += level * wave[index];
  }
  const echoes = [[0, 1], ...sound.echoes].map(([delay, level]) => [Math.round(delay * rate), level]);
  const length = loop ? played : dry.length + echoes.at(-1)[0] + Math.round(SILENT_END_SECONDS * rate);
  const mix = new Float32Array(length);
  // What rings on past a loop's end is heard over its start.
  for (const [delay, level] of echoes) {
    for (let index = 0; index < dry.length; index++) mix[(index + delay) % length] += level * dry[index];
  }

  let peak = 1e-9;
  for (let index = 0; index < length; index++) peak = Math.max(peak, Math.abs(mix[index]));
  const pcm = new Int16Array(length);
  for (let index = 0; index < length; index++) pcm[index] = Math.round((mix[index] * 32767 * PEAK) / peak);
  const words = (...values) => new Uint32Array(values), halves = (...values) => new Uint16Array(values);
  const layout = [words(16), halves(1, 1), words(rate, 2 * rate), halves(2, 16)];
  const pieces = ["RIFF", words(36 + 2 * length), "WAVEfmt ", ...layout, "data", words(2 * length), pcm];
  return new Blob(pieces, { type: "audio/wav" });
}
