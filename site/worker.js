// Runs Python, and carries files in and out of its file system.
import { downloadNow, linkRandom, startPython } from "./runtime.js";

/** @import {Message, Open, Reply, Request} from "./messages.js" */

const DOWNLOAD = "/tmp/download";
const FEATURES = "adult-features.json";
const FOLDERS = ["/tmp/a", "/tmp/b"];
const UNREACHABLE =
  "Part of the lab could not be downloaded. Check the network, or reload the page.";

// So long may a control wait behind slow work that is itself waiting for the network.
const GLANCE_MS = 25;

/** @type {Promise<boolean> | undefined} */
let slowWorkReady;
/** @type {string | undefined} */
let features;

/** @param {Message} message */
const tell = (message) => postMessage(message);
/** @param {string} text @param {number} [fraction] */
const progress = (text, fraction) => tell({ type: "progress", text, fraction });

/** @param {unknown} error */
const lastLine = (error) =>
  (error instanceof Error ? error.message : String(error)).trim().split("\n").at(-1) ?? "";
/** @param {unknown} error */
const fail = (error) => tell({ type: "failure", text: lastLine(error) });

/** @param {string} notice A handler that ends a request with this sentence. */
const because = (notice) => () => Promise.reject(new Error(notice));

/** @param {string} file */
async function downloadText(file) {
  const response = await fetch(new URL(file, import.meta.url));
  if (!response.ok) throw new Error(`Could not download ${file}.`);
  return response.text();
}

const adultFeatures = () => features ?? new TextDecoder().decode(downloadNow(FEATURES));

const started = Promise.all([startPython(progress), downloadText("adult.json")]).then(
  ([python, adult]) => {
    const { pyodide, load } = python;
    progress("Loading the lab");
    const session = pyodide
      .pyimport("caliblab.web.session")
      .Session(adult, progress, adultFeatures);
    for (const folder of FOLDERS) pyodide.FS.mkdir(folder);
    /** @type {(request: object) => Reply} */
    const ask = (request) => JSON.parse(session.handle(JSON.stringify(request)));
    tell({ type: "started" });
    return { ask, load, pyodide, FS: pyodide.FS };
  },
);

/**
 * A browser refuses to read a file that was saved again, moved or deleted after it was picked.
 * @param {File} file
 */
async function bytesOf(file) {
  const changed = `This file has changed; open it again: ${file.name}`;
  const bytes = await file.arrayBuffer().catch(because(changed));
  if (new TextDecoder().decode(bytes.slice(0, 5)) !== "PAR1\x15") return new Uint8Array(bytes);
  const { csvOf } = await import("./parquet.js").catch(because(UNREACHABLE));
  const { MAX_BYTES, TOO_LARGE } = (await started).pyodide.pyimport("caliblab.web.limits");
  const limit = { bytes: MAX_BYTES, cells: MAX_BYTES / 8, message: TOO_LARGE };
  const csv = await csvOf(bytes, limit, (done) => progress(`Reading ${file.name}`, done)).catch(
    (error) => because(`${file.name} could not be read as Parquet: ${lastLine(error)}`)(),
  );
  return new Uint8Array(csv);
}

/**
 * Fetch what a request needs, which may fail without harm to Python.
 * @param {Request} request
 */
async function prepare(request) {
  const { load, FS } = await started;
  if (request.type !== "open" && request.type !== "download") return;
  const files = request.type === "open" ? request.files : [];
  const workbook = files.some(({ name }) => /\.xlsx$/i.test(name));
  await load("views", "files", ...(workbook ? ["workbook"] : [])).catch(because(UNREACHABLE));
  for (const [index, file] of files.entries()) {
    FS.writeFile(`${FOLDERS[0]}/${index}`, await bytesOf(file), { canOwn: true });
  }
}

/**
 * The analysed files stay in one folder, for "Recalibrated file", while new ones try the other.
 * @param {Open} request
 */
async function open(request) {
  const { ask, FS } = await started;
  const files = request.files.map((file) => file.name);
  while (files.at(-1) === "") files.pop();
  const reply = ask({ ...request, files, folder: FOLDERS[0] });
  if (!reply.refused) FOLDERS.reverse();
  for (const name of FS.readdir(FOLDERS[0])) {
    if (!name.startsWith(".")) FS.unlink(`${FOLDERS[0]}/${name}`);
  }
  return reply;
}

/** Fetch what slow work needs, in the first idle moment. Should that fail, Python tries again. */
async function fetchForSlowWork() {
  const { load, pyodide } = await started;
  const modules = load("views").then(() => linkRandom(pyodide));
  const [columns] = await Promise.allSettled([downloadText(FEATURES), modules]);
  if (columns.status === "fulfilled") features = columns.value;
  return true;
}

function canStep() {
  slowWorkReady ??= fetchForSlowWork();
  return Promise.race([slowWorkReady, new Promise((resolve) => setTimeout(resolve, GLANCE_MS))]);
}

/** @param {Request & {texts: object}} request */
async function answer(request) {
  const { ask, FS } = await started;
  const notice = await prepare(request).catch(lastLine);
  if (notice) return ask({ type: "decline", notice, texts: request.texts });
  if (request.type === "step" && !(await canStep())) return ask({ ...request, type: "wait" });
  if (request.type === "open") return open(request);
  if (request.type !== "download") return ask(request);
  const reply = ask({ ...request, path: DOWNLOAD });
  if (!reply.download) return reply;
  const blob = new Blob([FS.readFile(DOWNLOAD)]);
  FS.unlink(DOWNLOAD);
  return { ...reply, blob };
}

/** @param {Request & {texts: object}} request */
export function hear(request) {
  answer(request).then((reply) => tell({ type: "reply", reply }), fail);
}

addEventListener("unhandledrejection", (event) => fail(event.reason));
