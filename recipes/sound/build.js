// Rebuilds the shipped SoundFont player and instruments. In this folder, with Debian's fluidr3mono-gm-soundfont:
//
//     npm install --no-package-lock && npm run build -- /usr/share/sounds/sf3/FluidR3Mono_GM.sf3
//
// The bank is cut into small files, so that a page carries only the instruments that it plays. Instruments that share
// samples share a file, whose name lists their General MIDI programs. No sample is changed.
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { buildSync } from "esbuild";
import { BasicSoundBank, SoundBankLoader } from "spessasynth_core";

const DISPLAY = "../../rltuner/display";

buildSync({
  stdin: { contents: 'export { SoundBankLoader, SpessaSynthProcessor, audioToWav } from "spessasynth_core";', resolveDir: "." },
  banner: { js: "/* spessasynth_core 4.3.22 by Spessasus, Apache-2.0; minified. See rltuner's NOTICE. */" },
  bundle: true, minify: true, format: "iife", globalName: "spessasynth", target: "safari15",
  outfile: `${DISPLAY}/assets/spessasynth.min.js`,
});

const whole = SoundBankLoader.fromArrayBuffer(new Uint8Array(readFileSync(process.argv[2])).buffer);
let groups = [];
for (const preset of whole.presets.filter((each) => !each.bankMSB && !each.bankLSB && !each.isGMGSDrum)) {
  const samples = preset.zones.flatMap((zone) => zone.instrument.zones.map((each) => each.sample));
  const sharing = groups.filter((group) => samples.some((sample) => group.samples.has(sample)));
  groups = [...groups.filter((group) => !sharing.includes(group)), {
    presets: [...sharing.flatMap((group) => group.presets), preset],
    samples: new Set([...sharing.flatMap((group) => [...group.samples]), ...samples]),
  }];
}

rmSync(`${DISPLAY}/instruments`, { recursive: true, force: true });
mkdirSync(`${DISPLAY}/instruments`);
for (const { presets } of groups) {
  const bank = new BasicSoundBank();
  const { name, copyright, engineer, creationDate } = whole.soundBankInfo;
  Object.assign(bank.soundBankInfo, { name, copyright, engineer, creationDate });
  bank.addCompletePresets(presets);
  bank.flush();
  const programs = presets.map((preset) => preset.program).sort((first, second) => first - second);
  writeFileSync(`${DISPLAY}/instruments/${programs.join("-")}.sf3`, new Uint8Array(bank.writeSF2()));
}
