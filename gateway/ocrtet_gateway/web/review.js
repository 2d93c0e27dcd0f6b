// The picture and text panes, which show one job and highlight the same place in it.

import { $, counted } from "./dom.js";
import { openEditor } from "./editor.js";
import { FieldsPane } from "./fields-pane.js";
import { holds } from "./items.js";
import { doubtAt, following, matches, neighbour, placesToCheck } from "./places.js";
import { TextPane } from "./text-pane.js";
import { Viewer } from "./viewer.js";
import { VIEWS } from "./views.js";

const ZOOM_STEP = 1.5;

export class Review {
  #job = null;
  #place = null; // the highlighted place: the one under the pointer, or else the chosen one
  #chosen = null; // the place last chosen by a click or a key, from which keys and buttons start

  // `onChange(problem)` is called after a correction, and with a problem if something failed.
  constructor({ onChange }) {
    this.onChange = onChange;
    this.viewer = new Viewer($("viewer"), {
      onPoint: (place, isClick) => {
        if (this.#showsFields) return isClick && this.fields.focus(place.key);
        return isClick ? this.#choose(place, "text") : this.#hover(place, "text");
      },
      onEdit: (place) => this.#showsFields || this.#edit(place),
      onDraw: (sheet, box) => this.#addLine(sheet, box),
      loadPicture: (sheet) => this.#job.picture(sheet),
      onError: onChange,
    });
    this.text = new TextPane($("transcript"), {
      onPoint: (place, isChosen) => (isChosen ? this.#follow(place) : this.#hover(place, "picture")),
      onEdit: (place) => this.#edit(place),
    });
    this.fields = new FieldsPane($("fields"), { onPoint: (place) => place.sheet && this.#point(place, "picture"), onChange });
    this.#listen();
  }

  show(job) {
    if (job !== this.#job) {
      openEditor()?.blur();
      $("transcript").scrollTo(0, 0);
      this.viewer.zoomTo(null);
    }
    this.#job = job;
    const sheets = job?.sheets ?? [];
    if (!sheets.includes(this.#chosen?.sheet)) this.#chosen = null;
    if (!sheets.includes(this.#place?.sheet)) this.#place = sheets.length ? { sheet: sheets[0] } : null;
    this.text.show(sheets, this.#view);
    if (!sheets.length) return this.viewer.show(null);
    $("fields").hidden = !document.querySelector("main").classList.toggle("showing-fields", this.#showsFields);
    if (this.#showsFields) this.fields.show(job);
    const [open, found] = [this.#toCheck.length, this.#matches];
    Object.assign($("check"), { disabled: !open, textContent: open ? `Next of ${open} to check` : "Nothing to check" });
    this.text.markFound(found);
    $("matches").textContent = $("search").value.trim() && counted(found.length, "line");
    this.#point(this.#place, "neither");
  }

  get #view() {
    return VIEWS[$("view").value] ?? VIEWS.text;
  }

  get #showsFields() {
    return $("view").value === "fields";
  }

  get #toCheck() {
    return placesToCheck(this.#job.sheets, this.#view);
  }

  get #matches() {
    return matches(this.#job.sheets, this.#view, $("search").value);
  }

  // `pane` says which pane scrolls to the place: "picture", "text", "both" or "neither".
  #point(place, pane) {
    const { sheet, key } = (this.#place = place);
    this.viewer.show(sheet, this.#showsFields ? this.fields.view : this.#view);
    this.viewer.link(key, pane === "picture" || pane === "both");
    this.text.link(place, pane === "text" || pane === "both");
    const [{ sheets }, chosen] = [this.#job, this.#chosen?.sheet.item(this.#chosen.key)];
    $("number").textContent = `Page ${sheet.number}`;
    [$("earlier").disabled, $("later").disabled] = [sheet === sheets[0], sheet === sheets.at(-1)];
    $("upright").parentNode.hidden = !sheet.page.angle;
    $("add").disabled = Boolean(sheet.failure) || !sheet.preview;
    Object.assign($("correct"), { disabled: !canBeTyped(chosen), textContent: chosen?.kind === "cell" ? "Correct cell" : "Correct line" });
    $("accept").disabled = !isOpen(chosen);
  }

  // While the user types, the picture stays on what is being typed.
  #hover(place, pane) {
    if (!openEditor() && (place.sheet !== this.#place.sheet || place.key !== this.#place.key)) this.#point(place, pane);
  }

  // The focus returns to an item after an edit, and that keeps the place within it.
  #follow(place) {
    const isSame = place.sheet === this.#chosen?.sheet && place.key === this.#chosen.key;
    if (!isSame || place.start !== undefined) this.#chosen = place;
    this.#point(this.#chosen, "picture");
  }

  #choose(place, pane = "both") {
    if (!place) return;
    if (document.activeElement !== $("search")) this.text.focus(place);
    this.#point((this.#chosen = place), pane);
  }

  #step(places, step) {
    this.#choose(following(places, this.#view, this.#chosen, step));
  }

  #turn(step) {
    const sheet = this.#job.sheets[this.#job.sheets.indexOf(this.#place.sheet) + step];
    this.#choose(sheet && { sheet, key: this.#view.items(sheet)[0]?.key });
  }

  #accept() {
    const place = this.#chosen;
    if (!isOpen(place?.sheet.item(place.key))) return;
    const doubt = doubtAt(place);
    place.sheet.accept(place.key, doubt);
    this.#choose({ ...place, start: doubt?.start });
    this.onChange();
    this.#step(this.#toCheck, 1);
  }

  async #addLine(sheet, box) {
    this.#setDrawing(false);
    const { key } = sheet.draft(box);
    this.show(this.#job);
    await this.#edit({ sheet, key });
    sheet.draft(null);
    this.show(this.#job);
  }

  // A warning that lies on a line or a cell opens that. Any other gets a new line in its box.
  async #edit(from) {
    const [{ sheet }, asked] = [from, from?.sheet.item(from.key)];
    if (!canBeTyped(asked) || openEditor()) return;
    const liesOn = ({ kind, box }) => kind !== "warning" && holds(box, asked.box);
    const item = (asked.kind === "warning" && this.#view.items(sheet).find(liesOn)) || asked;
    const doubt = doubtAt({ ...from, key: item.key });
    const place = { sheet, key: item.key, start: doubt?.start };
    this.#choose(place);
    const typed = await this.text.edit(place, doubt);
    if (typed === null) return this.show(this.#job);
    sheet.correct(item.key, typed);
    if (item !== asked) sheet.accept(asked.key);
    this.onChange();
    const isNew = item.kind !== "line" && item.kind !== "cell";
    if (isNew && this.#chosen?.key === item.key) this.#choose({ sheet, key: sheet.lines.at(-1).key }, "neither");
    this.#settle(sheet, isNew && sheet.lines.at(-1));
  }

  // The server moves an added line to its place in the text, or into the line or cell that it lies on.
  async #settle(sheet, added) {
    try {
      await sheet.settle();
    } catch (problem) {
      problem.message += " The correction is kept in this tab.";
      return this.onChange(problem);
    }
    const isFollowed = added && this.#chosen?.key === added.key && $("transcript").contains(document.activeElement) && !openEditor();
    this.show(this.#job);
    const home = isFollowed && this.#view.items(sheet).find(({ kind, box }) => kind !== "warning" && holds(box, added.box));
    if (home) this.#choose({ sheet, key: home.key });
  }

  #setDrawing(isDrawing) {
    this.viewer.isDrawing = isDrawing;
    $("add").ariaPressed = String(isDrawing);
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
      add: () => this.#setDrawing(!viewer.isDrawing),
      check: () => this.#step(this.#toCheck, 1),
      accept: (event) => event?.detail > 1 || this.#accept(), // a double click would accept the next word unseen
      correct: () => this.#chosen && this.#edit(this.#chosen),
    };
    for (const [id, action] of Object.entries(actions)) $(id).onclick = action;
    const keys = {
      "-": actions.smaller, "+": actions.larger, "=": actions.larger, 0: actions.fit, 1: actions.actual,
      PageUp: actions.earlier, PageDown: actions.later, "/": () => $("search").focus(), Escape: () => this.#setDrawing(false),
      n: actions.check, N: () => this.#step(this.#toCheck, -1), a: (event) => event.repeat || this.#showsFields || this.#accept(),
    };
    const move = ({ key }) => this.#choose(neighbour(this.#job.sheets, this.#view, this.#chosen, key));
    const keysOfItems = { ...keys, Enter: actions.correct, ArrowUp: move, ArrowDown: move, ArrowLeft: move, ArrowRight: move };
    document.addEventListener("keydown", (event) => {
      const isTyping = event.target.matches?.("select, input:not([type=checkbox])");
      const action = (this.#chosen && event.target.matches?.(".item") ? keysOfItems : keys)[event.key];
      if (!this.#place || isTyping || event.ctrlKey || event.metaKey || event.altKey || !action) return;
      event.preventDefault();
      action(event);
    });
    $("boxes").onchange = () => $("viewer").classList.toggle("bare", !$("boxes").checked);
    $("upright").onchange = () => (viewer.isUpright = $("upright").checked);
    $("view").onchange = () => (this.show(this.#job), this.#point(this.#place, "text"));
    $("search").oninput = () => ((this.#chosen = null), this.show(this.#job), this.#step(this.#matches, 1));
    $("search").onkeydown = (event) => {
      if (event.key === "Enter") this.#step(this.#matches, event.shiftKey ? -1 : 1);
    };
    $("transcript").onscroll = () => {
      const inView = this.text.sheetsInView;
      if (inView.length && !inView.includes(this.#place.sheet)) this.#hover({ sheet: inView[0] }, "picture");
    };
  }
}

const canBeTyped = (item) => Boolean(item) && (item.kind !== "warning" || item.isOfLine);
const isOpen = (item) => (item?.kind === "warning" ? !item.isAccepted : Boolean(item?.doubts.length));
