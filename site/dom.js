// Writing to the document.

/** @import {Texts} from "./messages.js" */

const FOCUSABLE = "[tabindex], button, a, select, input, textarea, summary";

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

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
    holder.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });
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

/** @param {string} text A sentence that stays in sight, or "" for none. */
export function notify(text) {
  if (byId("notice-text").textContent === text) return;
  byId("notice-text").textContent = text;
  byId("notice").classList.toggle("speaking", text !== "");
}

/** @param {Blob} blob @param {string} name */
export function save(blob, name) {
  const href = URL.createObjectURL(blob);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
