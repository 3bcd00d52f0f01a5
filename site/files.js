// Files arrive by picking, dropping or pasting.
import { byId, refuse } from "./dom.js";

/** @import {Lab} from "./lab.js" */

/** @param {Lab} lab */
export function acceptFiles(lab) {
  const dialog = /** @type {HTMLDialogElement} */ (document.querySelector("dialog"));
  const [picker, second, pasted] = /** @type {HTMLInputElement[]} */ (
    ["file", "calibration-file", "pasted"].map(byId)
  );

  /**
   * The answer replaces any form that was used, so the focus waits just before it.
   * @param {File[]} files
   * @param {string[][]} form
   */
  function read(files, form) {
    byId("main").focus({ preventScroll: true });
    lab.ask({ type: "open", files, form });
  }

  /** @param {File | undefined} file */
  function open(file) {
    if (!file) return;
    const picked = [file, ...(second.files ?? [])];
    picker.value = second.value = "";
    dialog.close();
    const large = picked.find((each) => each.size > Number(picker.dataset.limit));
    if (large) return refuse(`${large.name} is too large. ${picker.dataset.tooLarge}`);
    read(picked, []);
  }

  /** @param {string} text */
  const openText = (text) => open(text.trim() ? new File([text], "pasted rows.txt") : undefined);

  byId("open").addEventListener("click", () => dialog.showModal());
  byId("use-pasted").addEventListener("click", () => openText(pasted.value));
  picker.addEventListener("change", () => open(picker.files?.[0]));
  addEventListener("paste", ({ target, clipboardData }) => {
    if (!clipboardData || /** @type {Element} */ (target).matches("input, textarea")) return;
    if (clipboardData.files.length && !clipboardData.getData("text")) open(clipboardData.files[0]);
    else openText(clipboardData.getData("text"));
  });
  for (const type of /** @type {const} */ (["dragover", "dragleave", "drop"])) {
    addEventListener(type, (event) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      document.documentElement.classList.toggle("dragging", type === "dragover");
      if (type === "drop") open(event.dataTransfer.files[0]);
    });
  }
  addEventListener("submit", (event) => {
    const element = /** @type {HTMLFormElement} */ (event.target);
    if (!element.dataset.file) return;
    event.preventDefault();
    const files = (element.dataset.file === "shown" ? lab.shown : lab.refused)?.files;
    const form = [...new FormData(element)].map(([name, value]) => [name, String(value)]);
    if (files) read(files, form);
  });
}
