// A dot in a figure tells its numbers when it is pointed at or focused.
import { byId } from "./dom.js";

const DOT = ".dots [tabindex]";
/** @type {Record<string, "previousElementSibling" | "nextElementSibling">} */
const ARROWS = { ArrowLeft: "previousElementSibling", ArrowRight: "nextElementSibling" };

/** @type {{dot: Element, top: number} | undefined} */
let pointedAt;

/** @param {Event} event */
function showTip({ target }) {
  const tip = byId("tip");
  const dot = target instanceof SVGElement && target.matches(DOT) ? target : null;
  tip.hidden = !dot;
  if (!dot) return;
  // The title serves reports without scripts. Here it would bring up a second, slower tip.
  if (dot.textContent) dot.setAttribute("aria-label", dot.textContent);
  dot.replaceChildren();
  tip.textContent = dot.getAttribute("aria-label");
  pointedAt = { dot, top: dot.getBoundingClientRect().top };
  const box = dot.getBoundingClientRect();
  const left = box.left + (box.width - tip.offsetWidth) / 2;
  const above = box.top - tip.offsetHeight - 8;
  tip.style.left = `${Math.max(4, Math.min(left, innerWidth - tip.offsetWidth - 20))}px`;
  tip.style.top = `${above < 0 ? box.bottom + 8 : above}px`;
}

function hideTip() {
  byId("tip").hidden = true;
}

export function offerTips() {
  addEventListener("pointerover", showTip);
  addEventListener("focusin", showTip);
  for (const type of ["input", "focusout"]) addEventListener(type, hideTip);
  // Focusing a dot may scroll it into sight, and that is no reason to hide its tip.
  addEventListener("scroll", () => {
    if (pointedAt?.dot.getBoundingClientRect().top !== pointedAt?.top) hideTip();
  });
  addEventListener("keydown", (event) => {
    const { target, key } = event;
    if (key === "Escape") hideTip();
    if (!(key in ARROWS && target instanceof SVGElement && target.matches(DOT))) return;
    event.preventDefault();
    /** @type {SVGElement | null} */ (target[ARROWS[key]])?.focus();
  });
}
