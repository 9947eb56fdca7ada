// The item, images, and keeping things in view. The item lies outside jsPsych's display, so that
// it stays, with its scroll position, while the questions about it change.

import { untilItWorks } from "./connection.js";
import { add, addParagraphs, study, texts } from "./words.js";

const [itemBox, task, more, enlarged] = ["item", "task", "more", "enlarged"].map((id) => document.getElementById(id));
const light = new Map();
let itemShown;

/** Whether what is drawn is nearly white, so that its transparent parts need a dark ground. */
function isLight(image) {
  const context = Object.assign(document.createElement("canvas"), { width: 200, height: 200 }).getContext("2d");
  context.imageSmoothingQuality = "high";
  context.drawImage(image, 0, 0, 200, 200);
  const { data } = context.getImageData(0, 0, 200, 200);
  let [brightness, ink] = [0, 0];
  for (let i = 0; i < data.length; i += 4) {
    brightness += (data[i + 3] * (0.3 * data[i] + 0.59 * data[i + 1] + 0.11 * data[i + 2])) / 255;
    ink += data[i + 3];
  }
  const mostlyEmpty = ink < 0.25 * 255 * (data.length / 4); // a filled shape shows on white too
  return brightness > (mostlyEmpty ? 0.75 : 0.98) * ink;
}

export async function preload(source) {
  if (light.has(source)) return;
  const image = await untilItWorks(async () => {
    const loading = Object.assign(new Image(), { src: source });
    await loading.decode();
    return loading;
  });
  light.set(source, isLight(image));
}

function enlarge(image) {
  enlarged.replaceChildren();
  add(enlarged, "button", { type: "button", textContent: texts.close });
  const copy = add(enlarged, "img", { src: image.src, alt: "", className: image.className });
  const fitted = Math.min(innerWidth, (innerHeight * image.naturalWidth) / image.naturalHeight);
  copy.style.width = `${Math.max(image.naturalWidth, fitted, image.clientWidth)}px`;
  enlarged.showModal();
}
enlarged.addEventListener("click", () => enlarged.close());

/** An item or an explanation. Either may be in another language than the page. */
export function addShown(parent, { image, text }, width) {
  if (image) {
    const frame = add(parent, "button", { type: "button", className: "image", title: texts.enlarge });
    const picture = add(frame, "img", { src: image, alt: "", className: light.get(image) ? "light" : "" });
    if (width) picture.style.width = `${width}px`;
    frame.addEventListener("click", () => enlarge(picture));
  }
  if (text) addParagraphs(parent, [text], { dir: "auto", className: text.length > 160 ? "long" : "" });
}

export function showItem(item, progress) {
  const which = item && JSON.stringify([item, progress]);
  task.style.minHeight = "";
  task.scrollTop = 0;
  if (which && which === itemShown) return;
  itemShown = which;
  itemBox.replaceChildren();
  document.body.classList.toggle("with-item", Boolean(item));
  if (item) addShown(itemBox, item, study.image_width);
  scrollTo(0, 0);
}

/** Until the next question comes, so that the item does not move. */
export function holdPlace() {
  task.style.minHeight = `${task.offsetHeight}px`;
}

/** Whether the middle of an element can be seen. */
export function inView(element) {
  const { left, top, width, height } = element.getBoundingClientRect();
  return element.contains(document.elementFromPoint(left + width / 2, top + Math.min(height / 2, 20)));
}

/** Arrows show where there is more to scroll to. */
function markHidden() {
  const hides = (box) => box.scrollHeight - box.scrollTop - box.clientHeight > 12;
  for (const box of document.querySelectorAll(".explanation, .with-item #task")) {
    box.classList.toggle("hides", hides(box));
  }
  const [item, question] = [itemBox, task].map((box) => box.getBoundingClientRect());
  const over = itemShown && question.left < item.right && item.left < question.right;
  const edge = over ? question.top : innerHeight;
  const content = itemShown ? item : task.querySelector("section")?.getBoundingClientRect();
  more.hidden = !content || content.bottom - edge < 24;
  if (more.hidden) return;
  Object.assign(more.style, { bottom: `${innerHeight - edge}px`, left: `${content.left}px`, width: `${content.width}px` });
}

/** Large items get a side of a wide window. Labels that do not fit as whole words are stacked. */
export function fit() {
  const wide = innerWidth > innerHeight && innerWidth > 540; // a phone's keyboard leaves it narrow
  document.body.classList.toggle("beside", wide && (study.large_items || innerHeight < 480));
  for (const row of task.querySelectorAll(".row")) {
    row.classList.remove("stacked");
    row.classList.toggle("stacked", row.classList.contains("wordy") || row.scrollWidth > row.clientWidth);
  }
  // Where the buttons leave an explanation no room, it is shown whole and they scroll with it.
  for (const box of task.querySelectorAll(".explanation")) {
    box.classList.remove("whole");
    box.classList.toggle("whole", box.clientHeight < Math.min(box.scrollHeight - 2, 100));
  }
  markHidden();
}
addEventListener("resize", fit);
document.addEventListener("load", fit, true); // an image has taken its place
document.addEventListener("scroll", markHidden, { capture: true, passive: true });
