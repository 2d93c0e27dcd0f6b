// The server words its errors and warnings for programs. Here the cause stays, and a remedy that
// only a program can follow gives way to one that the page offers.

const FOR_PROGRAMS = /`|\w=|\bPOST\b|\bthe option\b/;
const REMEDIES = {
  invalid_options: "Correct Pages, as in 1-3,7, and try again.",
  no_tables: "Choose another format.",
  signed_document: "Choose another format, or tick Drop signature.",
  struck_out_text: "Markdown, HTML, Excel and CSV mark it, and plain text does not.",
  timed_out: "Save the page as an image, and choose that.",
  too_many_pages: "Enter a part of it in Pages, and press Continue.",
  unreadable_text: "Check it in the picture.",
  unsupported_format: "Choose a PDF, or an image such as a PNG, JPEG or TIFF.",
  unsupported_language: "If you know the language, choose it in the options and press Read again.",
};
const FAILURE = / \((\w+)\)$/;

// The code of the error behind a `page_failed` warning.
export const failureOf = ({ code, detail }) => (code === "page_failed" ? (detail.match(FAILURE)?.[1] ?? code) : null);

export function forPeople(message) {
  const failure = failureOf(message);
  const detail = (failure ? message.detail.replace(FAILURE, "") : message.detail)
    .replace(/ \(--[\w-]+\)/g, "")
    .replace(/^(Option 'pages'|`pages`)/, "Pages");
  const clauses = detail.split(/(?<=[.;]) /);
  const kept = clauses.filter((clause, index) => !index || !FOR_PROGRAMS.test(clause));
  if (kept.length === clauses.length) return detail;
  return `${kept.join(" ").replace(/;(?= [A-Z]|$)/g, ".")} ${REMEDIES[failure ?? message.code] ?? ""}`.trim();
}
