// Ties the page's controls to the lab.
import { byId, settingText, showValues } from "./dom.js";
import { acceptFiles } from "./files.js";
import { Lab } from "./lab.js";
import { offerTips } from "./tips.js";

const lab = new Lab();
lab.start();
acceptFiles(lab);
offerTips();

addEventListener("input", ({ target }) => {
  const control = /** @type {HTMLInputElement} */ (target);
  if (control.id === "example" && control.value) lab.ask({ type: "example", name: control.value });
  if (!control.dataset.setting) return;
  const texts = { [control.dataset.setting]: settingText(control) };
  showValues(texts, control);
  lab.change(texts);
});

/** @param {string} id */
function goTo(id) {
  const section = Object.assign(byId(id), { tabIndex: -1 });
  section.focus({ preventScroll: true });
  section.scrollIntoView();
}

/** @param {HTMLElement} button */
async function copyLink(button) {
  lab.writeLink();
  const label = button.textContent;
  const copied = navigator.clipboard?.writeText(location.href) ?? Promise.reject();
  button.textContent = await copied.then(
    () => "Copied",
    () => "Copy it from the address bar",
  );
  button.addEventListener("blur", () => button.replaceChildren(label), { once: true });
}

addEventListener("click", (event) => {
  const element = /** @type {Element} */ (event.target).closest("button, nav a");
  if (!(element instanceof HTMLElement)) return;
  const { set, goTo: section, download } = element.dataset;
  if (element instanceof HTMLAnchorElement) {
    event.preventDefault(); // the fragment holds the settings
    goTo(element.hash.slice(1));
  }
  if (set) {
    showValues(JSON.parse(set));
    lab.change(JSON.parse(set));
  }
  if (section) goTo(section);
  if (download) lab.ask({ type: "download", kind: download });
  if (element.id === "copy-link") copyLink(element);
  if (element.id === "retry") lab.retry();
  if (element.id === "cancel") lab.start();
});

for (const type of ["pointerup", "focusout"]) addEventListener(type, () => lab.endRun());
addEventListener("hashchange", () => lab.followLink());
