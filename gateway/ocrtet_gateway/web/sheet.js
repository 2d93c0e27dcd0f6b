// One page of a job: its result, its picture, and the user's corrections.
//
// A correction changes only the text of its line or cell here. The server's /export then works out
// the words, their boxes and the reading order, and its reply becomes the page.

import { post } from "./api.js";
import { holds, itemsOf } from "./items.js";
import { failureOf } from "./wording.js";

export const PREVIEW_SIDE = 1600;
const ADDED = -1; // the `block` by which /export knows an added line

export class Sheet {
  picture = null; // a promise of the URL of the full-resolution picture, once that has been requested
  version = 0; // counts the changes, so that a pane knows when to draw the page again
  isCorrected = false;
  #accepted = new Set();
  #gaps = new Map();
  #draft = null;
  #items;
  #asRead;
  #isSettled = true;
  #settling = null;

  constructor(page) {
    const { preview, page_count: _, pixel_aspect: pixelAspect = 1, ...extras } = page.extras;
    this.preview = preview && URL.createObjectURL(jpegOf(preview));
    this.pixelAspect = pixelAspect;
    this.#adopt({ ...page, extras });
    this.#asRead = new Map([...this.#items].map(([key, { text }]) => [key, text]));
  }

  get number() {
    return this.page.number;
  }

  // The code of the error, if the page could not be read.
  get failure() {
    return this.page.warnings.map(failureOf).find(Boolean);
  }

  // The page's text with its corrections, or null while a corrected cell waits for the server.
  get text() {
    if (this.#isSettled) return this.page.text;
    if (this.page.regions?.some((region) => region.cells?.some((cell) => "correction" in cell))) return null;
    return this.lines.filter((line) => line.text).map((line) => this.gapBefore(line) + line.text).join("").trim();
  }

  item(key) {
    return this.#items.get(key);
  }

  asRead({ key }) {
    return this.#asRead.get(key) ?? "";
  }

  // A space, a newline or a blank line, as in the page's text.
  gapBefore({ key }) {
    return this.#gaps.get(key) ?? "\n";
  }

  // Begin a new line in a box, and return its item. Without a box, drop the one that was begun.
  draft(box) {
    this.#draft = box && { key: "draft", kind: "draft", text: "", box, marks: [], doubts: [] };
    this.#index();
    return this.#draft;
  }

  // Text that is typed for a warning or a draft becomes a new line in its box.
  correct(key, text) {
    const { kind, source, box } = this.item(key);
    if (kind === "cell") source.correction = text;
    else if (kind === "line") Object.assign(source, { text, extras: { ...source.extras, edited: true } });
    else {
      this.page.lines.push({ text, box, confidence: 1, block: ADDED, words: [] });
      for (const warning of this.warnings) if (warning.isOfLine && holds(box, warning.box)) this.#accepted.add(warning.key);
    }
    [this.isCorrected, this.#isSettled] = [true, false];
    this.#index();
  }

  // Settle a warning, or one of an item's doubts.
  accept(key, doubt) {
    if (doubt) Object.assign(doubt.word, { confidence: 1, extras: { ...doubt.word.extras, checked: true } });
    else this.#accepted.add(key);
    this.isCorrected = true;
    this.#index();
  }

  // Have the server apply the corrections. If that fails they are kept, and sent with the next call.
  settle() {
    return (this.#settling ??= this.#send().finally(() => (this.#settling = null)));
  }

  revokeUrls() {
    URL.revokeObjectURL(this.preview);
    this.picture?.then(URL.revokeObjectURL, () => {});
  }

  async #send() {
    while (!this.#isSettled) {
      const { version } = this;
      const { blob } = await post("export", { format: "ndjson" }, { result: new Blob([JSON.stringify(this.page)]) });
      const page = JSON.parse(await blob.text());
      if (version !== this.version) continue; // the reply lacks a newer change
      this.#isSettled = true;
      this.#adopt(page);
    }
  }

  #adopt(page) {
    this.page = page;
    this.#index();
    let end = 0;
    for (const { key, text } of this.lines) {
      const start = text ? page.text.indexOf(text, end) : -1;
      if (start < 0) continue;
      this.#gaps.set(key, page.text.slice(end, start));
      end = start + text.length;
    }
  }

  #index() {
    Object.assign(this, itemsOf(this.page, this.#accepted));
    // There can be many warnings about single lines, so those come after the text.
    this.notesBefore = this.warnings.filter((warning) => !warning.isOfLine);
    this.notesAfter = [...this.warnings.filter((warning) => warning.isOfLine), ...(this.#draft ? [this.#draft] : [])];
    const all = [this.lines, this.notesBefore, this.notesAfter, ...this.regions.map((region) => region.items)].flat();
    this.#items = new Map(all.map((item) => [item.key, item]));
    this.version += 1;
  }
}

function jpegOf(dataUrl) {
  const bytes = Uint8Array.from(atob(dataUrl.split(",")[1]), (character) => character.charCodeAt(0));
  return new Blob([bytes], { type: "image/jpeg" });
}
