// The view and the settings, kept in the URL's fragment.

/** @import {Texts} from "./messages.js" */

const [WRITES_AT_ONCE, RUN_ENDS_MS] = [5, 250];

export const linkFields = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

/** @param {Texts} fields */
function addressOf({ view, ...settings }) {
  const fields = new URLSearchParams(
    view && view !== "overview" ? { ...settings, view } : settings,
  );
  return `${location.pathname}${location.search}${String(fields) && `#${fields}`}`;
}

export class Address {
  #fields = linkFields();
  #writesInRun = 0;
  #timer = 0;

  /**
   * Changing the address is slow, and browsers limit it, so a drag waits for its end to do that.
   * @param {Texts} fields
   */
  keep(fields) {
    this.#fields = fields;
    if (++this.#writesInRun <= WRITES_AT_ONCE) this.#write();
    clearTimeout(this.#timer);
    this.#timer = window.setTimeout(() => this.endRun(), RUN_ENDS_MS);
  }

  /** The reader has paused, or has let go of the control. */
  endRun() {
    if (this.#writesInRun > WRITES_AT_ONCE) this.#write();
    this.#writesInRun = 0;
  }

  /** The reader has gone to another address, which a late write must not replace. */
  follow() {
    this.#writesInRun = 0;
    this.#fields = linkFields();
  }

  #write() {
    history.replaceState(null, "", addressOf(this.#fields));
    // A link to a view that is opened in a new tab takes the settings along.
    for (const link of document.querySelectorAll("a[data-view]")) {
      const view = link.getAttribute("data-view") ?? "";
      link.setAttribute("href", addressOf({ ...this.#fields, view }));
    }
  }
}
