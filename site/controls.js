// Reading and writing the controls.
import { byId } from "./dom.js";

/** @import {Texts} from "./messages.js" */

// A grid, such as the cost matrix, is sent as the row, the column and the text of each box in turn.
// Nobody can type what stands between them.
const BETWEEN = "\x1f";

const dataMenu = () => /** @type {HTMLSelectElement} */ (byId("example"));
/** @param {string} source */
const optionFor = (source) => [...dataMenu().options].find(({ value }) => value === source);

/** @param {string} [name] */
function controls(name) {
  const selector = name ? `[data-setting="${CSS.escape(name)}"]` : "[data-setting]";
  return /** @type {HTMLInputElement[]} */ ([...document.querySelectorAll(selector)]);
}

/** @param {HTMLInputElement} control */
export function settingText(control) {
  const all = controls(control.dataset.setting);
  if (control.dataset.cell) {
    return all.flatMap((box) => [...placeOf(box), box.value]).join(BETWEEN);
  }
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
      else if (control !== except && offers(control, text)) control.value = partFor(control, text);
    }
  }
}

/** Put the controls back as Python drew them. */
export function showDefaults() {
  for (const control of controls()) {
    if (control instanceof HTMLSelectElement) {
      control.selectedIndex = Math.max(
        0,
        [...control.options].findIndex((each) => each.defaultSelected),
      );
    } else if (control.type === "checkbox") control.checked = control.defaultChecked;
    else control.value = control.defaultValue;
  }
}

/** @param {Element} control @param {string} text A menu would go blank at a value that it lacks. */
function offers(control, text) {
  return (
    !(control instanceof HTMLSelectElement) ||
    [...control.options].some((each) => each.value === text)
  );
}

/** @param {HTMLInputElement} box @returns {string[]} the names of its row and its column */
const placeOf = (box) => JSON.parse(box.dataset.cell ?? "");

/**
 * A box in a grid shows its part of what was typed there, and else the number that Python gave it.
 * @param {HTMLInputElement} control
 * @param {string} text
 */
function partFor(control, text) {
  if (!control.dataset.cell) return text;
  const [[row, column], parts] = [placeOf(control), text.split(BETWEEN)];
  const at = parts.findIndex((part, i) => i % 3 === 0 && part === row && parts[i + 1] === column);
  return at < 0 ? control.defaultValue : parts[at + 2];
}

/** Python draws what is in a disclosure only while that is open. */
export function openDisclosures() {
  const open = [...document.querySelectorAll("details[data-panel][open]")];
  return open.map((each) => each.getAttribute("data-panel")).join(",");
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
 * List the reader's file in the Data menu, with the value "".
 * @param {string} name
 * @param {string[]} [carried] the settings that it shares with other data
 */
export function offerFile(name, carried) {
  const option = optionFor("") ?? new Option(name, "");
  if (!option.isConnected) dataMenu().prepend(option);
  if (option.text !== name) option.text = name;
  if (carried) option.dataset.carried = carried.join(" ");
}

/** @param {string} source */
export function showSource(source) {
  if (optionFor(source) && dataMenu().value !== source) dataMenu().value = source;
}

/** @param {string} from @param {string} to The settings that go along from one source to the other. */
export function carriedBetween(from, to) {
  const [left, entered] = [from, to].map(
    (each) => optionFor(each)?.dataset.carried?.split(" ") ?? [],
  );
  return left.filter((name) => entered.includes(name));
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
