// Ties the page's controls to the lab.
import { filterChoices, settingText, showValues, stepNumber } from "./controls.js";
import { byId, notify } from "./dom.js";
import { acceptFiles } from "./files.js";
import { Lab } from "./lab.js";
import { holdBuild } from "./offline.js";
import { offerTips } from "./tips.js";

/** @import {Texts} from "./messages.js" */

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
  if (control.id === "example") {
    lab.show(control.value || !lab.own ? { type: "example", data: control.value } : lab.own);
  }
  if ("filter" in control.dataset) filterChoices(control);
  if (control.dataset.setting) change({ [control.dataset.setting]: settingText(control) }, control);
}

/** Python draws what is in a disclosure only while that is open. */
function readDisclosures() {
  const open = [...document.querySelectorAll("details[data-panel][open]")];
  lab.change({ open: open.map((each) => each.getAttribute("data-panel")).join(",") });
}

/** @param {string} view */
function openView(view) {
  if (!document.querySelector(`[data-view="${CSS.escape(view)}"][aria-current]`)) {
    history.pushState(null, "", lab.currentLink()); // Back finds the view with every change so far.
    lab.change({ view, open: "" });
  } else lab.change({ view });
  byId("main").focus({ preventScroll: true });
  scrollTo(0, 0);
}

/** @param {HTMLElement} button @param {string} text @param {string} otherwise */
async function copy(button, text, otherwise) {
  const label = button.textContent;
  const copied = navigator.clipboard?.writeText(text) ?? Promise.reject();
  button.textContent = await copied.then(
    () => "Copied",
    () => otherwise,
  );
  button.addEventListener("blur", () => button.replaceChildren(label), { once: true });
}

/** @type {Record<string, (button: HTMLElement) => void>} */
const BUTTONS = {
  "copy-link": (button) => copy(button, lab.currentLink(), "Copy it from the address bar"),
  retry: () => lab.retry(),
  cancel: () => lab.start(),
  dismiss: () => notify(""),
  "dismiss-refusal": () => byId("refusal").replaceChildren(),
  unfold: (button) => {
    button.setAttribute("aria-expanded", String(button.getAttribute("aria-expanded") !== "true"));
  },
};

addEventListener("click", (event) => {
  const element = /** @type {Element} */ (event.target).closest("button, a[data-view]");
  if (!(element instanceof HTMLElement)) return;
  if (element instanceof HTMLAnchorElement) {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return; // for a new tab
    event.preventDefault();
  }
  const { set, view, download, copy: text } = element.dataset;
  if (view) openView(view);
  if (set) change(JSON.parse(set));
  if (download) lab.download(download);
  if (text) copy(element, text, "Select it and copy by hand");
  BUTTONS[element.id]?.(element);
});
addEventListener("input", ({ target }) => read(/** @type {HTMLInputElement} */ (target)));
addEventListener(
  "toggle",
  ({ target }) => /** @type {HTMLElement} */ (target).dataset.panel && readDisclosures(),
  { capture: true },
);
addEventListener("keydown", stepNumber);
for (const type of ["pointerup", "focusout"]) addEventListener(type, () => lab.address.endRun());
addEventListener("hashchange", () => lab.followLink());

// What the reader did before this script arrived.
for (const control of document.querySelectorAll("select, input[data-setting]")) {
  const { value, defaultValue, checked, defaultChecked } = /** @type {HTMLInputElement} */ (
    control
  );
  const picked = control instanceof HTMLSelectElement && control.selectedOptions[0];
  const changed = picked
    ? !picked.defaultSelected
    : value !== defaultValue || checked !== defaultChecked;
  if (changed) read(/** @type {HTMLInputElement} */ (control));
}
if (document.querySelector("details[data-panel][open]")) readDisclosures();
