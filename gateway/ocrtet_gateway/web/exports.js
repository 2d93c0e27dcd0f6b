// A job's pages in each format. Nothing is read again, and plain formats need no server at all.

import { post, Problem } from "./api.js";
import { element } from "./dom.js";
import FORMATS from "./formats.js";
import { rangesOf } from "./job.js";

const WRITTEN_HERE = {
  text: ({ pages }) => pages.map((page) => page.text).join("\f"),
  json: (result) => JSON.stringify(result),
  ndjson: ({ pages }) => pages.map((page) => JSON.stringify(page) + "\n").join(""),
};

// `notes` has the server's warnings about the whole file, without the pages' own.
export async function exported(job, format, pdfOptions = {}) {
  const { result } = job;
  // Only the server can carry a correction into the cells of a table.
  const hasStaleCells = job.sheets.some((sheet) => sheet.isCorrected && sheet.page.regions?.some((region) => region.cells));
  if (WRITTEN_HERE[format] && (format === "text" || !hasStaleCells)) return { blob: new Blob([WRITTEN_HERE[format](result)]), notes: [] };
  const [query, upload] = format === "pdf" ? [pdfOptions, job.upload] : [];
  const response = await post("export", { format, ...query }, { result: new Blob([JSON.stringify(result)]), ...upload });
  const shown = new Set(result.pages.flatMap((page) => page.warnings.map((warning) => warning.code)));
  const summary = JSON.parse(response.headers.get("X-OCR-Warning-Summary") ?? "[]");
  const blob = await response.blob().catch(() => Promise.reject(new Problem("The connection to the server was lost.")));
  return { blob, notes: summary.filter(({ code }) => !shown.has(code)).map(({ detail }) => detail) };
}

export async function copy(blob) {
  const text = await blob.text();
  // Over plain HTTP on a network, or without permission, browsers offer only the older execCommand.
  if (await navigator.clipboard?.writeText(text).then(() => true, () => false)) return;
  const put = (event) => (event.clipboardData.setData("text/plain", text), event.preventDefault());
  document.addEventListener("copy", put);
  const isCopied = document.execCommand("copy");
  document.removeEventListener("copy", put);
  if (!isCopied) throw new Problem("The browser would not copy. Use Download.");
}

// If some pages are missing, the file's name lists the pages that it has.
export function save(blob, job, format) {
  const read = rangesOf(job.sheets.filter((sheet) => !sheet.hasFailed).map((sheet) => sheet.number));
  const part = job.missing.length ? `.pages-${read.slice(0, 40) || "none"}` : "";
  const name = `${job.file.name.replace(/\.[^.]*$/, "")}${part}.ocr.${FORMATS[format].suffix}`;
  const href = URL.createObjectURL(blob);
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  return name;
}
