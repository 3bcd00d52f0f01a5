// Ties the page's controls to the lab.
import {
  filterChoices,
  openDisclosures,
  settingText,
  showSource,
  showValues,
  stepNumber,
} from "./controls.js";
import { byId, notify, save } from "./dom.js";
import { acceptFiles } from "./files.js";
import { Lab } from "./lab.js";
import { holdBuild } from "./offline.js";
import { coverCutColumns, tableCsv, tableText } from "./tables.js";
import { offerTips } from "./tips.js";

/** @import {Texts} from "./messages.js" */

const COPIED_MS = 2000;

export const lab = new Lab();
holdBuild();
acceptFiles(lab);
offerTips();

/** @param {Texts} texts @param {Element} [control] */
function change(texts, control) {
  showValues(texts, control);
  lab.change(texts, control?.matches("[type=range], [type=text], textarea"));
}

/** @param {HTMLInputElement} control */
function read(control) {
  if (control.id === "example") lab.pick(control.value);
  if (control.dataset.role)
    lab.readAgain(JSON.stringify({ [control.dataset.role]: control.value }));
  if ("filter" in control.dataset) filterChoices(control);
  if (control.dataset.setting) change({ [control.dataset.setting]: settingText(control) }, control);
}

/** @param {string} view */
function openView(view) {
  lab.openView(view);
  byId("all-views").setAttribute("aria-expanded", "false");
  byId("main").focus({ preventScroll: true });
  scrollTo(0, 0);
}

/** @type {WeakMap<HTMLElement, ReturnType<typeof setTimeout>>} */
const copiedTimers = new WeakMap();

/** @param {HTMLElement} button @param {string} text @param {string} otherwise */
async function copy(button, text, otherwise) {
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    return notify(`The browser does not let this page copy. ${otherwise}`);
  }
  const label = button.dataset.label ?? button.textContent ?? "";
  button.dataset.label = label;
  button.textContent = "Copied";
  // A second copy gets its full time, and not what is left of the first's.
  clearTimeout(copiedTimers.get(button));
  const restore = () => button.replaceChildren(label);
  copiedTimers.set(button, setTimeout(restore, COPIED_MS));
}

/** @param {HTMLElement} button */
function copyLink(button) {
  lab.address.endRun();
  copy(button, lab.address.url(), "Take the link from the address bar.");
}

/** @param {HTMLElement} button One of those under a table. */
function handOverTable(button) {
  const table = /** @type {HTMLTableElement} */ (button.closest(".tabled")?.querySelector("table"));
  if (button.dataset.table === "copy") {
    return copy(button, tableText(table), "Download the table instead.");
  }
  const title =
    table
      .getAttribute("aria-label")
      ?.toLowerCase()
      .match(/[\p{L}\p{N}]+/gu) ?? [];
  save(tableCsv(table), `${byId("results").dataset.stem}${title.join("-").slice(0, 60)}.csv`);
}

/** @param {HTMLElement} button */
function unfold(button) {
  button.setAttribute("aria-expanded", String(button.getAttribute("aria-expanded") !== "true"));
}

/** @type {Record<string, (button: HTMLElement) => void>} */
const BUTTONS = {
  "copy-link": copyLink,
  retry: () => lab.retry(),
  cancel: () => lab.start(),
  dismiss: () => notify(""),
  "dismiss-refusal": () => byId("refusal").replaceChildren(),
  unfold,
  "all-views": unfold,
};

addEventListener("click", (event) => {
  const element = /** @type {Element} */ (event.target).closest("button, a[data-view]");
  if (!(element instanceof HTMLElement)) return;
  if (element instanceof HTMLAnchorElement) {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return; // for a new tab
    event.preventDefault();
  }
  const { set, view, download, table } = element.dataset;
  if (view) openView(view);
  if (set) change(JSON.parse(set));
  if (download) lab.download(download);
  if (table) handOverTable(element);
  BUTTONS[element.id]?.(element);
});
addEventListener("input", ({ target }) => read(/** @type {HTMLInputElement} */ (target)));
addEventListener(
  "toggle",
  ({ target }) => /** @type {HTMLElement} */ (target).dataset.panel && lab.change({}),
  { capture: true },
);
addEventListener("keydown", stepNumber);
for (const type of ["pointerup", "focusout"]) addEventListener(type, () => lab.address.endRun());
addEventListener("scroll", ({ target }) => coverCutColumns(target), { capture: true });
addEventListener("popstate", () => lab.followLink());

/** @param {HTMLInputElement} control */
function wasChanged(control) {
  const picked = control instanceof HTMLSelectElement && control.selectedOptions[0];
  if (picked) return !picked.defaultSelected;
  return control.value !== control.defaultValue || control.checked !== control.defaultChecked;
}

// Take what the reader did before this script arrived, and draw the other controls from the address.
const hadFile = history.state?.own;
const early = /** @type {HTMLInputElement[]} */ ([
  ...document.querySelectorAll("select, input[data-setting]"),
]);
const changed = early.filter(wasChanged);
for (const control of changed.filter(({ id }) => id !== "example")) read(control);
for (const menu of changed.filter(({ id }) => id === "example")) read(menu);
if (openDisclosures()) lab.change({});
showValues(lab.address.fields);
showSource(lab.address.source);
lab.address.aimLinks();
if (hadFile)
  notify("This is an example. The page keeps no file, so open yours again to go on with it.");
