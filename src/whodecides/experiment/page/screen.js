// Any screen of text and buttons. A study's words only ever enter the page as text.

const { ParameterType } = jsPsychModule;
const KEY_SIGNS = { ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓", Space: "" };
const DOUBLE_TAP_MS = 150;

function add(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

function addParagraphs(parent, texts) {
  for (const part of texts.flatMap((text) => text.split(/\n\s*\n/))) {
    add(parent, "p", { textContent: part.trim() });
  }
}

function addButtons(parent, buttons) {
  const keys = buttons.map(([, key]) => key);
  const long = buttons.some(([label]) => label.length > (buttons.length > 3 ? 40 : 14));
  const stacked = long || keys.includes("ArrowUp");
  const sideways = keys.includes("ArrowLeft"); // left stays on the left in any script
  const row = add(parent, "div", { className: `buttons ${stacked && !sideways ? "stacked" : ""}` });
  if (sideways) row.dir = "ltr";
  return buttons.map(([label, key]) => {
    const button = add(row, "button", { type: "button" });
    add(button, "span", { textContent: label, dir: "auto" });
    const sign = KEY_SIGNS[key] ?? key.replace("Digit", "");
    add(button, "kbd", { textContent: sign, className: key === "Space" ? "space" : "" });
    return button;
  });
}

/** Resolves with the button that was chosen, and how. */
function choice(buttons, elements) {
  const listening = new AbortController();
  const options = { signal: listening.signal };
  // A second tap on the last screen's button must not answer this one.
  elements.forEach((element) => element.setAttribute("aria-disabled", "true"));
  setTimeout(() => elements.forEach((e) => e.removeAttribute("aria-disabled")), DOUBLE_TAP_MS);
  return new Promise((resolve) => {
    let pointer = "mouse";
    addEventListener("pointerdown", (event) => (pointer = event.pointerType), options);
    elements.forEach((element, button) =>
      element.addEventListener("click", (event) => {
        const input = !event.detail ? "keyboard" : pointer === "mouse" ? "mouse" : "touch";
        if (input === "keyboard" || !element.hasAttribute("aria-disabled")) resolve({ button, input });
      }),
    );
    const onKey = (event) => {
      const code = event.code.replace("Numpad", "Digit");
      const button = buttons.findIndex(([, key]) => key === code);
      if (button < 0 || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      if (!event.repeat) resolve({ button, input: "keyboard" });
    };
    addEventListener("keydown", onKey, options);
  }).finally(() => listening.abort());
}

export class ScreenPlugin {
  static info = {
    name: "screen",
    version: "1",
    parameters: { screen: { type: ParameterType.OBJECT } },
    data: {
      button: { type: ParameterType.INT },
      input: { type: ParameterType.STRING },
      rt_ms: { type: ParameterType.FLOAT },
    },
  };

  async trial(display, { screen }) {
    const { name, step, item, headline, text = [], buttons = [], ms, link, progress } = screen;
    const page = add(display, "section", { className: progress ? "" : "reading" });
    Object.assign(page.dataset, { screen: name, step: step ?? "" });
    if (item) {
      const box = add(page, "div", { className: "item" });
      if (item.image) add(box, "img", { src: item.image, alt: "" });
      if (item.text) addParagraphs(box, [item.text]);
    }
    if (name === "fixation") add(page, "div", { className: "cross", textContent: "+" });
    if (headline) add(page, "h1", { textContent: headline });
    addParagraphs(page, text);
    if (link) add(add(page, "div", { className: "buttons" }), "a", { textContent: link[0], href: link[1] });
    scrollTo(0, 0);
    const shown = performance.now();
    if (buttons.length) {
      const chosen = await choice(buttons, addButtons(page, buttons));
      return { ...chosen, rt_ms: Math.round(performance.now() - shown) };
    }
    await new Promise((resolve) => ms != null && setTimeout(resolve, ms)); // the last screen stays
    return {};
  }
}
