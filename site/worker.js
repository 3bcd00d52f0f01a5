// Runs Python, and carries files in and out of its file system.
import { startPython } from "./runtime.js";

/** @import {Message, Open, Reply, Request} from "./messages.js" */

const DOWNLOAD = "/tmp/download";
const FOLDERS = ["/tmp/a", "/tmp/b"];

/** @param {Message} message */
const tell = (message) => postMessage(message);
/** @param {string} text @param {number} [fraction] */
const progress = (text, fraction) => tell({ type: "progress", text, fraction });

/** @param {unknown} error */
function fail(error) {
  const text = error instanceof Error ? error.message : String(error);
  tell({ type: "failure", text: text.trim().split("\n").at(-1) ?? "" });
}

async function downloadAdult() {
  const response = await fetch(new URL("adult.json", import.meta.url));
  if (!response.ok) throw new Error("Could not download the Adult predictions.");
  return response.text();
}

const started = Promise.all([startPython(progress), downloadAdult()]).then(([python, adult]) => {
  progress("Loading the lab");
  const session = python.pyodide.pyimport("caliblab.web.session").Session(adult, progress);
  for (const folder of FOLDERS) python.pyodide.FS.mkdir(folder);
  /** @type {(request: object) => Reply} */
  const ask = (request) => JSON.parse(session.handle(JSON.stringify(request)));
  tell({ type: "started" });
  return { ask, load: python.load, FS: python.pyodide.FS };
});

/**
 * The analysed files stay in one folder, for "Recalibrated file", while new ones try the other.
 * @param {Open} request
 */
async function open({ files, form }) {
  const { ask, load, FS } = await started;
  const names = files.map((file) => file.name);
  await load(names.some((name) => /\.xlsx$/i.test(name)) ? "workbook" : "files");
  for (const [index, file] of files.entries()) {
    FS.writeFile(`${FOLDERS[0]}/${index}`, new Uint8Array(await file.arrayBuffer()), {
      canOwn: true,
    });
  }
  const reply = ask({ type: "open", names, form, folder: FOLDERS[0] });
  if (!reply.refused) FOLDERS.reverse();
  for (const name of FS.readdir(FOLDERS[0])) {
    if (!name.startsWith(".")) FS.unlink(`${FOLDERS[0]}/${name}`);
  }
  return reply;
}

/** @param {Request} request */
async function answer(request) {
  if (request.type === "open") return open(request);
  const { ask, load, FS } = await started;
  if (request.type !== "download") return ask(request);
  await load("files");
  const reply = ask({ ...request, path: DOWNLOAD });
  const blob = new Blob([FS.readFile(DOWNLOAD)]);
  FS.unlink(DOWNLOAD);
  return { ...reply, blob };
}

addEventListener("message", (event) => {
  answer(event.data).then((reply) => tell({ type: "reply", reply }), fail);
});
addEventListener("unhandledrejection", (event) => fail(event.reason));
