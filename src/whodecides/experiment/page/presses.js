// Which presses are answers: none that scrolls, none that was meant for the screen before, and
// none for a button that cannot be seen.

import { inView } from "./layout.js";
import { study } from "./words.js";

const SCROLLS = { ArrowDown: 0.08, ArrowUp: -0.08, PageDown: 0.8, PageUp: -0.8, End: 1e3, Home: -1e3 };
let lastPress = -Infinity;
let pointer = "mouse";

addEventListener("pointerdown", (event) => (pointer = event.pointerType === "mouse" ? "mouse" : "touch"), true);

// A browser would let these keys change the rating or the slider that was touched last.
addEventListener("keydown", (event) => {
  if (!(event.key in SCROLLS) || !event.target.matches?.("input")) return;
  if (event.target.type === "text" && ["Home", "End"].includes(event.key)) return;
  event.preventDefault();
  scrollBy(0, SCROLLS[event.key] * innerHeight);
});

/**
 * A function that says whether a press counts yet. Each one that is too soon starts the wait anew.
 * `expected` is for a question that people can answer before they see it.
 */
export function gate(page, expected, signal) {
  const seen = performance.now() + (expected ? 0 : study.double_press_ms / 2);
  const left = () => Math.max(seen, lastPress + study.double_press_ms) - performance.now();
  const controls = page.querySelectorAll(".buttons > *, input, textarea");
  let open = false;
  const check = () => {
    open ||= left() <= 0;
    for (const control of controls) control.ariaDisabled = open ? null : "true";
    if (!open && !signal.aborted) setTimeout(check, left());
  };
  check();
  const counts = () => {
    open ||= left() <= 0;
    if (!open) lastPress = performance.now();
    return open;
  };
  const hold = (event) => {
    if (counts()) return;
    event.preventDefault();
    event.stopPropagation();
  };
  for (const name of ["click", "beforeinput"]) page.addEventListener(name, hold, true);
  return counts;
}

/** A digit goes by its place, since some layouts need Shift for it, and a letter by its sign. */
function keyOf(event) {
  const digit = event.code.match(/^Digit(\d)$/)?.[1];
  if (digit || event.key.length > 1) return digit ?? event.key;
  return /[a-z\d]/i.test(event.key) ? event.key.toUpperCase() : event.code.replace("Key", "");
}

const scrollsSideways = () => visualViewport.scale > 1.01 || document.documentElement.scrollWidth > innerWidth;

/** Resolves with the button that was chosen and how, and with what `collect` gives for it. */
export function choice(buttons, elements, counts, collect, signal) {
  return new Promise((resolve) => {
    const choose = (button, input) => {
      const collected = collect();
      if (!collected) return;
      lastPress = performance.now();
      resolve({ button, input, ...collected });
    };
    elements.forEach((element, button) =>
      element.addEventListener("click", (event) => choose(button, event.detail ? pointer : "keyboard")),
    );
    const onKey = (event) => {
      const key = keyOf(event);
      const button = buttons.findIndex(([, own]) => own && own === key);
      if (button < 0 || event.ctrlKey || event.metaKey || event.altKey) return;
      if (document.querySelector("dialog[open]") || (key.startsWith("Arrow") && scrollsSideways())) return;
      if (key === "Enter" && event.target.matches?.("button, a")) return; // it presses that one
      event.preventDefault();
      if (event.repeat || !counts()) return;
      if (inView(elements[button])) return choose(button, "keyboard");
      lastPress = performance.now();
      if (elements[button].closest(".reading")) scrollBy(0, SCROLLS.PageDown * innerHeight);
      else elements[button].scrollIntoView({ block: "nearest" });
    };
    addEventListener("keydown", onKey, { signal });
  });
}
