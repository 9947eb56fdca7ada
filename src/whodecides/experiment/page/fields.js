// Numbers and questionnaires. Nothing is filled in beforehand, so no answer is one that nobody gave.
// Each function draws its fields, and returns another that gives the reply, or else shows what lacks.

import { add, parsed, study, texts, written } from "./words.js";

const hasKeyboard = matchMedia("(any-hover: hover)").matches || !navigator.maxTouchPoints;

function needed({ min, max, step }) {
  const numbers = { min, max, step };
  const text = step ? texts.number_needed : "{min} – {max}";
  return text.replace(/\{(\w+)\}/g, (_, name) => written(numbers[name]));
}

function addNumberField(parent, { min }) {
  const inputMode = min < 0 ? "text" : "decimal"; // a phone's keypad has no minus
  return add(parent, "input", { type: "text", inputMode, autocomplete: "off", dir: "ltr", maxLength: 24 });
}

function addTyped(page, scale) {
  const label = add(page, "label", { className: "typed" });
  const field = addNumberField(label, scale);
  const hint = add(label, "small", { textContent: needed(scale), role: "status" });
  return [field, hint, () => parsed(field.value)];
}

function addSlider(page, scale, counts) {
  const { min, max, step } = scale;
  const box = add(page, "div", { className: "slider unset" });
  const shown = add(box, "output", { textContent: "?" });
  const track = add(box, "div", { className: "track" });
  const field = add(track, "input", { type: "range", min, max, step, ariaLabel: needed(scale) });
  field.value = (min + max) / 2;
  const ends = add(box, "div", { className: "ends" });
  for (const [number, label] of [[min, scale.min_label], [max, scale.max_label]]) {
    add(ends, "span", { textContent: [written(number), label].filter(Boolean).join("\n") });
  }
  const hint = add(box, "small", { textContent: texts.slider_hint, role: "status" });
  const set = () => {
    box.classList.remove("unset");
    hint.classList.remove("lacking");
    shown.textContent = written(field.valueAsNumber);
  };
  // Safari moves a slider only by its thumb, and there is none to see until it is set.
  const follow = (event) => {
    if (!counts()) return;
    const { left, width, height } = field.getBoundingClientRect();
    const share = (event.clientX - left - height / 2) / (width - height); // the thumb is square
    field.value = min + (texts.direction === "rtl" ? 1 - share : share) * (max - min);
    set();
  };
  let from = null;
  track.addEventListener("pointerdown", (event) => {
    from = counts() ? event.clientX : null;
    track.setPointerCapture(event.pointerId);
    if (from !== null && event.pointerType === "mouse") follow(event); // a finger may be scrolling
  });
  track.addEventListener("pointermove", (event) => from !== null && Math.abs(event.clientX - from) > 8 && follow(event));
  track.addEventListener("pointercancel", () => (from = null));
  track.addEventListener("pointerup", (event) => {
    if (from !== null) follow(event);
    from = null;
    field.focus({ preventScroll: true });
  });
  field.addEventListener("input", set);
  return [field, hint, () => (box.classList.contains("unset") ? NaN : field.valueAsNumber)];
}

export function addNumber(page, scale, counts) {
  const [field, hint, read] = (study.answers === "slider" ? addSlider : addTyped)(page, scale, counts);
  if (hasKeyboard) field.focus({ preventScroll: true });
  return () => {
    const number = read();
    const steps = (number - scale.min) / scale.step;
    const onAStep = Math.abs(steps - Math.round(steps)) <= Math.max(1e-6, 1e-12 * steps);
    if (scale.min <= number && number <= scale.max && onAStep) return { number };
    hint.classList.add("lacking");
    return null;
  };
}

/** Gives a function for the answer: null for none, and NaN for one that cannot be taken. */
function addQuestion(box, question, name) {
  if (question.kind === "text") {
    const field = add(box, "textarea", { rows: 4, maxLength: question.most_letters, dir: "auto", ariaLabel: question.text });
    // Half of a pair of surrogates, as `maxLength` may leave, is no text that can be stored.
    return () => (/[^\s\p{Cc}]/u.test(field.value) ? field.value.trim().replace(/\p{Cs}/gu, "") : null);
  }
  if (question.kind === "number") {
    const label = add(box, "label", { className: "typed" });
    const field = addNumberField(label, question);
    add(label, "small", { textContent: needed(question) });
    return () => {
      const number = parsed(field.value);
      return !field.value.trim() ? null : question.min <= number && number <= question.max ? number : NaN;
    };
  }
  const row = add(box, "div", { className: `row options ${question.kind === "choice" ? "wordy" : ""}` });
  const radios = question.labels.map((words) => {
    const label = add(row, "label");
    const radio = add(label, "input", { type: "radio", name });
    add(label, "span", { textContent: words });
    return radio;
  });
  return () => (radios.some((radio) => radio.checked) ? radios.findIndex((radio) => radio.checked) : null);
}

export function addQuestionnaire(page, questions) {
  const asked = questions.map((question, index) => {
    const box = add(page, "fieldset");
    add(box, "legend", { textContent: question.text });
    const hint = add(box, "small", { textContent: texts.unanswered, className: "when-lacking", role: "status" });
    box.addEventListener("input", () => hint.classList.remove("lacking"));
    return { box, hint, optional: question.optional, read: addQuestion(box, question, `q${index}`) };
  });
  return () => {
    const answers = asked.map(({ read }) => read());
    const lacking = asked.filter(({ optional }, i) => Number.isNaN(answers[i]) || (answers[i] === null && !optional));
    for (const each of asked) each.hint.classList.toggle("lacking", lacking.includes(each));
    lacking[0]?.box.scrollIntoView();
    return lacking.length ? null : { answers };
  };
}
