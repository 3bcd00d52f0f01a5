// Reading and writing the document.

/** @import {Texts} from "./messages.js" */

const FOCUSABLE = "[tabindex], button, a, select, input, textarea, summary";

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} [name] */
function controls(name) {
  const selector = name ? `[data-setting="${CSS.escape(name)}"]` : "[data-setting]";
  return /** @type {HTMLInputElement[]} */ ([...document.querySelectorAll(selector)]);
}

/** @param {HTMLInputElement} control */
export function settingText(control) {
  const all = controls(control.dataset.setting);
  if (control.dataset.cell) return all.map((cell) => cell.value || "0").join(" ");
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
    const shown = document.querySelector(`[data-shows="${CSS.escape(name)}"]`);
    if (shown) shown.textContent = text;
  }
}

/**
 * A box in a grid, such as the cost matrix, shows one of its setting's numbers.
 * @param {HTMLInputElement} control
 * @param {string} text
 */
function partFor({ dataset: { cell }, defaultValue }, text) {
  return cell ? text.split(/[\s,;]+/)[Number(cell)] || defaultValue : text;
}

/** @param {Texts} problems */
export function showProblems(problems) {
  for (const control of controls()) {
    const name = control.dataset.setting ?? "";
    const message = document.getElementById(`${name}-problem`);
    if (!message || message.textContent === (problems[name] ?? "")) continue;
    message.textContent = problems[name] ?? "";
    control.setAttribute("aria-invalid", String(name in problems));
  }
}

/**
 * Swap in Python's HTML, keeping the focus where it was.
 * @param {Texts} fragments
 */
export function swap(fragments) {
  for (const [id, html] of Object.entries(fragments)) {
    const holder = byId(id);
    if (holder.classList.contains("panel")) {
      patch(holder, Object.assign(document.createElement("template"), { innerHTML: html }).content);
      continue;
    }
    const focused = /** @type {Element} */ (document.activeElement);
    const place = holder.contains(focused) ? focusable(holder).indexOf(focused) : -1;
    holder.innerHTML = html;
    const successor = /** @type {HTMLElement | undefined} */ (focusable(holder)[place]);
    successor?.focus({ preventScroll: true });
  }
}

/**
 * Change only the nodes that differ: the rest keep their layout, focus and scroll position.
 * @param {Element} shown
 * @param {ParentNode} wanted
 */
function patch(shown, wanted) {
  const [before, after] = [[...shown.childNodes], [...wanted.childNodes]];
  for (const extra of before.slice(after.length)) extra.remove();
  after.forEach((node, index) => {
    const old = before[index];
    if (!old) shown.append(node);
    else if (old.isEqualNode(node)) return;
    else if (old instanceof Element && node instanceof Element && old.tagName === node.tagName) {
      for (const name of old.getAttributeNames()) {
        if (!node.hasAttribute(name)) old.removeAttribute(name);
      }
      for (const { name, value } of node.attributes) {
        if (old.getAttribute(name) !== value) old.setAttribute(name, value);
      }
      patch(old, node);
    } else old.replaceWith(node);
  });
}

/** @param {Element} holder */
const focusable = (holder) => [...holder.querySelectorAll(FOCUSABLE)];

/**
 * @param {"loading" | "busy" | "ready" | "error"} state
 * @param {{text?: string, fraction?: number, stale?: boolean, cancel?: boolean}} [status]
 */
export function showState(state, { text = "", fraction, stale = false, cancel = false } = {}) {
  document.documentElement.dataset.state = state;
  fade(stale, state === "error");
  if (byId("status-text").textContent !== text) byId("status-text").textContent = text;
  byId("status").classList.toggle("speaking", text !== "");
  byId("status").classList.toggle("failed", state === "error");
  byId("progress").hidden = fraction === undefined;
  byId("progress").setAttribute("value", String(fraction ?? 0));
  byId("cancel").hidden = !cancel;
  byId("retry").hidden = state !== "error";
}

let fadeTimer = 0;

/**
 * Numbers that no longer match the controls fade, unless new ones replace them within a blink.
 * @param {boolean} stale
 * @param {boolean} now
 */
function fade(stale, now) {
  const apply = () => document.documentElement.toggleAttribute("data-stale", stale);
  if (stale && !now) fadeTimer ||= window.setTimeout(apply, 250);
  else {
    clearTimeout(fadeTimer);
    fadeTimer = 0;
    apply();
  }
}

/** @param {string} text */
export function refuse(text) {
  const card = Object.assign(document.createElement("p"), {
    className: "card refused",
    role: "alert",
  });
  card.textContent = text;
  byId("refusal").replaceChildren(card);
  scrollTo(0, 0);
}

/** @param {Blob} blob @param {string} name */
export function save(blob, name) {
  const href = URL.createObjectURL(blob);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
