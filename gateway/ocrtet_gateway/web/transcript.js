// The text of a job's pages, in which each line can be pointed at and corrected.

import { element, reveal } from "./dom.js";
import { needsCheck, spansOf } from "./sheet.js";

const runsFromRight = (line) => ["Arab", "Hebr"].includes(line.script);

export class Transcript {
  #views = new Map(); // for each sheet, its section, and its nodes by key

  // `onPoint(sheet, key, isFocus)` is as for the viewer. `onCorrect(sheet, index, text)` is called for each edit.
  constructor(pane, { onPoint, onCorrect }) {
    Object.assign(this, { pane, onPoint, onCorrect });
  }

  // Sections that are there already stay as they are, with their focus and any open edit.
  show(sheets) {
    const wanted = new Set(sheets);
    for (const [sheet, { section }] of this.#views) {
      if (wanted.has(sheet)) continue;
      section.remove();
      this.#views.delete(sheet);
    }
    sheets.forEach((sheet, index) => {
      if (!this.#views.has(sheet)) this.pane.insertBefore(this.#section(sheet), this.pane.children[index] ?? null);
    });
  }

  link(sheet, key, shouldReveal) {
    this.pane.querySelector(".linked")?.classList.remove("linked");
    const node = this.#node(sheet, key);
    node?.classList.add("linked");
    if (shouldReveal) reveal(this.pane, node ?? this.#views.get(sheet).section.firstChild);
  }

  focus(sheet, key) {
    this.#node(sheet, key)?.focus({ preventScroll: true });
  }

  markFound(places) {
    for (const node of this.pane.querySelectorAll(".found")) node.classList.remove("found");
    for (const { sheet, key } of places) this.#node(sheet, key).classList.add("found");
  }

  // The sheets that are at least partly in view.
  get sheetsInView() {
    const outer = this.pane.getBoundingClientRect();
    const isInView = ({ top, bottom }) => bottom > outer.top && top < outer.bottom;
    return [...this.#views].filter(([, { section }]) => isInView(section.getBoundingClientRect())).map(([sheet]) => sheet);
  }

  edit(sheet, index) {
    const span = this.#node(sheet, index);
    if (span.querySelector("input")) return;
    const field = element("input", { value: sheet.page.lines[index].text, dir: span.dir, ariaLabel: "Text of the line" });
    field.onblur = () => {
      field.onblur = null;
      this.onCorrect(sheet, index, field.value);
      this.#fill(span, sheet, index);
    };
    field.onkeydown = (event) => {
      event.stopPropagation();
      if (event.isComposing) return;
      if (event.key === "Escape") field.value = sheet.page.lines[index].text;
      if (event.key === "Escape" || event.key === "Enter") span.focus({ preventScroll: true });
    };
    span.replaceChildren(field);
    field.focus();
  }

  #node(sheet, key) {
    return this.#views.get(sheet)?.nodes.get(key);
  }

  #section(sheet) {
    const { number, lines, warnings } = sheet.page;
    const nodes = new Map();
    const pointable = (key, node) => {
      node.onpointerenter = () => this.onPoint(sheet, key, false);
      node.onfocus = () => this.onPoint(sheet, key, true);
      nodes.set(key, node);
      return node;
    };
    const text = element("div", { className: "text" });
    if (2 * lines.filter(runsFromRight).length > lines.filter((line) => line.script !== "Zyyy").length) text.dir = "rtl";
    lines.forEach((line, index) => {
      // Tab stops once on each page; the arrow keys then move from line to line.
      const span = element("span", { dir: runsFromRight(line) ? "rtl" : "auto", tabIndex: index ? -1 : 0 });
      span.ondblclick = () => this.edit(sheet, index);
      span.onkeydown = (event) => {
        const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
        if (step) nodes.get(index + step)?.focus();
        if (event.key === "Enter") this.edit(sheet, index);
        if (step || event.key === "Enter") event.preventDefault();
      };
      text.append(sheet.gaps[index], pointable(index, this.#fill(span, sheet, index)));
    });
    if (!lines.length && !sheet.hasFailed) text.append(element("em", {}, "No text was found."));
    const notes = warnings.map((warning) => pointable(warning, element("p", { className: "warning", tabIndex: -1 }, warning.detail)));
    // There can be many warnings about single lines, so those come after the text.
    const isOfLine = (_, index) => warnings[index].code === "unreadable_text";
    const [after, before] = [notes.filter(isOfLine), notes.filter((...each) => !isOfLine(...each))];
    const section = element("section", { className: "page" }, element("h2", {}, `Page ${number}`), ...before, text, ...after);
    this.#views.set(sheet, { section, nodes });
    return section;
  }

  #fill(span, sheet, index) {
    const [line, asRead] = [sheet.page.lines[index], sheet.asRead[index]];
    span.classList.toggle("edited", line !== asRead);
    span.title = line === asRead ? `${Math.round(line.confidence * 100)}% confidence` : `Read as: ${asRead.text}`;
    span.replaceChildren();
    let place = 0;
    spansOf(line).forEach(([start, end], number) => {
      const word = line.words[number];
      if (!needsCheck(word)) return;
      const title = word.corrected ? "Corrected by its shape or by the word list" : `${Math.round(word.confidence * 100)}% confidence`;
      const mark = element("mark", { className: word.corrected ? "corrected" : "", title }, line.text.slice(start, end));
      span.append(line.text.slice(place, start), mark);
      place = end;
    });
    span.append(line.text.slice(place) || (line.text ? "" : "\u2003")); // an emptied line can still be clicked
    return span;
  }
}
