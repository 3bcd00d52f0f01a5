// Keeps one request in flight, so that only the newest setting and the newest file are computed.
import { save, showProblems, showState, showValues, swap } from "./dom.js";
import { Python } from "./python.js";

/** @import {Message, Open, Reply, Request, Texts} from "./messages.js" */

// Slow results wait for a pause this long, so that they never hold up a slider.
const PAUSE_MS = 120;
const [LINKS_AT_ONCE, RUN_ENDS_MS] = [5, 250];

const linkFields = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

export class Lab {
  /** @type {Open | undefined} the files that are analysed */
  shown;
  /** @type {Open | undefined} the files that were last refused */
  refused;
  /** @type {Python | undefined} */
  #python;
  /** @type {Request[]} */
  #queue = [];
  /** @type {Request | undefined} */
  #running;
  /** @type {Texts} changes that Python has not seen */
  #unsent = {};
  /** @type {Texts} changes that it has accepted or refused since the controls were made */
  #sent = {};
  /** @type {Texts | undefined} */
  #link;
  #started = false;
  #failure = "";
  #waiting = false;
  #lastChange = 0;
  #idle = 0;
  #linkTimer = 0;
  #linksInRun = 0;

  /** Start Python, or start it again and bring it back to what the page shows. */
  start() {
    const fresh = !this.#python;
    this.#python?.stop();
    this.#python = new Python((message) => this.#hear(message));
    const fields = this.#link ?? linkFields();
    const unanswered = this.#running?.type === "update" ? this.#running.texts : {};
    this.#unsent = { ...this.#sent, ...unanswered, ...this.#unsent };
    this.#queue = [{ type: "link", fields, fresh }, ...(this.shown ? [this.shown] : [])];
    [this.#running, this.#started, this.#failure] = [undefined, false, ""];
    this.#next();
  }

  /** If Python never ran, the site may have been replaced, and only a reload finds the new files. */
  retry() {
    if (this.#link) return this.start();
    this.#link = { ...linkFields(), ...this.#unsent };
    this.writeLink();
    location.reload();
  }

  /** @param {Texts} texts */
  change(texts) {
    Object.assign(this.#unsent, texts);
    this.#lastChange = performance.now();
    this.#next();
  }

  /** @param {Request} request */
  ask(request) {
    if (request.type !== "download") {
      this.#queue = this.#queue.filter(({ type }) => type === "link" || type === "download");
    }
    this.#queue.push(request);
    this.#next();
  }

  followLink() {
    this.#unsent = {};
    this.ask({ type: "link", fields: linkFields(), fresh: false });
  }

  writeLink() {
    if (!this.#link) return;
    const fragment = String(new URLSearchParams(this.#link));
    if (fragment === location.hash.slice(1)) return;
    history.replaceState(null, "", fragment ? `#${fragment}` : location.pathname + location.search);
  }

  #next() {
    clearTimeout(this.#idle);
    if (!this.#running && !this.#failure) {
      const request = this.#choose();
      if (request) this.#send(request);
      else if (this.#waiting) {
        const pause = this.#lastChange + PAUSE_MS - performance.now();
        this.#idle = window.setTimeout(() => this.#send({ type: "step" }), pause);
      }
    }
    this.#showState();
  }

  /** @returns {Request | undefined} */
  #choose() {
    const restoring =
      this.#queue[0]?.type === "link" || (this.shown && this.#queue[0] === this.shown);
    if (restoring || !Object.keys(this.#unsent).length) return this.#queue.shift();
    // A refused value is tried again, since it may be wrong only beside another.
    const texts = { ...this.#sent, ...this.#unsent };
    this.#unsent = {};
    return { type: "update", texts };
  }

  /** @param {Request} request */
  #send(request) {
    this.#running = request;
    this.#python?.send(request);
  }

  /** @param {Message} message */
  #hear(message) {
    this.#failure = message.type === "failure" ? message.text : "";
    // The default view is built into the page, so it is current while Python works it out again.
    this.#started ||= message.type === "started";
    if (message.type === "reply" && this.#running) {
      const request = this.#running;
      this.#running = undefined;
      this.#take(request, message.reply);
      this.#next();
    } else this.#showState(message.type === "progress" ? message : undefined);
  }

  /** @param {Request} request @param {Reply} reply */
  #take(request, reply) {
    swap(reply.fragments);
    this.#waiting = reply.waiting;
    if (request.type === "update") this.#sent = request.texts;
    if (request.type === "example") this.shown = undefined;
    const newData =
      request.type === "example" || (request.type === "open" && request !== this.shown);
    if (newData || reply.refused) scrollTo(0, 0);
    if (request.type === "open") this[reply.refused ? "refused" : "shown"] = request;
    if (reply.values) {
      // A model or a class that was picked meanwhile belongs to the data from before.
      if (newData) for (const name of reply.reset ?? []) delete this.#unsent[name];
      this.#sent = {};
      showValues({ ...reply.values, ...this.#unsent });
    }
    if (reply.problems) showProblems(reply.problems);
    if (reply.blob && reply.download) save(reply.blob, reply.download);
    if (reply.link) this.#keepLink(reply.link);
  }

  /**
   * Changing the address is slow, and browsers limit it, so a drag waits for its end to do that.
   * @param {Texts} link
   */
  #keepLink(link) {
    this.#link = link;
    if (++this.#linksInRun <= LINKS_AT_ONCE) this.writeLink();
    clearTimeout(this.#linkTimer);
    this.#linkTimer = window.setTimeout(() => this.endRun(), RUN_ENDS_MS);
  }

  /** The reader has paused, or has let go of the control. */
  endRun() {
    if (this.#linksInRun > LINKS_AT_ONCE) this.writeLink();
    this.#linksInRun = 0;
  }

  /** @param {{text: string, fraction?: number}} [progress] */
  #showState(progress) {
    const running = this.#running;
    const pending = [...(running ? [running] : []), ...this.#queue];
    const stale = Object.keys(this.#unsent).length > 0 || pending.some(changesResults);
    if (this.#failure) {
      const text = `Python ${this.#started ? "stopped" : "could not start"}. ${this.#failure}`;
      showState("error", { text, stale });
    } else if (!this.#started) {
      showState("loading", { text: `${progress?.text ?? "Loading Python"}…`, stale });
    } else if (running?.type === "open" || running?.type === "download") {
      const text = `${progress?.text ?? "Working"}…`;
      showState("busy", { text, fraction: progress?.fraction, stale, cancel: true });
    } else {
      showState(stale || this.#queue.length ? "busy" : "ready", { stale });
    }
  }
}

/** @param {Request} request */
function changesResults(request) {
  if (request.type === "link") return !request.fresh || Object.keys(request.fields).length > 0;
  return request.type !== "step" && request.type !== "download";
}
