// Lists of places to step through, in the order of a view's items.
//
// A place is a `sheet`, the `key` of an item on it, and perhaps the `start` of a word in its text.

export function placesToCheck(sheets, view) {
  return sheets.flatMap((sheet) => view.items(sheet).flatMap(({ key, kind, doubts, isAccepted }) => {
    if (kind === "warning") return isAccepted ? [] : [{ sheet, key }];
    return doubts.map(({ start }) => ({ sheet, key, start }));
  }));
}

// The line or cell in which each match begins. Case and spaces are ignored, so a phrase may run over lines.
export function matches(sheets, view, phrase) {
  const plain = (text) => text.normalize("NFKC").toLowerCase().replace(/\s/g, "");
  const sought = plain(phrase);
  if (!sought) return [];
  return sheets.flatMap((sheet) => {
    const items = view.items(sheet).filter(({ kind }) => kind !== "warning");
    const texts = items.map((item) => plain(item.text));
    const whole = texts.join("");
    let start = 0;
    return texts.flatMap((text, index) => {
      const isFound = text && whole.slice(start, (start += text.length) + sought.length - 1).includes(sought);
      return isFound ? [{ sheet, key: items[index].key }] : [];
    });
  });
}

// The place after `from`, or before it if `step` is -1, wrapping around at the ends.
export function following(places, view, from, step) {
  const keys = from ? view.items(from.sheet).map((item) => item.key) : [];
  const ahead = ({ sheet, key, start = -1 }) =>
    sheet.number - from.sheet.number || keys.indexOf(key) - keys.indexOf(from.key) || start - (from.start ?? -1);
  const beyond = places.filter((place) => !from || step * ahead(place) > 0);
  return (beyond.length ? beyond : places).at(step > 0 ? 0 : -1);
}

// The doubtful word at a place, or else the first one of its item.
export function doubtAt({ sheet, key, start }) {
  const doubts = sheet.item(key)?.doubts ?? [];
  return doubts.find((doubt) => doubt.start === start) ?? doubts[0];
}

// The item to which an arrow key leads, on the same page or the next one.
export function neighbour(sheets, view, { sheet, key }, arrow) {
  const step = arrow === "ArrowDown" || arrow === "ArrowRight" ? 1 : -1;
  const from = sheet.item(key);
  const table = from?.kind === "cell" && /Up|Down/.test(arrow) && sheet.regions.find(({ items }) => items.includes(from)).items;
  const cell = table && cellInColumn(table, from.source, step);
  if (cell) return { sheet, key: cell.key };
  const items = view.items(sheet);
  const item = items[items.indexOf(table ? table.at(step > 0 ? -1 : 0) : from) + step];
  if (item) return { sheet, key: item.key };
  const next = sheets[sheets.indexOf(sheet) + step];
  return next && { sheet: next, key: view.items(next).at(step > 0 ? 0 : -1)?.key };
}

function cellInColumn(cells, from, step) {
  const row = step > 0 ? from.row + from.row_span : from.row - 1;
  const covers = (first, span, number) => first <= number && number < first + span;
  return cells.find(({ source }) => covers(source.row, source.row_span, row) && covers(source.column, source.column_span, from.column));
}
