// Reading and writing the controls.
import { byId } from "./dom.js";

/** @import {Texts} from "./messages.js" */

// Between the boxes of a grid, such as the cost matrix. Nobody can type it.
const NEXT_BOX = "\x1f";

/** @param {string} [name] */
function controls(name) {
  const selector = name ? `[data-setting="${CSS.escape(name)}"]` : "[data-setting]";
  return /** @type {HTMLInputElement[]} */ ([...document.querySelectorAll(selector)]);
}

/** @param {HTMLInputElement} control */
export function settingText(control) {
  const all = controls(control.dataset.setting);
  if (control.dataset.cell) return all.map((cell) => cell.value).join(NEXT_BOX);
  if (control.type !== "checkbox") return control.value;
  const ticked = all.filter((box) => box.checked);
  return ticked.map((box) => box.value).join(",");
}

/**
 * @param {Texts} values
 * @param {Element} [except] the control that is being used
 */
export function showValues(values, except) {
  for (const [name, text] of Object.entries(values)) {
    for (const control of controls(name)) {
      if (control.type === "checkbox") control.checked = text.split(",").includes(control.value);
      else if (control !== except) control.value = partFor(control, text);
    }
  }
}

/**
 * A box in a grid shows its part of what was typed there, and else the number that Python gave it.
 * @param {HTMLInputElement} control
 * @param {string} text
 */
function partFor({ dataset: { cell }, defaultValue }, text) {
  if (!cell) return text;
  return text.includes(NEXT_BOX) ? text.split(NEXT_BOX)[Number(cell)] : defaultValue;
}

/** @param {Texts} problems */
export function showProblems(problems) {
  for (const message of document.querySelectorAll(".problem[id]")) {
    const name = message.id.replace(/-problem$/, "");
    if (message.textContent === (problems[name] ?? "")) continue;
    message.textContent = problems[name] ?? "";
    for (const control of controls(name)) {
      if (!control.dataset.cell) control.setAttribute("aria-invalid", String(name in problems));
    }
  }
}

/**
 * @param {string | undefined} own the name of the reader's file, if there is one
 * @param {string} chosen an example, or "" for that file
 */
export function showSource(own, chosen) {
  const menu = /** @type {HTMLSelectElement} */ (byId("example"));
  if (own && menu.options[0].value) menu.prepend(new Option(own, ""));
  if (menu.value !== chosen) menu.value = chosen;
}

/**
 * Hide the choices of a long list that do not hold what was typed. Ticked ones stay.
 * @param {HTMLInputElement} box
 */
export function filterChoices(box) {
  const wanted = box.value.trim().toLowerCase();
  for (const row of box.parentElement?.querySelectorAll("tbody tr") ?? []) {
    const holds = row.querySelector("th")?.textContent?.toLowerCase().includes(wanted);
    row.toggleAttribute("hidden", !holds && !row.querySelector("select")?.value);
  }
}

/**
 * Numbers are typed in text boxes, since a number box drops the comma of "0,5" in silence.
 * The arrow keys still step them, by their last digit.
 * @param {KeyboardEvent} event
 */
export function stepNumber(event) {
  const box = /** @type {HTMLInputElement} */ (event.target);
  const sign = { ArrowUp: 1, ArrowDown: -1 }[event.key];
  if (!sign || box.inputMode !== "decimal" || !/^\d+(\.\d+)?$/.test(box.value)) return;
  event.preventDefault();
  const decimals = box.value.split(".")[1]?.length ?? 0;
  box.value = Math.max(0, Number(box.value) + sign / 10 ** decimals).toFixed(decimals);
  box.dispatchEvent(new Event("input", { bubbles: true }));
}
