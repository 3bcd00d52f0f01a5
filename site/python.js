// One worker, seen from the page.

/** @import {Message, Request, Texts} from "./messages.js" */

// A download can stall, and a worker can die without a word.
const SILENCE_MS = 30_000;
/** @type {Message} */
const NOT_LOADED = { type: "failure", text: "Its files could not be loaded." };

export class Python {
  #worker;
  /** @type {Message[]} what it said before anyone listened */
  #early = [];
  /** @type {(message: Message) => void} */
  #listener = (message) => this.#early.push(message);
  #silence = 0;

  constructor() {
    // A worker made from a blob inherits the page's Content-Security-Policy; one from a URL does not.
    // Firefox would send a static import from it past the service worker, and so fail offline.
    const source = `
      const module = import(${JSON.stringify(new URL("worker.js", import.meta.url).href)});
      module.catch(() => postMessage(${JSON.stringify(NOT_LOADED)}));
      onmessage = ({ data }) => module.then(({ hear }) => hear(data), () => {});`;
    const address = URL.createObjectURL(new Blob([source], { type: "text/javascript" }));
    this.#worker = new Worker(address, { type: "module" });
    this.#worker.onmessage = (event) => this.#hear(event.data);
    this.#worker.onerror = (event) =>
      this.#hear(event.message ? { type: "failure", text: event.message } : NOT_LOADED);
  }

  /** @param {(message: Message) => void} listener */
  listen(listener) {
    this.#listener = listener;
    for (const message of this.#early) listener(message);
  }

  /** @param {Request & {texts: Texts}} request */
  send(request) {
    this.#worker.postMessage(request);
    this.#watch();
  }

  stop() {
    clearTimeout(this.#silence);
    this.#listener = () => {};
    this.#worker.terminate();
  }

  /** @param {Message} message */
  #hear(message) {
    clearTimeout(this.#silence);
    if (message.type === "progress" || message.type === "started") this.#watch();
    const listener = this.#listener;
    if (message.type === "failure") this.stop();
    listener(message);
  }

  /** The worker is left running, so a slow one that answers after all carries on. */
  #watch() {
    clearTimeout(this.#silence);
    const text = `It has not answered for ${SILENCE_MS / 1000} seconds.`;
    this.#silence = window.setTimeout(() => this.#listener({ type: "failure", text }), SILENCE_MS);
  }
}
