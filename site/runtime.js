// Start Python in a worker, from the packs that `caliblab.web.builder.packs` writes.

/** @typedef {(stage: string) => void} OnStage */

const LIBRARY = "/library";

/** @param {string} name */
const url = (name) => new URL(name, import.meta.url).href;

/** @param {string} name */
const failure = (name) => new Error(`Could not load ${name}.`);

/**
 * Firefox does not hand a running worker to a new service worker, so on a first visit this one
 * looks for the stored copy itself.
 * @param {string} name
 */
async function download(name) {
  const bytes = await fetch(url(`${name}.pack`))
    .catch(() => caches.match(url(`${name}.pack`), { ignoreVary: true }))
    .then((response) => (response?.ok ? response.arrayBuffer() : null))
    .catch(() => null);
  if (!bytes) throw failure(`${name}.pack`);
  return bytes;
}

/**
 * Python cannot wait for a promise, but a worker may block.
 * @param {string} file
 * @returns {ArrayBuffer}
 */
export function downloadNow(file) {
  const request = new XMLHttpRequest();
  request.open("GET", url(file), false);
  request.responseType = "arraybuffer";
  request.send();
  if (request.status !== 200) throw failure(file);
  return request.response;
}

/**
 * @param {any} FS Emscripten's file system
 * @param {ArrayBuffer} pack
 */
function unpack(FS, pack) {
  const bytes = new Uint8Array(pack);
  let offset = bytes.indexOf("\n".charCodeAt(0)) + 1;
  for (const [name, size] of JSON.parse(new TextDecoder().decode(bytes.subarray(0, offset)))) {
    const path = `${LIBRARY}/${name}`;
    FS.mkdirTree(path.slice(0, path.lastIndexOf("/")));
    FS.writeFile(path, bytes.subarray(offset, offset + size), { canOwn: true });
    offset += size;
  }
}

/**
 * Pyodide only logs a WebAssembly file that fails to load, and then waits for ever.
 * @returns {Promise<never>}
 */
function wasmFailure() {
  const { instantiateStreaming } = WebAssembly;
  return new Promise((_, reject) => {
    WebAssembly.instantiateStreaming = (response, imports) => {
      const instance = instantiateStreaming(response, imports);
      instance.catch((cause) => reject(failure(`pyodide.asm.wasm (${cause.message})`)));
      return instance;
    };
  });
}

/** @param {OnStage} onStage */
async function boot(onStage) {
  const pack = download("start");
  const emscripten = import(url("pyodide.asm.mjs"));
  const pyodide = import(url("pyodide.mjs")).then(({ loadPyodide }) =>
    loadPyodide({
      indexURL: url("."),
      lockFileContents: { info: { abi_version: "2026_0" }, packages: {} },
      env: { PYTHONPATH: LIBRARY },
      /** @param {any} FS */
      async fsInit(FS) {
        unpack(FS, await pack);
        onStage("Starting Python");
      },
    }),
  );
  const [booted] = await Promise.race([Promise.all([pyodide, pack, emscripten]), wasmFailure()]);
  return booted;
}

/**
 * Importing `numpy.random` links nine libraries at a stretch, which would keep a control waiting.
 * This links them beforehand, one at a time, and lets requests in between.
 * @param {any} pyodide
 */
export async function linkRandom(pyodide) {
  const folder = `${LIBRARY}/numpy/random`;
  for (const name of pyodide.FS.readdir(folder)) {
    if (!name.endsWith(".so")) continue;
    await new Promise((resolve) => setTimeout(resolve));
    pyodide.pyimport("ctypes").CDLL(`${folder}/${name}`);
  }
}

/**
 * Resolve once NumPy is imported and caliblab can be. Any other module downloads when it is
 * imported, which blocks the worker; `load` fetches a pack ahead of its use, without blocking.
 * @param {OnStage} onStage
 * @returns {Promise<{pyodide: any, load: (...names: string[]) => Promise<void>}>}
 */
export async function startPython(onStage) {
  onStage("Downloading Python");
  const pyodide = await boot(onStage);
  const later = JSON.parse(pyodide.FS.readFile(`${LIBRARY}/later.json`, { encoding: "utf8" }));
  const installed = new Set();

  /** @type {(name: string, pack: ArrayBuffer) => void} */
  const install = (name, pack) => {
    if (!installed.has(name)) unpack(pyodide.FS, pack);
    installed.add(name);
  };

  /** @param {string} module */
  function provide(module) {
    if (!Object.hasOwn(later, module)) return false;
    const name = later[module];
    if (!installed.has(name)) install(name, downloadNow(`${name}.pack`));
    return true;
  }

  /** @param {string[]} names */
  async function load(...names) {
    const lacking = names.filter((name) => !installed.has(name));
    await Promise.all(lacking.map(async (name) => install(name, await download(name))));
  }

  pyodide.pyimport("caliblab.web.on_demand").install(provide);
  // Starting and drawing make many objects and hardly any garbage.
  pyodide.pyimport("gc").set_threshold(100_000);
  onStage("Loading NumPy");
  pyodide.pyimport("numpy");
  return { pyodide, load };
}
