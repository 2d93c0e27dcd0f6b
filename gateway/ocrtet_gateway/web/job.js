// One file and the state of reading it. The web page is drawn from these objects alone.
//
//   waiting ──▶ reading ──▶ done
//      ▲           ├──────▶ stopped, by the user
//      │           └──────▶ failed, with a `problem`
//      └── resume() from any of the three, for the pages that are still missing

import { post, Problem, request, rowsOf } from "./api.js";
import { PREVIEW_SIDE, Sheet } from "./sheet.js";

// The codes of errors that the same file would cause again, whatever the options.
const LASTING = [
  "bad_input", "damaged_file", "empty_file", "folder", "image_too_large", "moved", "page_crashed",
  "too_many_lines", "unsupported_format", "upload_too_large",
];

export class Job extends EventTarget {
  phase = "waiting";
  problem = null;
  password = "";
  sheets = []; // in the order of their numbers
  wanted = null; // the numbers of the pages to read, once the server has counted them
  earlier = null; // the job that this one reads again
  extraction = null; // the reply of /extract, once the Fields view has asked for it
  extractionProblem = null;
  isExtracting = false;
  hasCorrectedFields = false;
  #wantedBy = null; // the ranges that `wanted` was made from
  #pipeline = "ocr_structure";
  #controller = null;

  constructor(file, options) {
    super();
    Object.assign(this, { file, options });
  }

  get isBusy() {
    return this.phase === "waiting" || this.phase === "reading";
  }

  get isCorrected() {
    return this.hasCorrectedFields || this.sheets.some((sheet) => sheet.isCorrected);
  }

  get pagesRead() {
    return this.sheets.filter((sheet) => !sheet.failure).map((sheet) => sheet.number);
  }

  get missing() {
    const read = new Set(this.pagesRead);
    return this.wanted?.filter((number) => !read.has(number));
  }

  get fractionDone() {
    return this.isBusy ? this.sheets.length / (this.wanted?.length ?? Infinity) : 1;
  }

  get isUnreadable() {
    return LASTING.includes(this.problem?.code);
  }

  // A locked file goes on once it has its password.
  get canResume() {
    if (this.isBusy || this.isUnreadable || this.problem?.code === "password_required") return false;
    return !this.wanted || this.missing.length > this.sheets.filter((sheet) => LASTING.includes(sheet.failure)).length;
  }

  get upload() {
    return { file: this.file, password: this.password };
  }

  resume(options) {
    this.options = options;
    if (!this.hasCorrectedFields) this.extraction = null;
    this.#become("waiting");
  }

  stop() {
    if (!this.isBusy) return;
    this.#controller?.abort();
    this.#become("stopped");
  }

  fail(problem) {
    if (problem.code === "password_required") this.password = "";
    this.#become("failed", problem);
  }

  async read() {
    const { signal } = (this.#controller = new AbortController());
    this.#become("reading");
    try {
      const response = await this.#askForMissing(signal);
      let toCome = this.missing.length;
      for await (const page of response ? rowsOf(response, signal) : []) {
        this.#add(new Sheet(page));
        toCome -= 1;
      }
      if (toCome > 0) throw new Problem("The reply ended before its last page.");
      this.#become("done");
    } catch (error) {
      if (!signal.aborted) this.fail(error);
    }
  }

  // The page at full resolution.
  async picture({ number, page }) {
    const dpi = page.dpi >= 18 && page.dpi <= 1200 ? page.dpi : null;
    return (await post("picture", { page: number, dpi, pipeline: this.#pipeline }, this.upload)).blob;
  }

  // New ranges go to the server as they were typed, so that it checks them and counts the pages.
  async #askForMissing(signal) {
    const { pages } = this.options;
    if (pages !== this.#wantedBy) {
      const response = await this.#ask(pages, signal);
      const [asked, read] = [pagesOf(pages, Number(response.headers.get("X-Page-Count"))), this.pagesRead];
      this.wanted = [...new Set([...asked, ...read])].sort((a, b) => a - b);
      this.sheets = this.sheets.filter((sheet) => !sheet.failure);
      this.#wantedBy = pages;
      if (this.missing.length === asked.length) return response;
      await response.body.cancel(); // it has pages that are here already, perhaps with corrections
    }
    return this.missing.length ? this.#ask(rangesOf(this.missing), signal) : null;
  }

  async #ask(pages, signal) {
    const query = { format: "ndjson", preview: PREVIEW_SIDE, on_error: "skip", pipeline: this.#pipeline };
    try {
      return await request("ocr", { ...this.options, ...query, pages }, this.upload, signal);
    } catch (error) {
      if (error.code !== "unknown_pipeline" || this.#pipeline === "ocr") throw error;
      this.#pipeline = "ocr"; // this server finds no tables
      return this.#ask(pages, signal);
    }
  }

  #add(sheet) {
    const others = this.sheets.filter((other) => other.number !== sheet.number);
    this.sheets = [...others, sheet].sort((a, b) => a.number - b.number);
    this.dispatchEvent(new Event("change"));
  }

  #become(phase, problem = null) {
    Object.assign(this, { phase, problem });
    this.dispatchEvent(new Event("change"));
  }
}

// The server has checked the ranges by now.
function pagesOf(ranges, count) {
  const spans = (ranges || "1-").split(",").map((part) => part.split("-").map((end) => Number(end.trim() || count)));
  const all = Array.from({ length: count }, (_, index) => index + 1);
  return all.filter((number) => spans.some(([first, last = first]) => first <= number && number <= last));
}

export function rangesOf(numbers) {
  const firsts = numbers.filter((number, index) => numbers[index - 1] !== number - 1);
  const lasts = numbers.filter((number, index) => numbers[index + 1] !== number + 1);
  return firsts.map((first, index) => (first === lasts[index] ? first : `${first}-${lasts[index]}`)).join(",");
}
