// Start Python in a worker, from the packs that `caliblab.web.builder.packs` writes.
const LIBRARY = "/library";
/** @param {string} name */
const url = (name) => new URL(name, import.meta.url).href;

/** @param {string} name */
async function download(name) {
  const response = await fetch(url(name)).catch(() => null);
  if (!response?.ok) throw new Error(`Could not download ${name}.`);
  return response;
}

/** @param {string} name */
async function downloadPack(name) {
  const { body } = await download(`${name}.pack`);
  const inflated = new Response(body?.pipeThrough(new DecompressionStream("gzip")));
  return new Uint8Array(await inflated.arrayBuffer());
}

/**
 * An import statement cannot wait for a promise. A worker may block instead.
 * @param {string} name
 */
function downloadPackNow(name) {
  const request = new XMLHttpRequest();
  request.open("GET", url(`${name}.pack`), false);
  request.responseType = "arraybuffer";
  request.send();
  if (request.status !== 200) throw new Error(`Could not download ${name}.pack.`);
  return new Uint8Array(request.response);
}

/**
 * @param {any} FS Emscripten's file system
 * @param {Uint8Array} pack
 */
function unpack(FS, pack) {
  let offset = pack.indexOf(10) + 1;
  for (const [name, size] of JSON.parse(new TextDecoder().decode(pack.subarray(0, offset)))) {
    const path = `${LIBRARY}/${name}`;
    FS.mkdirTree(path.slice(0, path.lastIndexOf("/")));
    FS.writeFile(path, pack.subarray(offset, offset + size), { canOwn: true });
    offset += size;
  }
}

/**
 * Resolve once NumPy and caliblab can be imported. `load` fetches a later pack ahead of its use.
 * @param {(stage: string) => void} onStage
 * @returns {Promise<{pyodide: any, load: (name: "files" | "workbook") => Promise<void>}>}
 */
export async function startPython(onStage) {
  onStage("Downloading Python");
  const packs = Promise.all([downloadPack("start"), downloadPack("caliblab")]);
  const pyodide = await Promise.all([packs, boot(packs, onStage)]).then(([, booted]) => booted);
  const installed = new Set();
  /** @param {string} name @param {Uint8Array} pack */
  function install(name, pack) {
    unpack(pyodide.FS, pack);
    installed.add(name);
  }
  const later = JSON.parse(pyodide.FS.readFile(`${LIBRARY}/later.json`, { encoding: "utf8" }));
  const onDemand = pyodide.pyimport("caliblab.web.on_demand");
  onDemand.install((/** @type {string} */ module) => {
    if (!Object.hasOwn(later, module)) return false;
    const name = later[module];
    if (!installed.has(name))
      install(
        name,
        pyodide
          .pyimport("zlib")
          .decompress(pyodide.toPy(downloadPackNow(name)), 31)
          .toJs(),
      );
    return true;
  });
  /** @param {string} name */
  async function load(name) {
    const wanted = [...new Set(["files", name])].filter((each) => !installed.has(each));
    await Promise.all(wanted.map(async (each) => install(each, await downloadPack(each))));
  }
  onStage("Loading NumPy");
  pyodide.pyimport("numpy");
  return { pyodide, load };
}

/**
 * @param {Promise<Uint8Array[]>} packs
 * @param {(stage: string) => void} onStage
 */
async function boot(packs, onStage) {
  const [{ loadPyodide }, emscripten] = await Promise.all([
    import(url("pyodide.mjs")),
    import(url("pyodide.asm.mjs")),
  ]);
  return loadPyodide({
    indexURL: url("."),
    createPyodideModule: emscripten.default,
    lockFileContents: { info: { abi_version: "2026_0" }, packages: {} },
    env: { PYTHONPATH: LIBRARY },
    /** @param {any} FS */
    async fsInit(FS) {
      for (const pack of await packs) unpack(FS, pack);
      onStage("Starting Python");
    },
  });
}
