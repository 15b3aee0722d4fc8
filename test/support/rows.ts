/** Rows of equal length, laid out as `appendTable` takes them. */
export function flatRows(rows: number[][]) {
  return { values: Float64Array.from(rows.flat()), starts: rows.map((row, index) => index * row.length) };
}
