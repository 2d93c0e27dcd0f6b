// The field in which a line or a cell is typed. Enter or leaving it keeps the text, and Escape drops it.

import { element } from "./dom.js";

const LABELS = { line: "Text of the line", cell: "Text of the cell" };

// Resolves to what was typed, or to null if nothing changed. `selection` has a `start` and an `end`.
export function editIn(node, { kind, text }, selection) {
  const before = LABELS[kind] ? text.replaceAll("\n", " ") : "";
  const field = element("input", { className: "editor", value: before, dir: node.dir, ariaLabel: LABELS[kind] ?? "Text of the new line" });
  if (LABELS[kind]) node.replaceChildren();
  node.append(field);
  field.focus();
  if (selection) field.setSelectionRange(selection.start, selection.end);
  return new Promise((resolve) => {
    const close = (typed) => {
      field.onblur = null;
      if (document.activeElement === field) node.focus({ preventScroll: true });
      field.remove();
      resolve(tidy(typed) === tidy(before) ? null : tidy(typed));
    };
    // The field stays open while the user is in another window.
    field.onblur = () => document.activeElement === field || close(field.value);
    field.onkeydown = (event) => {
      event.stopPropagation();
      if (event.isComposing || !["Enter", "Escape"].includes(event.key)) return;
      event.preventDefault();
      close(event.key === "Enter" ? field.value : before);
    };
  });
}

export const openEditor = () => document.querySelector(".editor");

const tidy = (text) => text.toWellFormed().replace(/\s+/g, " ").trim();
