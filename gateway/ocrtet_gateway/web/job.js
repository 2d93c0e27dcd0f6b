// One file and the state of reading it. The web page is drawn from these objects alone.
//
//   waiting ──▶ reading ──▶ done
//      ▲           ├──────▶ stopped, by the user
//      │           └──────▶ failed, with a `problem`
//      └── resume() from any of the three, for the pages that are still missing

import { post, Problem, rowsOf } from "./api.js";
import { PREVIEW_SIDE, Sheet } from "./sheet.js";

export class Job extends EventTarget {
  phase = "waiting";
  problem = null;
  password = "";
  sheets = []; // in the order of their numbers
  wanted = null; // the numbers of the pages to read, once the server has counted them
  #pipeline = "ocr_structure";
  #controller = null;

  constructor(file, options) {
    super();
    Object.assign(this, { file, options });
  }

  get isBusy() {
    return this.phase === "waiting" || this.phase === "reading";
  }

  get missing() {
    const read = new Set(this.sheets.filter((sheet) => !sheet.hasFailed).map((sheet) => sheet.number));
    return this.wanted?.filter((number) => !read.has(number));
  }

  get canResume() {
    return !this.isBusy && this.problem?.code !== "folder" && this.missing?.length !== 0;
  }

  get result() {
    return { pages: this.sheets.map((sheet) => sheet.page) };
  }

  get upload() {
    return { file: this.file, password: this.password };
  }

  resume() {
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
      const response = await this.#ask(signal);
      this.wanted ??= pagesOf(this.options.pages, Number(response.headers.get("X-Page-Count")));
      let toCome = this.missing.length;
      for await (const page of rowsOf(response, signal)) {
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
    return (await post("picture", { page: number, dpi, pipeline: this.#pipeline }, this.upload)).blob();
  }

  async #ask(signal) {
    const pages = this.wanted ? rangesOf(this.missing) : this.options.pages;
    const query = { format: "ndjson", preview: PREVIEW_SIDE, on_error: "skip", pipeline: this.#pipeline };
    try {
      return await post("ocr", { ...this.options, ...query, pages }, this.upload, signal);
    } catch (error) {
      if (error.code !== "unknown_pipeline" || this.#pipeline === "ocr") throw error;
      this.#pipeline = "ocr"; // this server finds no tables
      return this.#ask(signal);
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
