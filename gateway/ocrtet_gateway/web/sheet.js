// One page of a job: its result, its picture, and the user's corrections.

export const PREVIEW_SIDE = 1600;
const HIGH_CONFIDENCE = 0.9;

export const needsCheck = (word) => word.corrected || word.confidence < HIGH_CONFIDENCE;

export class Sheet {
  picture = null; // a promise of the URL of the full-resolution picture, once that has been requested

  constructor(page) {
    const { preview, page_count: _, ...extras } = page.extras;
    this.page = { ...page, extras, lines: [...page.lines] };
    this.asRead = page.lines;
    this.preview = preview && URL.createObjectURL(jpegOf(preview));
    this.gaps = gapsOf(page);
  }

  get number() {
    return this.page.number;
  }

  get hasFailed() {
    return this.page.warnings.some((warning) => warning.code === "page_failed");
  }

  get isCorrected() {
    return this.page.lines.some((line, index) => line !== this.asRead[index]);
  }

  correct(index, typed) {
    const [line, text] = [this.asRead[index], typed.replace(/\s+/g, " ").trim()];
    const words = wordsOf(line, text);
    const extras = { ...line.extras, edited: true }; // so that it replaces this line in a PDF's existing text layer
    this.page.lines[index] = text === line.text ? line : { ...line, text, words, confidence: 1, source: "ocr", extras };
    this.page.text = this.page.lines.map((each, place) => this.gaps[place] + each.text).join("");
  }

  revokeUrls() {
    URL.revokeObjectURL(this.preview);
    this.picture?.then(URL.revokeObjectURL, () => {});
  }
}

// The separator before each line in the page's text: a space, a newline or a blank line.
function gapsOf(page) {
  let place = 0;
  return page.lines.map((line) => {
    const found = page.text.indexOf(line.text, place);
    if (found < 0) return "\n";
    const gap = page.text.slice(place, found);
    place = found + line.text.length;
    return gap;
  });
}

// Unchanged words keep their boxes. The changed words divide the space between those.
function wordsOf(line, text) {
  const texts = text.match(/\p{sc=Han}|\p{sc=Hiragana}|\p{sc=Katakana}|[^\s\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]+/gu) ?? [];
  const old = line.words;
  const word = (text, box) => ({ text, confidence: 1, box, corrected: false });
  if (texts.length === old.length) return texts.map((text, index) => word(text, old[index].box));
  let [head, tail] = [0, 0];
  const most = Math.min(texts.length, old.length - 1);
  while (head < most && texts[head] === old[head].text) head += 1;
  while (head + tail < most && texts.at(-1 - tail) === old.at(-1 - tail).text) tail += 1;
  const fromRight = ["Arab", "Hebr"].includes(line.script);
  const ends = [old[head]?.box ?? line.box, old.at(-1 - tail)?.box ?? line.box];
  const [first, last] = fromRight ? ends.reverse() : ends;
  const count = texts.length - head - tail;
  const between = (a, b, step) => a.map((value, axis) => Math.round(value + ((b[axis] - value) * step) / count));
  const [top, bottom] = [(n) => between(first[0], last[1], n), (n) => between(first[3], last[2], n)];
  return texts.map((text, index) => {
    if (index < head || index >= head + count) return word(text, old.at(index < head ? index : index - texts.length).box);
    const n = fromRight ? count - 1 - (index - head) : index - head;
    return word(text, [top(n), top(n + 1), bottom(n + 1), bottom(n)]);
  });
}

// Each word's start and end in its line's text.
export function spansOf(line) {
  let place = 0;
  return line.words.map(({ text }) => {
    const start = line.text.indexOf(text, place);
    return start < 0 ? [place, place] : [start, (place = start + text.length)];
  });
}

function jpegOf(dataUrl) {
  const bytes = Uint8Array.from(atob(dataUrl.split(",")[1]), (character) => character.charCodeAt(0));
  return new Blob([bytes], { type: "image/jpeg" });
}
