// A job's pages in each format. Nothing is read again, and text and JSON are written in the browser.

import { post, Problem } from "./api.js";
import { element } from "./dom.js";
import FORMATS from "./formats.js";
import { rangesOf } from "./job.js";
import { forPeople } from "./wording.js";

// Most editors show a form feed as nothing, so it gets a line of its own.
const PAGE_BREAK = "\n\f\n";
const WRITTEN_HERE = {
  text: (sheets) => sheets.map((sheet) => sheet.text).join(PAGE_BREAK),
  json: (sheets) => JSON.stringify({ pages: sheets.map((sheet) => sheet.page) }),
  ndjson: (sheets) => sheets.map((sheet) => JSON.stringify(sheet.page) + "\n").join(""),
};

// `notes` has the server's warnings about the whole file, without the pages' own.
export async function exported(job, format, pdfOptions) {
  const [{ sheets }, name] = [job, nameOf(job, format)];
  for (const sheet of sheets) {
    await sheet.settle().catch((problem) => {
      if (format !== "text" || sheet.text === null) throw problem;
    });
  }
  if (WRITTEN_HERE[format]) return { file: new File([WRITTEN_HERE[format](sheets)], name), notes: [] };
  const [query, upload] = format === "pdf" ? [pdfOptions, job.upload] : [];
  const { blob, headers } = await post("export", { format, ...query }, { result: new Blob([WRITTEN_HERE.json(sheets)]), ...upload });
  const summary = JSON.parse(headers.get("X-OCR-Warning-Summary") ?? "[]");
  const noTables = summary.find(({ code }) => code === "no_tables");
  if (noTables) throw new Problem(forPeople(noTables), noTables.code);
  const shown = new Set(sheets.flatMap((sheet) => sheet.page.warnings.map((warning) => warning.code)));
  return { file: new File([blob], name), notes: summary.filter(({ code }) => !shown.has(code)).map(forPeople) };
}

export async function copy(file) {
  const text = (await file.text()).replaceAll(PAGE_BREAK, "\n\n");
  if (!text.trim()) throw new Problem("There is no text to copy.");
  // Over plain HTTP on a network, or without permission, browsers offer only the older execCommand.
  if (await navigator.clipboard?.writeText(text).then(() => true, () => false)) return;
  const put = (event) => (event.clipboardData.setData("text/plain", text), event.preventDefault());
  document.addEventListener("copy", put);
  const isCopied = document.execCommand("copy");
  document.removeEventListener("copy", put);
  if (!isCopied) throw new Problem("The browser would not copy. Use Download.");
}

export function save(file) {
  const href = URL.createObjectURL(file);
  element("a", { href, download: file.name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

// If some pages are missing, the name lists the pages that the file has.
function nameOf(job, format) {
  const part = job.missing.length ? `.pages-${rangesOf(job.pagesRead).slice(0, 40) || "none"}` : "";
  return `${job.file.name.replace(/\.[^.]*$/, "")}${part}.ocr.${FORMATS[format].suffix}`;
}
