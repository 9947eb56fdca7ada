// The study's words and numbers. They only ever enter the page as text.

import { request } from "./connection.js";

export const study = await request("study");
export const texts = study.texts;

function numberFormat() {
  const style = { useGrouping: false, maximumSignificantDigits: 15 }; // 1984 is a year
  try {
    return new Intl.NumberFormat(texts.language, style);
  } catch (error) {
    console.warn(error); // `language` is no code that this browser knows
    return new Intl.NumberFormat("en", style);
  }
}
const format = numberFormat();
const DECIMAL_MARK = format.formatToParts(0.5).find((part) => part.type === "decimal").value;
const DIGITS = [[...Array(10).keys()].map(format.format), [..."٠١٢٣٤٥٦٧٨٩"], [..."۰۱۲۳۴۵۶۷۸۹"]];

export const written = (number) => format.format(Number(number.toFixed(9)) + 0);

/** What someone typed, or NaN. Another language's mark is taken unless it may mean thousands. */
export function parsed(typed) {
  const digit = (sign) => DIGITS.map((set) => set.indexOf(sign)).find((index) => index >= 0) ?? sign;
  const plain = [...typed.normalize("NFKC").trim()].map(digit).join("").replace("−", "-");
  const [, whole, mark, fraction = ""] = plain.match(/^([+-]?\d*)(?:([.,٫])(\d+))?$/) ?? [];
  if (!/\d/.test((whole ?? "") + fraction)) return NaN;
  if (mark !== DECIMAL_MARK && fraction.length === 3 && Number(whole)) return NaN;
  return Number(`${whole}.${fraction}0`);
}

/** The server sends text, or a list of text and numbers. */
export const said = (words) => [words].flat().map((part) => (typeof part === "number" ? written(part) : part)).join("");

export function add(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

export function addParagraphs(parent, all, properties = {}) {
  for (const part of all.flatMap((words) => said(words).split(/\n\s*\n/))) {
    add(parent, "p", { textContent: part.trim(), ...properties });
  }
}
