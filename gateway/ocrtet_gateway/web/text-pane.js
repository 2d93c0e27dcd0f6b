// The pane with a job's text, in one of the views. Elements last while their page is corrected, so
// the focus, an open editor and a click that has begun are not lost.

import { element, reveal, setChildren } from "./dom.js";
import { editIn } from "./editor.js";
import { doubtAt } from "./places.js";
import { runsFromRight } from "./views.js";

const percent = (confidence) => `${Math.round(confidence * 100)}% confidence`;

export class TextPane {
  #pages = new Map(); // for each sheet: its `section`, its `nodes` by key, and the `version` drawn
  #places = new WeakMap(); // of the items' elements
  #contents = new WeakMap(); // what each of those elements was last filled from
  #view = null;

  // `onPoint(place, isChosen)` is called for the item under the pointer, and for the one that is clicked or focused.
  constructor(pane, { onPoint, onEdit }) {
    this.pane = pane;
    const at = (action) => ({ target }) => {
      const place = target.matches(".editor") ? null : this.#places.get(target.closest(".item"));
      if (place) action({ ...place, start: target.closest("mark")?.start });
    };
    // Unlike entering, moving is not reported when the text scrolls under a pointer that rests.
    pane.onpointermove = at((place) => onPoint(place, false));
    pane.addEventListener("focusin", at((place) => onPoint(place, true)));
    pane.onclick = at((place) => onPoint(place, true));
    pane.ondblclick = at(onEdit);
  }

  show(sheets, view) {
    const wanted = new Set(view === this.#view ? sheets : []);
    for (const sheet of this.#pages.keys()) if (!wanted.has(sheet)) this.#pages.delete(sheet);
    this.#view = view;
    setChildren(this.pane, sheets.map((sheet) => this.#section(sheet)));
  }

  link(place, shouldReveal) {
    for (const node of this.pane.querySelectorAll(".linked")) node.classList.remove("linked");
    const node = this.#node(place);
    const word = [...node.querySelectorAll("mark")].find((mark) => mark.start === doubtAt(place)?.start);
    for (const each of [node, word]) each?.classList.add("linked");
    if (shouldReveal) reveal(this.pane, word ?? node);
  }

  focus(place) {
    this.#node(place).focus({ preventScroll: true });
  }

  markFound(places) {
    for (const node of this.pane.querySelectorAll(".found")) node.classList.remove("found");
    for (const place of places) this.#node(place).classList.add("found");
  }

  // The sheets that are at least partly in view.
  get sheetsInView() {
    const outer = this.pane.getBoundingClientRect();
    const isInView = ({ top, bottom }) => bottom > outer.top && top < outer.bottom;
    return [...this.#pages].filter(([, { section }]) => isInView(section.getBoundingClientRect())).map(([sheet]) => sheet);
  }

  // Resolves to what was typed, or to null.
  async edit(place, selection) {
    const node = this.#node(place);
    const typed = await editIn(node, place.sheet.item(place.key), selection);
    this.#contents.delete(node);
    const page = this.#pages.get(place.sheet);
    if (page) page.version = null;
    return typed;
  }

  // A place without an item stands for its page's heading.
  #node({ sheet, key }) {
    const { nodes } = this.#pages.get(sheet);
    return nodes.get(key) ?? nodes.get("heading");
  }

  #section(sheet) {
    const old = this.#pages.get(sheet) ?? { section: element("section", { className: "page" }), nodes: new Map() };
    if (old.version === sheet.version) return old.section;
    const nodes = new Map();
    const kept = (key, create) => nodes.set(key, old.nodes.get(key) ?? create()).get(key);
    const nodeOf = (item) => this.#fill(kept(item.key, () => this.#create(sheet, item)), sheet, item);
    const parent = (key, tag, properties, children) => setChildren(Object.assign(kept(key, () => element(tag)), properties), children);
    const heading = parent("heading", "h2", { className: "item", tabIndex: -1 }, [new Text(`Page ${sheet.number}`)]);
    this.#places.set(heading, { sheet });
    const body = this.#view.arrange(sheet, nodeOf, parent);
    if (!sheet.lines.length && !sheet.failure) body.push(element("em", {}, "No text was found."));
    setChildren(old.section, [heading, ...sheet.notesBefore.map(nodeOf), ...body, ...sheet.notesAfter.map(nodeOf)]);
    // Tab stops once on each page; the arrow keys then move from item to item.
    this.#view.items(sheet).forEach(({ key }, index) => (nodes.get(key).tabIndex = index ? -1 : 0));
    this.#pages.set(sheet, { section: old.section, nodes, version: sheet.version });
    return old.section;
  }

  #create(sheet, { key, kind, source }) {
    const create = {
      line: () => element("span", { dir: runsFromRight(source) ? "rtl" : "auto" }),
      cell: () => element(source.header ? "th" : "td", { dir: "auto", rowSpan: source.row_span, colSpan: source.column_span }),
    }[kind];
    const node = create?.() ?? element("p", { className: kind, dir: "auto" });
    node.classList.add("item");
    this.#places.set(node, { sheet, key });
    return node;
  }

  #fill(node, sheet, item) {
    const { kind, text, marks, doubts, isAccepted = false } = item;
    const content = JSON.stringify([text, isAccepted, marks.map(({ start }) => start), doubts.length]);
    if (this.#contents.get(node) === content || node.querySelector(".editor")) return node;
    this.#contents.set(node, content);
    const isEdited = text !== sheet.asRead(item);
    node.classList.toggle("edited", isEdited);
    node.classList.toggle("accepted", isAccepted);
    node.title = isEdited ? `Read as: ${sheet.asRead(item) || "nothing"}` : kind === "line" ? percent(item.source.confidence) : "";
    node.replaceChildren(...(kind === "draft" ? ["Type the text of the new line."] : piecesOf(item)));
    if (item.isOfLine && !isAccepted) node.append(" Double-click to type it.");
    return node;
  }
}

function piecesOf({ kind, text, marks, doubts }) {
  let place = 0;
  const pieces = marks.flatMap((mark) => {
    const { word, start, end } = mark;
    let piece = word.struck_out ? element("del", {}, word.text) : word.text;
    if (doubts.includes(mark)) {
      const title = word.corrected ? "Corrected by its shape or by the word list" : percent(word.confidence);
      piece = element("mark", { className: word.corrected ? "corrected" : "", title, start }, piece);
    }
    const before = text.slice(place, start);
    place = end;
    return [before, piece];
  });
  return [...pieces, text.slice(place) || (text || kind !== "line" ? "" : "\u2003")]; // an emptied line can still be clicked
}
