// The timeline: show the screen that the server names, send the reply, and get the next.

import { identify, preload, request } from "./connection.js";
import { DotsPlugin } from "./dots.js";
import { ScreenPlugin } from "./screen.js";

const texts = await request("texts");
Object.assign(document.documentElement, { lang: texts.language, dir: texts.direction });
document.title = texts.title;
document.getElementById("offline").textContent = texts.offline;

const { who, arrival } = identify();
const consent = {
  name: "consent",
  headline: texts.title,
  text: [texts.consent],
  buttons: [[texts.agree, "Digit1"], [texts.decline, "Digit2"]],
};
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
    const said = next.reason in texts ? texts[next.reason] : texts.problem;
    next = { name: "refused", text: [said, ...(said === texts.problem ? [next.error] : [])] };
  }
  if (next.item?.image) await preload(next.item.image);
  const bar = document.getElementById("progress");
  bar.hidden = !next.progress;
  bar.querySelector("progress").value = next.progress?.share ?? 0;
  bar.querySelector("span").textContent = next.progress?.text ?? "";
  if (next.name === "answer") focusLost = 0; // a break or the instructions belong to no trial
  screen = next;
}

async function send({ button, input, rt_ms }) {
  if (screen === consent) {
    const declined = { name: "declined", text: [texts.declined] };
    return moveTo(button === 0 ? await request("start", { ...who, ...arrival }) : declined);
  }
  const reply = { step: screen.step, button, input, rt_ms, focus_lost: focusLost, ...motion };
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

const first = await request("resume", who);
await moveTo(first.reason === "unknown" ? consent : first);
await jsPsychModule
  .initJsPsych({ display_element: "task" })
  .run([{ timeline: [fixation, dots, question], loop_function: () => true }]);
