// The example, the view and the settings. The URL's fragment is the one place that holds them.

/** @import {Texts} from "./messages.js" */

const VERSION = "1";
const [WRITES_AT_ONCE, RUN_ENDS_MS] = [5, 250];

const linkFields = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

/** @param {Texts} fields */
function urlOf({ v = VERSION, view = "overview", ...others }) {
  const fields = view === "overview" ? others : { ...others, view };
  const fragment = Object.keys(fields).length ? `#${new URLSearchParams({ v, ...fields })}` : "";
  return new URL(`${location.pathname}${location.search}${fragment}`, location.href).href;
}

export class Address {
  fields = linkFields();
  /** Whether this entry of the history shows the reader's file, of which a link says nothing. */
  own = false;
  #writesInRun = 0;
  #timer = 0;

  get view() {
    return this.fields.view ?? "overview";
  }

  /** The value of the Data menu: an example, or "" for the reader's file. */
  get source() {
    return this.own ? "" : (this.fields.data ?? "adult");
  }

  /** @param {Texts} [changes] */
  url(changes) {
    return urlOf({ ...this.fields, ...changes });
  }

  /**
   * Changing the URL is slow, and browsers limit it, so a drag waits for its end to do that.
   * @param {Texts} fields
   */
  replace(fields, own = this.own) {
    [this.fields, this.own] = [fields, own];
    if (this.#isWritten()) return;
    if (++this.#writesInRun <= WRITES_AT_ONCE) this.#write();
    clearTimeout(this.#timer);
    this.#timer = window.setTimeout(() => this.endRun(), RUN_ENDS_MS);
  }

  /** @param {Texts} fields A new entry, from which Back leads to the present one. */
  push(fields, own = this.own) {
    this.endRun();
    this.#write();
    [this.fields, this.own] = [fields, own];
    history.pushState({ own }, "", this.url());
    this.aimLinks();
  }

  /** The reader has paused, or has let go of the control. */
  endRun() {
    if (this.#writesInRun > WRITES_AT_ONCE) this.#write();
    this.#writesInRun = 0;
  }

  /** The reader has gone to another entry. One that was typed keeps a file, unless it names data. */
  follow() {
    this.#writesInRun = 0;
    this.fields = linkFields();
    this.own = history.state?.own ?? (this.own && !this.fields.data);
  }

  /** A link to a view that is opened in a new tab takes the settings along. */
  aimLinks() {
    for (const link of document.querySelectorAll("a[data-view]")) {
      const url = this.url({ view: link.getAttribute("data-view") ?? "" });
      if (link.getAttribute("href") !== url) link.setAttribute("href", url);
    }
  }

  #isWritten() {
    return location.href === this.url() && history.state?.own === this.own;
  }

  #write() {
    if (this.#isWritten()) return;
    history.replaceState({ own: this.own }, "", this.url());
    this.aimLinks();
  }
}
