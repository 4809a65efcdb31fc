// The hub's speech. Browsers play nothing until the page has been tapped once.
import { byId, el, fill, toast } from "./dom.js";
import { post } from "./hub.js";
import { icon } from "./icons.js";
import { language, words } from "./words.js";

const MAX_QUEUED = 20;
const queue = [];
let audio = null;
let wanted = false;
let speaking = false;
let stillOpen = () => true;

const audible = () => wanted && audio?.state === "running";

function draw() {
  fill(byId("sound"), audible(), () => [
    icon(audible() ? "sound" : "muted"),
    el("span", {}, audible() ? words.sound_on : words.sound_off),
  ]);
  byId("sound").classList.toggle("lit", audible());
}

function wake() {
  audio = audio ?? new (window.AudioContext ?? window.webkitAudioContext)();
  audio.onstatechange = draw;
  return audio.resume();
}

export function chime(pitches = [660, 880]) {
  if (!audible()) return;
  pitches.forEach((pitch, place) => {
    const [tone, level] = [audio.createOscillator(), audio.createGain()];
    const start = audio.currentTime + place * 0.22;
    tone.frequency.value = pitch;
    level.gain.setValueAtTime(0.2, start);
    level.gain.exponentialRampToValueAtTime(0.001, start + 0.7);
    tone.connect(level).connect(audio.destination);
    tone.start(start);
    tone.stop(start + 0.7);
  });
}

async function play(delivery) {
  const answer = await post("speech", { key: delivery.key });
  if (!answer.ok) throw new Error("The hub has no speech for it.");
  const source = audio.createBufferSource();
  source.buffer = await audio.decodeAudioData(await answer.arrayBuffer());
  source.connect(audio.destination);
  source.start();
  // `ended` never comes if the tablet falls asleep in mid-sentence.
  await new Promise((over) => setTimeout(over, source.buffer.duration * 1000 + 300));
}

export async function speak(delivery) {
  if (!audible() || queue.length >= MAX_QUEUED) return;
  // A stage of a call for help that has yet to be said is past.
  const past = queue.findIndex((each) => each.kind === "help_stage" && delivery.kind === "help_stage");
  if (past >= 0) queue.splice(past, 1);
  queue.push(delivery);
  queue.sort((a, b) => (b.priority === "high") - (a.priority === "high"));
  if (speaking) return;
  speaking = true;
  // The first is said at once: it comes a moment before the board that shows it as open.
  for (let first = true; queue.length; first = false) {
    const next = queue.shift();
    if (!audible() || !(first || stillOpen(next))) continue;
    await play(next).catch(() => {
      chime();
      toast(words.no_speech);
    });
  }
  speaking = false;
}

// With the hub out of reach, a voice of the tablet's own is all that there is.
export function speakUnaided(text) {
  chime([660, 520, 440]);
  const voice = window.speechSynthesis?.getVoices().find((each) => each.localService && each.lang.startsWith(language));
  if (voice) speechSynthesis.speak(Object.assign(new SpeechSynthesisUtterance(text), { voice }));
}

function remembered(wish) {
  try {
    if (wish !== undefined) localStorage.setItem("sound", wish ? "on" : "off");
    return localStorage.getItem("sound") === "on";
  } catch {
    return Boolean(wish); // Storage is switched off.
  }
}

export function startSound(isStillOpen) {
  stillOpen = isStillOpen;
  wanted = remembered();
  byId("sound").addEventListener("click", () => {
    wanted = remembered(!byId("sound").classList.contains("lit"));
    if (wanted) wake().then(() => (draw(), chime()));
    draw();
  });
  // After a reload any tap brings the sound back, and a kiosk browser needs none.
  document.addEventListener("click", () => wanted && wake());
  if (wanted) wake();
  draw();
}
