// Parquet as CSV, which Python reads. The builder puts hyparquet and its codecs beside this file.

/** @param {string} path */
const library = (path) => import(new URL(path, import.meta.url).href);

const ROWS_AT_ONCE = 20_000;

/** @param {unknown} value @returns {string} */
function cell(value) {
  if (value === null || value === undefined || Number.isNaN(value)) return "";
  if (value instanceof Date) return value.toJSON()?.replace(/(T00:00:00)?\.000Z$/, "") ?? "";
  if (typeof value === "object") {
    return cell(JSON.stringify(value, (_, part) => (typeof part === "bigint" ? `${part}` : part)));
  }
  if (typeof value !== "string") return String(value);
  return /^[\w.-]*$/.test(value) ? value : `"${value.replaceAll('"', '""')}"`;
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
  /** @type {{element: {name: string}}[]} */
  const columns = hyparquet.parquetSchema(metadata).children;
  const total = Number(metadata.num_rows);
  if (total * columns.length > limit.cells) throw new Error(limit.message);
  let csv = new Blob([`${columns.map(({ element }) => cell(element.name))}\n`]);
  let rowEnd = 0;
  for (const group of metadata.row_groups) {
    const rowStart = rowEnd;
    rowEnd += Number(group.num_rows);
    /** @type {unknown[][]} */
    const rows = await new Promise((onComplete, reject) => {
      const wanted = { file, metadata, compressors, rowStart, rowEnd, onComplete };
      hyparquet.parquetRead(wanted).catch(reject);
    });
    for (let start = 0; start < rows.length; start += ROWS_AT_ONCE) {
      const lines = rows.slice(start, start + ROWS_AT_ONCE).map((row) => `${row.map(cell)}\n`);
      csv = new Blob([csv, lines.join("")]);
      if (csv.size > limit.bytes) throw new Error(limit.message);
      onProgress((rowStart + start) / total);
    }
  }
  return csv.arrayBuffer();
}
