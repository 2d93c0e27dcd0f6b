// Lists of places to step through. A place is a sheet and a key: a line's index, or a warning.

import { needsCheck } from "./sheet.js";

export function placesToCheck(sheets) {
  return sheets.flatMap((sheet) => [
    ...sheet.page.lines.flatMap((line, key) => (line.words.some(needsCheck) ? [{ sheet, key }] : [])),
    ...sheet.page.warnings.map((key) => ({ sheet, key })),
  ]);
}

// The line in which each match begins. Case and spaces are ignored, so a phrase may run over lines.
export function matches(sheets, phrase) {
  const plain = (text) => text.normalize("NFKC").toLowerCase().replace(/\s/g, "");
  const sought = plain(phrase);
  if (!sought) return [];
  return sheets.flatMap((sheet) => {
    const texts = sheet.page.lines.map((line) => plain(line.text));
    const whole = texts.join("");
    let start = 0;
    return texts.flatMap((text, key) => {
      const isFound = text && whole.slice(start, (start += text.length) + sought.length - 1).includes(sought);
      return isFound ? [{ sheet, key }] : [];
    });
  });
}

// The place after `from`, or before it if `step` is -1, wrapping around at the ends.
export function following(places, from, step) {
  const rank = ({ sheet, key }) =>
    sheet.number * 1e6 + (typeof key === "number" ? key : key ? 5e5 + sheet.page.warnings.indexOf(key) : -1);
  const beyond = places.filter((place) => !from || step * (rank(place) - rank(from)) > 0);
  return (beyond.length ? beyond : places).at(step > 0 ? 0 : -1);
}
