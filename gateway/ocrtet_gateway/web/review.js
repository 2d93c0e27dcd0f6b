// The picture and text panes, which show one job and highlight the same place in it.

import { $, counted, element, reveal } from "./dom.js";
import { exported } from "./exports.js";
import { following, matches, placesToCheck } from "./places.js";
import { Transcript } from "./transcript.js";
import { Viewer } from "./viewer.js";

const ZOOM_STEP = 1.5;

export class Review {
  #job = null;
  #place = null; // the highlighted place: the one under the pointer, or else the chosen one
  #chosen = null; // the place last chosen by a click or a key; "Next" and "Correct line" start from it
  #documentOf = null; // the sheets that the document view was last written from

  constructor({ onError }) {
    this.onError = onError;
    this.viewer = new Viewer($("viewer"), {
      onPoint: (sheet, key, isClick) => (isClick ? this.#choose({ sheet, key }, "text") : this.#point({ sheet, key }, "text")),
      loadPicture: (sheet) => this.#job.picture(sheet),
      onError,
    });
    this.transcript = new Transcript($("transcript"), {
      onPoint: (sheet, key, isFocus) => {
        if (isFocus) this.#chosen = { sheet, key };
        this.#point({ sheet, key }, "picture");
      },
      onCorrect: (sheet, index, text) => this.#correct(sheet, index, text),
    });
    this.#listen();
  }

  show(job) {
    const sheets = job?.sheets ?? [];
    if (job !== this.#job) {
      $("transcript").scrollTo(0, 0);
      this.viewer.zoomTo(null);
    }
    this.#job = job;
    this.transcript.show(sheets);
    if (!sheets.includes(this.#chosen?.sheet)) this.#chosen = null;
    if (!sheets.includes(this.#place?.sheet)) this.#place = sheets.length ? { sheet: sheets[0] } : null;
    this.viewer.show(this.#place?.sheet ?? null);
    if (sheets.length) this.#update();
  }

  // `pane` says which pane scrolls to the place: "picture", "text" or "both".
  #point(place, pane) {
    this.#place = place;
    this.viewer.show(place.sheet);
    this.viewer.link(place.key, pane !== "text");
    this.transcript.link(place.sheet, place.key, pane !== "picture");
    this.#updateTools();
  }

  #choose(place, pane = "both") {
    if (!place) return;
    this.#chosen = place;
    if (document.activeElement !== $("search")) this.transcript.focus(place.sheet, place.key);
    this.#point(place, pane);
  }

  #step(places, step) {
    this.#showText();
    this.#choose(following(places, this.#chosen, step));
  }

  #turn(step) {
    const sheet = this.#job.sheets[this.#job.sheets.indexOf(this.#place.sheet) + step];
    this.#choose(sheet && { sheet });
    const block = sheet && $("document").querySelector(`[data-page="${sheet.number}"]`);
    if (block) reveal($("document"), block);
  }

  #correct(sheet, index, text) {
    if (text === sheet.page.lines[index].text) return;
    sheet.correct(index, text);
    this.#documentOf = null;
    this.viewer.draw();
    this.#update();
  }

  #showText() {
    $("view").value = "text";
    this.#update();
  }

  #update() {
    const isText = $("view").value === "text";
    [$("transcript").hidden, $("document").hidden] = [!isText, isText];
    const [open, found] = [placesToCheck(this.#job.sheets).length, this.#matches];
    Object.assign($("check"), { disabled: !open, textContent: open ? `Next of ${open} to check` : "Nothing to check" });
    this.transcript.markFound(found);
    $("matches").textContent = $("search").value.trim() && counted(found.length, "line");
    this.#updateTools();
    if (!isText) this.#writeDocument().catch(this.onError);
  }

  #updateTools() {
    const [{ sheets }, { sheet }] = [this.#job, this.#place];
    $("number").textContent = `Page ${sheet.number}`;
    [$("earlier").disabled, $("later").disabled] = [sheet === sheets[0], sheet === sheets.at(-1)];
    $("upright").parentNode.hidden = !sheet.page.angle;
    $("correct").disabled = typeof this.#chosen?.key !== "number";
  }

  get #matches() {
    return matches(this.#job.sheets, $("search").value);
  }

  // While pages are still arriving, the document view is rewritten only when the user switches to it.
  async #writeDocument() {
    const job = this.#job;
    const isCurrent = this.#documentOf === job.sheets || (job.isBusy && this.#documentOf?.[0] === job.sheets[0]);
    if (isCurrent) return;
    const sheets = (this.#documentOf = job.sheets);
    $("document").replaceChildren();
    const { blob } = await exported(job, "html").catch((error) => {
      this.#documentOf = null;
      throw error;
    });
    const markup = (await blob.text()).replace(/^.*?<body>/s, "");
    if (this.#documentOf !== sheets) return;
    const note = element("p", { className: "warning" }, "Tables and headings need the layout network, which this server could not load; its log says why.");
    const isPlain = sheets.some((sheet) => sheet.page.lines.length && !sheet.page.regions);
    $("document").replaceChildren(...(isPlain ? [note] : []), ...new DOMParser().parseFromString(markup, "text/html").body.children);
  }

  #listen() {
    const { viewer } = this;
    const actions = {
      earlier: () => this.#turn(-1),
      later: () => this.#turn(1),
      smaller: () => viewer.zoomBy(1 / ZOOM_STEP),
      larger: () => viewer.zoomBy(ZOOM_STEP),
      fit: () => viewer.zoomTo(null),
      actual: () => viewer.zoomTo(1),
      check: () => this.#step(placesToCheck(this.#job.sheets), 1),
      correct: () => (this.#showText(), this.transcript.edit(this.#chosen.sheet, this.#chosen.key)),
    };
    for (const [id, action] of Object.entries(actions)) $(id).onclick = action;
    const keys = {
      "-": actions.smaller, "+": actions.larger, "=": actions.larger, 0: actions.fit, 1: actions.actual,
      PageUp: actions.earlier, PageDown: actions.later, "/": () => $("search").focus(),
      n: actions.check, N: () => this.#step(placesToCheck(this.#job.sheets), -1),
    };
    document.addEventListener("keydown", (event) => {
      const isTyping = event.target.matches?.("select, input:not([type=checkbox])");
      if (!this.#place || isTyping || event.ctrlKey || event.metaKey || event.altKey || !keys[event.key]) return;
      event.preventDefault();
      keys[event.key]();
    });
    $("boxes").onchange = () => $("viewer").classList.toggle("bare", !$("boxes").checked);
    $("upright").onchange = () => (viewer.isUpright = $("upright").checked);
    $("view").onchange = () => ((this.#documentOf = null), this.#update());
    $("search").oninput = () => ((this.#chosen = null), this.#step(this.#matches, 1));
    $("search").onkeydown = (event) => {
      if (event.key === "Enter") this.#step(this.#matches, event.shiftKey ? -1 : 1);
    };
    $("transcript").onscroll = () => {
      const inView = this.transcript.sheetsInView;
      if (inView.length && !inView.includes(this.#place.sheet)) this.#point({ sheet: inView[0] }, "picture");
    };
    $("document").onpointerover = (event) => {
      const number = Number(event.target.closest("[data-page]")?.dataset.page);
      const sheet = this.#job.sheets.find((each) => each.number === number);
      if (sheet) this.#point({ sheet }, "picture");
    };
  }
}
