// The timeline: show the screen that the server names, send the reply, and get the next.

import { identify, request } from "./connection.js";
import { DotsPlugin } from "./dots.js";
import { preload } from "./layout.js";
import { ScreenPlugin } from "./screen.js";
import { said, study, texts } from "./words.js";

Object.assign(document.documentElement, { lang: texts.language, dir: texts.direction });
document.title = texts.title;
document.getElementById("offline").textContent = texts.offline;

const { who, arrival } = identify();
const visit = { ...who, ...arrival };
let screen;
let motion = {};
let focusLost = 0;
let focused = true;

function onFocusChange() {
  const now = document.hasFocus() && !document.hidden;
  if (focused && !now) focusLost += 1;
  focused = now;
}
for (const event of ["blur", "focus", "visibilitychange"]) addEventListener(event, onFocusChange);

async function moveTo(next) {
  if (next.error) {
    console.warn(next.error);
    next = next.screen ?? { name: "refused", text: [texts[next.reason] ?? texts.problem] };
  }
  await Promise.all([next.item?.image, next.explanation?.image].filter(Boolean).map(preload));
  const bar = document.getElementById("progress");
  bar.hidden = !next.progress;
  bar.querySelector("progress").value = next.progress?.share ?? 0;
  bar.querySelector("span").textContent = said(next.progress?.text ?? "");
  if (next.name === "answer") focusLost = 0; // a break or the instructions belong to no trial
  screen = next;
}

async function send({ button, number, answers, input, rt_ms }) {
  if (screen.name === "consent") return moveTo(await request(button ? "decline" : "start", visit));
  if (screen.name === "already") return moveTo(await (button ? request("withdraw", who) : request("resume", visit)));
  const reply = { step: screen.step, button, number, answers, input, rt_ms, focus_lost: focusLost, ...motion };
  [focusLost, motion] = [0, {}];
  return moveTo(await request("reply", { ...who, reply }));
}

const fixation = {
  timeline: [{ type: ScreenPlugin, screen: () => ({ name: "fixation", ms: screen.fixation_ms }) }],
  conditional_function: () => Boolean(screen.fixation_ms),
};
const dots = {
  timeline: [
    {
      type: DotsPlugin,
      dots: () => screen.dots,
      on_finish: ({ frames, shown_ms, longest_frame_ms }) => {
        motion = { frames, shown_ms, longest_frame_ms };
      },
    },
  ],
  conditional_function: () => Boolean(screen.dots),
};
const question = { type: ScreenPlugin, screen: () => screen, on_finish: send };

const first = await request("resume", visit);
await moveTo(first.reason === "unknown" ? study.consent : first);
await jsPsychModule
  .initJsPsych({ display_element: "task" })
  .run([{ timeline: [fixation, dots, question], loop_function: () => true }]);
