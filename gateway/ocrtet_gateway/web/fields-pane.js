// The Fields view: what /extract finds in a job's file, with an input for each value.
//
// The reply is kept as `job.extraction`, and corrections are made in it.

import { post } from "./api.js";
import { element } from "./dom.js";
import { save } from "./exports.js";
import { holds } from "./items.js";

const ITEM_TYPES = { description: "text", quantity: "number", unit_price: "amount", amount: "amount" };
const DECIMAL = { pattern: "(-?\\d+(\\.\\d+)?)?", title: "Digits and a point, as in 1234.50" };
const INPUTS = { amount: DECIMAL, number: DECIMAL, date: { type: "date" } };

export class FieldsPane {
  view = { items: () => [] }; // the boxes, as the viewer takes them
  #job = null;
  #drawn = null;
  #inputs = new Map();

  // `onPoint(place)` is called for the value with the focus, and `onChange(problem)` after any change.
  constructor(pane, { onPoint, onChange }) {
    Object.assign(this, { pane, onPoint, onChange });
  }

  show(job) {
    if (job !== this.#job || !(job.extraction || job.isExtracting)) this.#drawn = null;
    this.#job = job;
    if (job.extraction) return job.extraction === this.#drawn || this.#draw(job);
    this.view = { items: () => [] };
    const again = element("button", { onclick: () => this.#load(job) }, "Try again");
    const failure = job.extractionProblem && [element("p", { className: "warning" }, job.extractionProblem.message), again];
    this.pane.replaceChildren(...(failure || [element("p", {}, "Finding the fields…")]));
    if (!job.isExtracting && !failure && !job.isBusy) this.#load(job);
  }

  focus(key) {
    this.#inputs.get(key)?.focus();
  }

  async #load(job) {
    Object.assign(job, { isExtracting: true, extractionProblem: null });
    this.onChange();
    try {
      job.extraction = JSON.parse(await (await post("extract", job.options, job.upload)).blob.text());
    } catch (problem) {
      job.extractionProblem = problem;
    }
    job.isExtracting = false;
    this.onChange();
  }

  #draw(job) {
    const { schema, fields, items, pairs, checkboxes, warnings, types } = (this.#drawn = job.extraction);
    const boxes = [];
    this.#inputs.clear();
    const placed = (source, input) => {
      const key = `field ${boxes.length}`;
      boxes.push({ key, kind: "field", page: source.page, box: source.box, doubts: source.verified ? [] : [source] });
      input.onfocus = () => this.onPoint({ sheet: job.sheets.find(({ number }) => number === source.page), key });
      return this.#inputs.set(key, input).get(key);
    };
    const cell = (value, label, type) => element("td", {}, ...(value ? [placed(value, this.#input(value, label, type))] : []));
    const row = (label, ...cells) => element("tr", {}, element("th", { scope: "row" }, label), ...cells);
    const tick = (box) => {
      const input = element("input", { type: "checkbox", checked: box.checked, ariaLabel: box.label || "Check box" });
      input.onchange = () => this.#correct(box, { checked: input.checked });
      return element("td", {}, placed(box, input));
    };
    const columns = Object.keys(ITEM_TYPES).filter((name) => items.some((item) => item[name]));
    const itemRows = items.map((item, index) => row(index + 1, ...columns.map((name) => cell(item[name], `Item ${index + 1} ${name}`, ITEM_TYPES[name]))));
    const tables = {
      [`Read as: ${schema}`]: Object.entries(fields).map(([name, value]) => row(name, cell(value, name, types[name]))),
      Items: items.length ? [row("", ...columns.map((name) => element("th", {}, name))), ...itemRows] : [],
      Labels: pairs.filter(({ value }) => !Object.values(fields).some(({ page, box }) => page === value.page && holds(value.box, box)))
        .map(({ label, value }) => row(label.value, cell(value, label.value))),
      "Check boxes": checkboxes.map((box) => row(box.label, tick(box))),
    };
    this.view = { items: (sheet) => boxes.filter(({ page }) => page === sheet.number) };
    this.pane.replaceChildren(
      element("p", { className: "tools" },
        element("button", { onclick: () => this.#save(job, "xlsx") }, "Save fields as Excel"),
        element("button", { onclick: () => this.#save(job, "json") }, "Save fields as JSON"),
        boxes.length ? "Yellow values are not verified." : "No fields were found."),
      ...warnings.map(({ detail }) => element("p", { className: "warning" }, detail)),
      ...Object.entries(tables).filter(([, rows]) => rows.length).map(([title, rows]) => element("table", {}, element("caption", {}, title), ...rows)),
    );
  }

  // What the user types is not verified, since no sum was checked with it.
  #input(value, ariaLabel, type) {
    const input = element("input", { ...INPUTS[type], value: value.value, ariaLabel, className: value.verified ? "" : "unverified" });
    input.onchange = () => {
      if (!input.reportValidity()) return;
      input.className = "unverified";
      this.#correct(value, { value: input.value, verified: false, alternatives: undefined });
    };
    return input;
  }

  #correct(source, changes) {
    Object.assign(source, changes);
    this.#job.hasCorrectedFields = true;
    this.onChange();
  }

  async #save({ file, extraction }, format) {
    if (![...this.#inputs.values()].every((input) => input.reportValidity())) return;
    const entries = () => new Blob([JSON.stringify([{ file: file.name, result: extraction }])], { type: "application/json" });
    try {
      const content = format === "json" ? JSON.stringify(extraction) : (await post("extract/export", { format }, entries())).blob;
      save(new File([content], `${file.name.replace(/\.[^.]*$/, "")}.fields.${format}`));
    } catch (problem) {
      this.onChange(problem);
    }
  }
}
