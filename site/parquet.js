// Parquet as CSV, which Python reads. The builder puts hyparquet and its codecs beside this file.

/** @param {string} path */
const library = (path) => import(new URL(path, import.meta.url).href);

const ROWS_AT_ONCE = 20_000;

const SPARK_VECTOR = "type,size,indices,values";
const strictUtf8 = new TextDecoder("utf-8", { fatal: true });

/** @typedef {{element: any, children: Field[]}} Field */

/** @param {Uint8Array} bytes */
const hexOf = (bytes) =>
  `0x${Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("")}`;

/**
 * Bytes are text if they can be. Zeros would make the whole CSV look like UTF-16.
 * @param {Uint8Array} bytes
 */
function textOf(bytes) {
  try {
    return bytes.includes(0) ? hexOf(bytes) : strictUtf8.decode(bytes);
  } catch {
    return hexOf(bytes);
  }
}

/** A cell as `io/formats/parquet.py` spells it. @param {any} value @returns {string} */
function cell(value) {
  if (value === null || value === undefined || Number.isNaN(value)) return "";
  if (value instanceof Date) return value.toJSON()?.replace(/(T00:00:00)?\.000Z$/, "") ?? "";
  if (value instanceof Uint8Array) return cell(textOf(value));
  if (typeof value === "object") {
    if (Object.keys(value).join() === SPARK_VECTOR) {
      return cell(Number(value.type) === 1 ? value.values : "a sparse vector");
    }
    const plain = ArrayBuffer.isView(value) ? Array.from(/** @type {any} */ (value)) : value;
    return cell(JSON.stringify(plain, (_, part) => (typeof part === "bigint" ? `${part}` : part)));
  }
  if (typeof value !== "string") return String(value);
  return /^[\w.-]*$/.test(value) ? value : `"${value.replaceAll('"', '""')}"`;
}

/**
 * The names that lead to each column: the field `p` of a struct `out` becomes `out.p`.
 * @param {Field} field
 * @returns {string[][]}
 */
function routes({ element, children }) {
  const names = children.map((child) => child.element.name).join();
  const special = element.converted_type || element.logical_type; // such as a list or a map
  if (!names || special || names === SPARK_VECTOR || element.repetition_type === "REPEATED") {
    return [[element.name]];
  }
  return children.flatMap(routes).map((route) => [element.name, ...route]);
}

async function codecs() {
  const [zstd, gzip, brotli, lz4] = await Promise.all([
    library("fzstd/index.mjs"),
    ...["gzip", "brotli", "lz4"].map((name) => library(`hyparquet-compressors/${name}.js`)),
  ]);
  /** @type {Record<string, (input: Uint8Array, length: number) => Uint8Array>} */
  const compressors = {
    ZSTD: (input) => zstd.decompress(input),
    GZIP: (input, length) => gzip.gunzip(input, new Uint8Array(length)),
    BROTLI: brotli.decompressBrotli,
    LZ4: lz4.decompressLz4,
    LZ4_RAW: lz4.decompressLz4Raw,
  };
  return compressors;
}

/**
 * @param {ArrayBuffer} file
 * @param {{cells: number, bytes: number, message: string}} limit
 * @param {(fraction: number) => void} onProgress
 */
export async function csvOf(file, limit, onProgress) {
  const [hyparquet, compressors] = await Promise.all([library("hyparquet/index.js"), codecs()]);
  const metadata = hyparquet.parquetMetadata(file);
  for (const element of metadata.schema) {
    // hyparquet refuses the first two, and would parse the third: they stay bytes.
    if (["INTERVAL", "BSON", "JSON"].includes(element.converted_type)) {
      element.converted_type = undefined;
    }
  }
  /** @type {Field[]} */
  const fields = hyparquet.parquetSchema(metadata).children;
  const columns = fields.flatMap((field, at) => routes(field).map((route) => ({ at, route })));
  const total = Number(metadata.num_rows);
  if (total * columns.length > limit.cells) throw new Error(limit.message);
  /** @param {any[]} row */
  const line = (row) =>
    columns.map(({ at, route }) => cell(route.slice(1).reduce((v, name) => v?.[name], row[at])));
  let csv = new Blob([`${columns.map(({ route }) => cell(route.join(".")))}\n`]);
  let rowEnd = 0;
  for (const group of metadata.row_groups) {
    const rowStart = rowEnd;
    rowEnd += Number(group.num_rows);
    /** @type {unknown[][]} */
    const rows = await new Promise((onComplete, reject) => {
      const wanted = { file, metadata, compressors, utf8: false, rowStart, rowEnd, onComplete };
      hyparquet.parquetRead(wanted).catch(reject);
    });
    for (let start = 0; start < rows.length; start += ROWS_AT_ONCE) {
      const lines = rows.slice(start, start + ROWS_AT_ONCE).map((row) => `${line(row)}\n`);
      csv = new Blob([csv, lines.join("")]);
      if (csv.size > limit.bytes) throw new Error(limit.message);
      onProgress((rowStart + start) / total);
    }
  }
  return csv.arrayBuffer();
}
