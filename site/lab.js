// Brings the results to what the address says, with one request to Python in flight at a time.
import { Address } from "./address.js";
import * as controls from "./controls.js";
import { byId, notify, save, showState, swap } from "./dom.js";
import { storeSite } from "./offline.js";
import { Python } from "./python.js";
import { coverCutColumns } from "./tables.js";

/** @import {Message, Open, Reply, Request, Texts} from "./messages.js" */

// Slow work cannot be interrupted, so it waits this long after the answer to a slider or a box.
const PAUSE_MS = 400;

export class Lab {
  address = new Address();
  /** @type {Open | undefined} the files that were last analysed; the Data menu keeps them */
  own;
  /** @type {Open | undefined} the files that were last refused */
  refused;
  /** @type {Open | undefined} files that could not be read, with the answers given for them */
  unread;
  /** @type {Texts} what the address cannot hold: names in the reader's file, and refused values */
  #unlisted = {};
  /** @type {{link: Texts, unlisted: Texts}} how the reader's file was last shown */
  #ownTexts = { link: {}, unlisted: {} };
  /** @type {string[]} the settings that a link to the reader's file leaves out */
  #private = [];
  /** @type {Texts | undefined} the changes that Python has not seen */
  #unsent;
  /** @type {string | undefined} the data that the results are about, once Python has said */
  #shown;
  /** @type {Python | undefined} */
  #python;
  /** @type {Request[]} */
  #queue = [];
  /** @type {Request | undefined} */
  #running;
  #started = false;
  #failure = "";
  #waiting = false;
  #moving = false;
  #idle = 0;

  /** Start Python, or start it again without the work that it was doing. */
  start(python = new Python()) {
    const again = this.#python !== undefined;
    this.#python?.stop();
    this.#python = python;
    [this.#running, this.#started, this.#failure] = [undefined, false, ""];
    if (again) this.#queue = [];
    if (this.own && this.address.own && this.#showsOwn) {
      this.#send({ ...this.own, names: this.names() });
    } else {
      const built = this.#shown ? undefined : JSON.parse(byId("results").dataset.built ?? "");
      this.address.own = false;
      this.#send({ type: "link", fields: this.address.fields, own: false, built });
    }
    python.listen((message) => this.#hear(message));
    this.#showState();
  }

  /** If Python could not start, the site may have been replaced: only a reload finds its files. */
  retry() {
    if (this.#started) this.start();
    else location.reload();
  }

  /** The view and the settings, for another reading of the same file. */
  names() {
    return { ...this.address.fields, ...this.#unlisted };
  }

  /** @param {Texts} texts @param {boolean} [moving] whether more changes are likely to follow */
  change(texts, moving = false) {
    this.#unsent = { ...this.#unsent, ...texts };
    this.#moving = moving;
    this.address.replace(this.#listed(this.address.fields, texts));
    if (!moving) this.address.endRun();
    this.#ask();
  }

  /** @param {string} view */
  openView(view) {
    if (view !== this.address.view) this.address.push({ ...this.address.fields, view });
    this.change({ view });
  }

  /** @param {string} source An example, or "" for the reader's file. */
  pick(source) {
    const carried = controls.carriedBetween(this.address.source, source);
    const kept = Object.entries(this.address.fields).filter(([name]) => carried.includes(name));
    const fields = source ? { ...Object.fromEntries(kept), data: source } : this.#ownTexts.link;
    this.#goTo(() => this.address.push(fields, !source));
  }

  followLink() {
    this.#goTo(() => this.address.follow());
  }

  /** @param {Open} request Files to read, in place of any others that are waiting. */
  show(request) {
    this.#queue = [...this.#queue.filter(({ type }) => type !== "open"), request];
    this.#ask();
  }

  /** @param {string} answer Choices with which to read the reader's file again, as JSON. */
  readAgain(answer) {
    if (!(this.own && this.address.own)) return;
    const form = [...this.own.form, ["answer", answer]];
    this.show({ ...this.own, data: `${this.own.data}+`, form, names: this.names() });
  }

  /** @param {string} kind */
  download(kind) {
    const data = this.address.own ? (this.own?.data ?? "") : this.address.source;
    this.#queue.push({ type: "download", kind, data });
    this.#ask();
  }

  get #showsOwn() {
    return this.own !== undefined && this.#shown === this.own.data;
  }

  /** Whether the address has been replaced as a whole, and Python has yet to hear of it. */
  get #hasMoved() {
    return this.#queue.some(({ type }) => type === "follow");
  }

  /** @param {() => void} move Replaces the address as a whole. */
  #goTo(move) {
    const downloads = this.#queue.filter(({ type }) => type === "download");
    // A download that was asked for earlier gets the settings of that moment.
    if (downloads.length && this.#unsent)
      downloads.unshift({ type: "update", texts: this.#texts() });
    move();
    [this.#queue, this.#unlisted, this.#unsent] = [
      [...downloads, { type: "follow" }],
      {},
      undefined,
    ];
    if (!this.#shown) controls.showDefaults();
    controls.showValues(this.address.fields);
    controls.showSource(this.address.source);
    this.#ask();
  }

  /**
   * The fields with these changes. Words that are typed beside the reader's file may be names from
   * it, so they stay out of the address until Python has seen them.
   * @param {Texts} fields
   * @param {Texts} changes
   */
  #listed(fields, changes, own = this.address.own) {
    const listed = { ...fields };
    for (const [name, text] of Object.entries(changes)) {
      const words = name !== "view" && Number.isNaN(Number(text));
      if (own && (words || this.#private.includes(name))) this.#unlisted[name] = text;
      else {
        listed[name] = text;
        delete this.#unlisted[name];
      }
    }
    return listed;
  }

  #texts() {
    return { ...this.names(), view: this.address.view, open: controls.openDisclosures() };
  }

  /** What the reader asks ends a notice. An answer must not: it may be to an earlier request. */
  #ask() {
    notify("");
    this.#next();
  }

  #next() {
    clearTimeout(this.#idle);
    if (this.#python && !this.#running && !this.#failure) {
      const request = this.#nextRequest();
      if (request) this.#send(request);
      else if (this.#waiting) {
        const pause = this.#moving ? PAUSE_MS : 0;
        this.#idle = window.setTimeout(() => this.#send({ type: "step" }), pause);
      }
    }
    this.#showState();
  }

  /** @returns {Request | undefined} */
  #nextRequest() {
    if (this.#unsent && !this.#hasMoved) {
      this.#unsent = undefined;
      return { type: "update" };
    }
    const request = this.#queue.shift();
    if (request?.type !== "follow") return request;
    const { fields, own } = this.address;
    const unlisted = own ? this.#ownTexts.unlisted : {};
    if (own && this.own && !this.#showsOwn)
      return { ...this.own, names: { ...unlisted, ...fields } };
    return { type: "link", fields, own, texts: unlisted };
  }

  /** @param {Request} request */
  #send(request) {
    this.#running = request;
    if (request.type === "step") this.#moving = false;
    this.#python?.send({ texts: this.#texts(), ...request });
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
    if (!this.#shown) window.setTimeout(storeSite, 300);
    const rereading = request.type === "open" && request.names && this.#showsOwn;
    const otherData = this.#shown && reply.data !== this.#shown && !rereading;
    if (otherData || reply.refused) scrollTo(0, 0);
    if (request.type === "open") this.#takeFile(request, reply);
    this.#shown = reply.data;
    this.#waiting = reply.waiting;
    swap(reply.fragments);
    coverCutColumns();
    if (reply.link) this.#takeTexts(request, reply);
    this.address.aimLinks();
    if (reply.problems) controls.showProblems(reply.problems);
    if (reply.blob && reply.download) save(reply.blob, reply.download);
    if (reply.notice) notify(reply.notice);
    if (reply.answer) this.readAgain(reply.answer);
  }

  /** @param {Open} request @param {Reply} reply */
  #takeFile(request, reply) {
    const opened = reply.data === request.data;
    if (reply.refused) this.refused = request;
    this.unread = reply.refused || opened ? undefined : request;
    if (!opened) return;
    this.own = { ...request, remark: "" };
    if (request.names || this.#hasMoved || !this.#unsent) return;
    // What was changed while a new file was read was meant for the data from before.
    const changes = Object.entries(this.#unsent);
    this.#unsent = Object.fromEntries(changes.filter(([name]) => reply.carried?.includes(name)));
  }

  /**
   * Python's tidy form of the address replaces ours, under any changes that were made meanwhile.
   * @param {Request} request
   * @param {Reply} reply
   */
  #takeTexts(request, reply) {
    const { link = {}, unlisted = {}, carried = [], stem = "" } = reply;
    const own = this.#showsOwn;
    if (own) [this.#ownTexts, this.#private] = [{ link, unlisted }, reply.private ?? []];
    byId("results").dataset.stem = stem;
    if (!this.#hasMoved) {
      this.#unlisted = { ...unlisted };
      const fields = this.#listed(link, this.#unsent ?? {}, own);
      if (own && !this.address.own && request.type === "open") this.address.push(fields, own);
      else this.address.replace(fields, own);
    }
    if (reply.values || reply.fragments.results) {
      controls.showValues({ ...reply.values, ...this.#unlisted, ...this.#unsent });
    }
    if (this.own) controls.offerFile(this.own.files[0].name, own ? carried : undefined);
    controls.showSource(this.address.source);
  }

  /** @param {{text: string, fraction?: number}} [progress] */
  #showState(progress) {
    const running = this.#running;
    const pending = [...(running ? [running] : []), ...this.#queue];
    const stale = this.#unsent !== undefined || pending.some(changesResults);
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
  if (request.type === "link") return !request.built || Object.keys(request.fields).length > 0;
  return request.type !== "step" && request.type !== "download";
}
