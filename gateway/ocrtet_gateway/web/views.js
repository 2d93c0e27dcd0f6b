// The two arrangements of a page's items: as plain text, and as a document with headings and tables.
//
// `items(sheet)` lists them in the order shown. `arrange(sheet, nodeOf, parent)` returns the page's
// elements: `nodeOf(item)` is an item's own, and `parent(key, tag, properties, children)` one that holds others.

import { element } from "./dom.js";

const NO_LAYOUT = "Tables and headings need the layout network, which this server could not load; its log says why.";
const TAGS = { code: "pre", figure: "figure", footnote: "aside", page_header: "header", page_footer: "footer" };

export const runsFromRight = (line) => ["Arab", "Hebr"].includes(line.script);

export const VIEWS = {
  text: {
    items: (sheet) => [...sheet.notesBefore, ...sheet.lines, ...sheet.notesAfter],
    arrange(sheet, nodeOf, parent) {
      const children = sheet.lines.flatMap((line, index) => [new Text(index ? sheet.gapBefore(line) : ""), nodeOf(line)]);
      return [parent("text", "div", { className: "text", dir: directionOf(sheet.page.lines) }, children)];
    },
  },
  document: {
    items: (sheet) => [...sheet.notesBefore, ...sheet.regions.flatMap((region) => region.items), ...sheet.notesAfter],
    arrange(sheet, nodeOf, parent) {
      const blocks = sheet.regions.map((region) => (region.kind === "table" ? table : prose)(region, nodeOf, parent));
      const lacksLayout = sheet.lines.length && !sheet.page.regions;
      return lacksLayout ? [element("p", { className: "warning" }, NO_LAYOUT), ...blocks] : blocks;
    },
  },
};

function prose({ key, kind, level = 1, items }, nodeOf, parent) {
  const tag = kind === "heading" ? `h${Math.min(6, level + 2)}` : (TAGS[kind] ?? "p");
  const children = items.flatMap((line) => [nodeOf(line), new Text(kind === "code" ? "\n" : " ")]);
  const properties = { className: kind, dir: directionOf(items.map((line) => line.source)) };
  return parent(key, tag, { ...properties, style: kind === "list_item" ? `margin-inline-start: ${level}rem` : "" }, children);
}

function table({ key, items }, nodeOf, parent) {
  const count = items.reduce((most, { source }) => Math.max(most, source.row + source.row_span), 0);
  const rows = Array.from({ length: count }, () => []);
  for (const cell of items) rows[cell.source.row].push(nodeOf(cell));
  return parent(key, "table", {}, rows.map((cells, row) => parent(`${key} ${row}`, "tr", {}, cells)));
}

function directionOf(lines) {
  return 2 * lines.filter(runsFromRight).length > lines.filter((line) => line.script !== "Zyyy").length ? "rtl" : "ltr";
}
