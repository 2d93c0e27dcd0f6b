// The things on a page that can be pointed at: its lines, its tables' cells and its warnings.
//
// An item has a `kind`, a `text`, a `box`, its `doubts`, and the `source` that it stands for in the
// page's JSON. Its `key` comes from its box, so the key lasts while the page is corrected.

import { forPeople } from "./wording.js";

const HIGH_CONFIDENCE = 0.9;
const ABOUT_ONE_LINE = ["unreadable_text", "doubtful_text"];

const needsCheck = (word) => !word.extras?.checked && (word.corrected || word.confidence < HIGH_CONFIDENCE);

// `regions` has the lines outside tables, and the cells. `accepted` has the keys of settled warnings.
export function itemsOf(page, accepted) {
  const keys = new Set();
  const item = (kind, source, text, words) => {
    let key = `${kind} ${source.box}`;
    while (keys.has(key)) key += "+";
    keys.add(key);
    return { key, kind, source, text, box: source.box, ...marksOf(text, words) };
  };
  const lines = page.lines.map((line) => item("line", line, line.text, line.words));
  const cellOf = (cell) => item("cell", cell, cell.correction ?? cell.text, cell.words.map(([line, word]) => page.lines[line].words[word]));
  const regions = regionsOf(page).map(({ kind, level, cells, lines: indices }) => {
    const items = cells?.map(cellOf) ?? indices.map((index) => lines[index]);
    return { key: `${kind} ${items[0]?.key}`, kind, level, items };
  });
  const warnings = page.warnings.map((warning) => {
    const bare = item("warning", warning, forPeople(warning), []);
    return { ...bare, isOfLine: Boolean(warning.box) && ABOUT_ONE_LINE.includes(warning.code), isAccepted: accepted.has(bare.key) };
  });
  return { lines, regions: regions.filter((region) => region.items.length), warnings };
}

// Whether the centre of `inner` lies in `outer`. Both are boxes, with their corners clockwise.
export function holds(outer, inner) {
  const [x, y] = [0, 1].map((axis) => (inner[0][axis] + inner[2][axis]) / 2);
  return outer.every(([x0, y0], index) => {
    const [x1, y1] = outer[(index + 1) % 4];
    return (x1 - x0) * (y - y0) > (y1 - y0) * (x - x0);
  });
}

// Lines that no region has, such as a line just added, make a paragraph of each block.
function regionsOf({ regions = [], lines }) {
  const [placed, blocks] = [new Set(regions.flatMap((region) => region.lines)), new Map()];
  lines.forEach(({ block }, index) => placed.has(index) || blocks.set(block, [...(blocks.get(block) ?? []), index]));
  return [...regions, ...[...blocks.values()].map((indices) => ({ kind: "paragraph", lines: indices }))];
}

// The words that are shown differently, with their `start` and `end` in the text.
function marksOf(text, words) {
  let end = 0;
  const marks = words.flatMap((word) => {
    const start = text.indexOf(word.text, end);
    if (start < 0) return []; // it was just retyped
    end = start + word.text.length;
    return needsCheck(word) || word.struck_out ? [{ word, start, end }] : [];
  });
  return { marks, doubts: marks.filter(({ word }) => needsCheck(word)) };
}
