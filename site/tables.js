// Tables: their cells as text for a spreadsheet, and a fixed column that never hides half a number.

// What stands under or beside a cell's value: its interval, its change, or what it means.
const SMALL_PRINT = "small, .change, .ends, .word";
const NUMBER = /^[+−-]?\d[\d,]*(\.\d+)?(e[+−-]?\d+)?%?$/;

/** @param {string} text */
const tidy = (text) => text.replace(/\s+/g, " ").trim();

/** @param {HTMLTableCellElement} cell Its value, and its small print. */
function partsOf(cell) {
  const copy = /** @type {Element} */ (cell.cloneNode(true));
  const notes = [];
  for (const part of copy.querySelectorAll(SMALL_PRINT)) part.before(" ");
  for (let part = copy.querySelector(SMALL_PRINT); part; part = copy.querySelector(SMALL_PRINT)) {
    notes.push(part.textContent);
    part.remove();
  }
  return [tidy(copy.textContent ?? ""), tidy(notes.join(" "))];
}

/**
 * A number as a spreadsheet reads it. Text that starts as a formula does would be run there.
 * @param {string} text
 * @param {boolean} isName
 */
function field(text, isName) {
  if (!isName && NUMBER.test(text)) return text.replace(/^\+|,/g, "").replaceAll("−", "-");
  const unsigned = isName ? text : text.replace(/^\+(?=[\d.,]+ )/, "");
  return /^[=+@-]/.test(unsigned) ? `'${unsigned}` : unsigned;
}

/** @param {string[][]} rows @param {string} delimiter */
function delimited(rows, delimiter) {
  const quoted = (/** @type {string} */ text) =>
    text.includes(delimiter) || text.includes('"') ? `"${text.replaceAll('"', '""')}"` : text;
  return rows.map((row) => `${row.map(quoted).join(delimiter)}\r\n`).join("");
}

/** @param {HTMLTableElement} table */
const cellsOf = (table) =>
  [...table.rows].map((row) =>
    [...row.cells].map((cell) => ({ parts: partsOf(cell), isName: cell.tagName === "TH" })),
  );

/** @param {HTMLTableElement} table With tabs, which a word processor takes for a table. */
export function tableText(table) {
  const joined = (/** @type {string[]} */ [value, note]) =>
    !note || note.startsWith("(") ? tidy(`${value} ${note}`) : `${value} (${note})`;
  const rows = cellsOf(table).map((row) =>
    row.map((cell) => field(joined(cell.parts), cell.isName)),
  );
  return delimited(rows, "\t");
}

/** @param {HTMLTableElement} table Small print gets its own column, so that values are numbers. */
export function tableCsv(table) {
  const rows = cellsOf(table);
  const noted = rows[0].map((_, at) => rows.slice(1).some((row) => row[at]?.parts[1]));
  const fields = rows.map((row, line) =>
    row.flatMap(({ parts: [value, note], isName }, at) => {
      const name = tidy(`${value} ${note}`);
      const texts = line ? [value, note] : [name, `${name}: details`];
      return texts.slice(0, noted[at] ? 2 : 1).map((text) => field(text, isName));
    }),
  );
  // With the mark, Excel reads it as UTF-8.
  return new Blob([`\ufeff${delimited(fields, ",")}`], { type: "text/csv" });
}

/** @type {Set<HTMLElement>} */
const scrolled = new Set();

/**
 * A column that has slid partly under the fixed one is covered whole, or 59.52 would read as 9.52.
 * @param {EventTarget | null} [target] what has just scrolled
 */
export function coverCutColumns(target) {
  if (target instanceof HTMLElement && target.matches(".frame")) scrolled.add(target);
  for (const frame of scrolled) {
    const [fixed, ...others] = frame.querySelectorAll("thead th");
    if (!frame.isConnected || !frame.scrollLeft) scrolled.delete(frame);
    if (!fixed) continue;
    const edge = fixed.getBoundingClientRect().right;
    const room = frame.getBoundingClientRect().right - edge;
    const cut = others.map(contentBox).find(({ left, right }) => left < edge - 1 && edge < right);
    // A column that is wider than the room can be read only by sliding it under.
    const covered = cut && cut.right - cut.left <= room ? cut.right - edge : 0;
    frame.style.setProperty("--covered", `${covered}px`);
  }
}

/** @param {Element} cell */
function contentBox(cell) {
  const { left, right } = cell.getBoundingClientRect();
  return { left: left + Number.parseFloat(getComputedStyle(cell).paddingLeft), right };
}
