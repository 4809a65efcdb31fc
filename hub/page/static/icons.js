// Line icons on a 24-unit square.
import { drawn } from "./dom.js";

const ring = (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;
const SPEAKER = "M4 9.5v5h3.5L12 19V5L7.5 9.5z";

const PATHS = {
  home: "M4 11l8-7 8 7v8a1 1 0 0 1-1 1h-4v-6H9v6H5a1 1 0 0 1-1-1z",
  day: "M4 6h9M9 12h11M6 18h8",
  bell: "M6 16v-5a6 6 0 0 1 12 0v5l1.5 2h-15zM10 21h4",
  talk: "M6 4h12a2 2 0 0 1 2 2v8a2 2 0 0 1-2 2h-7l-5 4v-4a2 2 0 0 1-2-2V6a2 2 0 0 1 2-2z",
  sound: `${SPEAKER}M15.5 9a4 4 0 0 1 0 6M18 6.5a8 8 0 0 1 0 11`,
  muted: `${SPEAKER}M16 9.5l5 5M21 9.5l-5 5`,
  check: "M5 12.5l4.5 4.5L19 7.5",
  clock: `${ring(12, 12, 8.5)}M12 7.5V12l3 2`,
  alert: "M12 4l9 16H3zM12 10.5v4M12 17.3v.1",
  moon: "M19.5 14.5A8 8 0 0 1 9.5 4.5a8 8 0 1 0 10 10z",
  door: "M6 20V5a1 1 0 0 1 1-1h10a1 1 0 0 1 1 1v15M4 20h16M14.5 12.5v.1",
  fridge: "M8 3h8a2 2 0 0 1 2 2v16H6V5a2 2 0 0 1 2-2zM6 10h12M9 6v1.5M9 13v2.5",
  pill: "M5.5 12.5l7-7a4.2 4.2 0 0 1 6 6l-7 7a4.2 4.2 0 0 1-6-6zM9 9l6 6",
  flame: "M12 3c1 4 6 6 6 11.5a6 6 0 0 1-12 0c0-2 1-3.5 2-4.5.5 1.5 1.2 2 2 2 0-3 0-6 2-9z",
  microwave: "M3 6h18v12H3zM6 9h8v6H6zM17.5 10v.1M17.5 14v.1",
  washer: `M5 3h14v18H5zM8 6.2h2${ring(12, 13.5, 4)}`,
  plug: "M9 3v5M15 3v5M6 8h12v3a6 6 0 0 1-12 0zM12 17v4",
  warmth: "M10 14V5a2 2 0 0 1 4 0v9a4 4 0 1 1-4 0z",
  drop: "M12 3.5c3 4 6 7 6 11a6 6 0 0 1-12 0c0-4 3-7 6-11z",
  cloud: "M7 18a4 4 0 0 1-.5-8 5.5 5.5 0 0 1 10.7 0A4 4 0 0 1 17 18z",
  person: `${ring(12, 7.5, 3.5)}M5 20a7 6 0 0 1 14 0`,
  button: ring(12, 12, 8.5) + ring(12, 12, 3),
  flag: "M6 21V4h12l-3 4.5 3 4.5H6",
  meal: "M5 3v5a3 3 0 0 0 6 0V3M8 3v18M18 21V3c-3 2-3.5 7-3.5 11H18",
  seat: "M6 10V7a2 2 0 0 1 2-2h8a2 2 0 0 1 2 2v3M3 11h4v3h10v-3h4v7H3zM6 18v2M18 18v2",
  week: "M5 5h14a1 1 0 0 1 1 1v13a1 1 0 0 1-1 1H5a1 1 0 0 1-1-1V6a1 1 0 0 1 1-1zM4 10h16M8 3v4M16 3v4",
  letter: "M4 6h16v12H4zM4 7l8 6 8-6",
  phone: "M5 4h3.5l1.5 4.5-2 1.5a11 11 0 0 0 6 6l1.5-2 4.5 1.5V19a1 1 0 0 1-1 1A15 15 0 0 1 4 5a1 1 0 0 1 1-1z",
  microphone: "M9 6a3 3 0 0 1 6 0v5a3 3 0 0 1-6 0zM5.5 11a6.5 6.5 0 0 0 13 0M12 17.5V21",
  sun: `${ring(12, 12, 4)}M12 3v2M12 19v2M3 12h2M19 12h2M5.6 5.6L7 7M17 17l1.4 1.4M5.6 18.4L7 17M17 7l1.4-1.4`,
  blind: "M3 12c5-7 13-7 18 0-5 7-13 7-18 0zM5 20L19 4",
  cross: "M6.5 6.5l11 11M17.5 6.5l-11 11",
  plus: "M12 5v14M5 12h14",
  box: "M4 12h16v7H4zM4 12l13-7M9.3 12v7M14.7 12v7",
  dash: "M7 12h10",
  bang: "M12 5.5v8M12 18v.1",
  back: "M14.5 6l-6 6 6 6",
  next: "M9.5 6l6 6-6 6",
};

export const ACTIVITY_ICONS = {
  sleeping: "moon",
  meal_preparation: "flame",
  eating: "meal",
  relaxing: "seat",
};

export function icon(name) {
  const shape = drawn("path", { d: PATHS[name] });
  return drawn("svg", { class: "icon", viewBox: "0 0 24 24", "aria-hidden": "true" }, shape);
}
