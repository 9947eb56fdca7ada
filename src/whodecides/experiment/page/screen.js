// Any screen of text, fields and buttons, as a jsPsych plugin.

import { addNumber, addQuestionnaire } from "./fields.js";
import { addShown, fit, holdPlace, showItem } from "./layout.js";
import { choice, gate } from "./presses.js";
import { add, addParagraphs, said } from "./words.js";

const { ParameterType } = jsPsychModule;
const KEY_SIGNS = { ArrowLeft: "←", ArrowRight: "→", Enter: "↵", Backspace: "⌫" };

function addButtons(parent, buttons) {
  const sideways = buttons.some(([, key]) => key === "ArrowLeft"); // left stays left in any script
  const wordy = buttons.some(([label, key]) => said(label).length > 24 || key === "Q"); // alike at any price
  const row = add(parent, "div", { className: sideways ? "buttons" : `buttons row ${wordy ? "wordy" : ""}` });
  if (sideways) row.dir = "ltr";
  return buttons.map(([label, key]) => {
    const button = add(row, "button", { type: "button", className: key === "Backspace" ? "back" : "" });
    add(button, "span", { textContent: said(label), dir: "auto" });
    if (key) add(button, "kbd", { textContent: KEY_SIGNS[key] ?? key, ariaHidden: "true" });
    return button;
  });
}

export class ScreenPlugin {
  static info = {
    name: "screen",
    version: "2",
    parameters: { screen: { type: ParameterType.OBJECT } },
    data: {
      button: { type: ParameterType.INT },
      number: { type: ParameterType.FLOAT },
      answers: { type: ParameterType.COMPLEX, array: true },
      input: { type: ParameterType.STRING },
      rt_ms: { type: ParameterType.FLOAT },
    },
  };

  async trial(display, { screen }) {
    const { name, step, item, headline, text = [], buttons = [], ms, link, progress } = screen;
    const { explanation, scale, questions, dots } = screen;
    const page = add(display, "section", { className: progress ? "" : "reading" });
    const listening = new AbortController();
    Object.assign(page.dataset, { screen: name, step: step ?? "" });
    if (name === "fixation") add(page, "div", { className: "cross", textContent: "+" });
    if (headline) add(page, "h1", { textContent: said(headline) });
    if (explanation) addShown(add(page, "div", { className: "explanation", tabIndex: 0 }), explanation);
    addParagraphs(page, text);
    if (link) add(add(page, "div", { className: "buttons" }), "a", { textContent: link[0], href: link[1] });
    let collect = () => ({});
    if (scale) collect = addNumber(page, scale, () => counts());
    if (questions) collect = addQuestionnaire(page, questions);
    const elements = buttons.length ? addButtons(page, buttons) : [];
    showItem(item, progress);
    fit();
    const counts = gate(page, Boolean(dots), listening.signal);
    const shown = performance.now();
    let reply = {};
    if (buttons.length) {
      reply = await choice(buttons, elements, counts, collect, listening.signal);
      reply.rt_ms = Math.round(performance.now() - shown);
    } else {
      await new Promise((resolve) => ms != null && setTimeout(resolve, ms)); // the last screen stays
    }
    listening.abort();
    if (item) holdPlace();
    return reply;
  }
}
