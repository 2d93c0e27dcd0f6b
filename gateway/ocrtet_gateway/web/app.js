// The list of files, and the bar above the panes. `render` draws both from `state` alone.

import { access, Problem } from "./api.js";
import { $, counted, element, setChildren } from "./dom.js";
import { openEditor } from "./editor.js";
import { copy, exported, save } from "./exports.js";
import FORMATS from "./formats.js";
import { Job } from "./job.js";
import LANGUAGES from "./languages.js";
import { Review } from "./review.js";
import { zipped } from "./zip.js";

const state = {
  jobs: [],
  shown: null,
  run: new Set(), // the jobs that the progress bar stands for
  isWriting: false,
  outcome: null, // of the user's last action: a `note`, an `error`, or both
};
const tabs = new WeakMap();
const review = new Review({ onChange: (problem) => update({ outcome: problem && { error: errorOf(state.shown, problem) } }) });

const errorOf = (job, problem) => `${job.file.name}: ${problem.message}`;

function update(changes = {}) {
  Object.assign(state, changes);
  const busy = state.jobs.filter((job) => job.isBusy);
  state.run = new Set(busy.length ? [...state.run, ...busy] : []);
  const focused = document.activeElement;
  render();
  if (focused.closest("#bar, #unlock, #options") && !focused.checkVisibility()) focusNextControl();
  // Files are read one at a time.
  if (!busy.some((job) => job.phase === "reading")) busy[0]?.read();
}

function render() {
  const { jobs, shown: job, run, outcome } = state;
  const error = outcome?.error ?? (job?.problem && errorOf(job, job.problem));
  const hasPages = Boolean(job?.sheets.length);
  const visible = {
    files: jobs.length > 1,
    drop: !hasPages,
    again: job && !job.isBusy && !job.isUnreadable && !jobs.some((each) => each.earlier === job && each.isBusy),
    progress: run.size,
    stop: run.size,
    continue: jobs.some((each) => each.canResume),
    export: jobs.some((each) => each.sheets.length),
    pdf: $("format").value === "pdf",
    "save-all": jobs.length > 1,
    error,
    unlock: job?.problem?.code === "password_required",
  };
  for (const [id, isVisible] of Object.entries(visible)) $(id).hidden = !isVisible;
  document.querySelector("main").hidden = !hasPages;
  $("error").textContent = error ?? "";
  $("status").textContent = [job && `${job.file.name}: ${progressOf(job)}`, outcome?.note].filter(Boolean).join(". ");
  [$("copy").disabled, $("download").disabled] = [!hasPages || FORMATS[$("format").value].binary, !hasPages];
  const done = [...run].reduce((sum, each) => sum + each.fractionDone, 0);
  if (done) Object.assign($("progress"), { max: run.size, value: done });
  else $("progress").removeAttribute("value");
  for (const each of jobs) {
    const textContent = `${each.file.name} (${progressOf(each)}${each.isCorrected ? ", corrected" : ""})`;
    Object.assign(tabs.get(each), { textContent, className: each.phase, ariaCurrent: String(each === job) });
  }
  setChildren($("files"), jobs.map((each) => tabs.get(each)));
  review.show(job);
}

function focusNextControl() {
  const controls = [$("password"), $("stop"), $("continue"), $("transcript").querySelector("[tabindex='0']"), $("choose")];
  controls.find((control) => control?.checkVisibility()).focus({ preventScroll: true });
}

function progressOf({ phase, wanted, missing, sheets }) {
  if (!wanted) return { waiting: "waiting", reading: "reading…", stopped: "stopped", failed: "not read" }[phase];
  if (!missing.length) return `${counted(wanted.length, "page")} read`;
  const failed = sheets.filter((sheet) => sheet.failure).length;
  const notes = [failed && `${failed} could not be`, phase === "stopped" && "stopped"].filter(Boolean);
  return [`${wanted.length - missing.length} of ${counted(wanted.length, "page")} read`, ...notes].join(", ");
}

const chosenOptions = () => ({ language: $("language").value, quality: $("quality").value, pages: $("pages").value.trim() });

function newJob(file, options) {
  const job = new Job(file, options);
  tabs.set(job, element("button", { onclick: () => update({ shown: job, outcome: null }) }));
  job.addEventListener("change", () => {
    update(job.earlier && !job.isBusy ? afterReadingAgain(job) : {});
    const field = { unauthorized: $("key"), password_required: $("password") }[job.problem?.code];
    if (job !== state.shown || !field) return;
    field.focus();
    field.select();
  });
  return job;
}

function add(files, folders = new Set()) {
  const options = chosenOptions();
  const jobs = [...files].map((file) => newJob(file, options));
  if (!jobs.length) return;
  for (const job of jobs.filter(({ file }) => folders.has(file.name))) {
    job.fail(new Problem("This is a folder. Drop the files in it, or use ocrtet read.", "folder"));
  }
  update({ jobs: [...state.jobs, ...jobs], shown: jobs[0], outcome: null });
}

// The new reading is a job of its own, and the earlier one stays in view meanwhile.
function readAgain() {
  const { jobs, shown: earlier } = state;
  const job = Object.assign(newJob(earlier.file, chosenOptions()), { earlier, password: earlier.password });
  update({ jobs: jobs.toSpliced(jobs.indexOf(earlier) + 1, 0, job), outcome: { note: "Reading again…" } });
}

// Returns the changes of state. Of the two readings, one is dropped only if nothing is lost with it.
function afterReadingAgain(job) {
  const [{ jobs, shown }, { earlier }] = [state, job];
  const without = (dropped, kept) => ({ jobs: jobs.filter((each) => each !== dropped), shown: shown === dropped ? kept : shown });
  const outcome = job.problem && { error: errorOf(job, job.problem) };
  if (!jobs.includes(earlier)) return { outcome };
  if (!earlier.sheets.length) return { ...without(earlier, job), outcome: null };
  if (!job.sheets.length) return { ...without(job, earlier), outcome };
  if (job.phase !== "done" || openEditor()) return { outcome };
  const read = new Set(job.pagesRead);
  if (earlier.isCorrected || earlier.isBusy || earlier.pagesRead.some((number) => !read.has(number))) {
    return { shown: shown === earlier ? job : shown, outcome: { note: "The earlier reading is kept beside it" } };
  }
  for (const sheet of earlier.sheets) sheet.revokeUrls();
  return { ...without(earlier, job), outcome: null };
}

// Those that wait go first, since stopping the current job would start the next.
function stop() {
  for (const job of [...state.jobs.filter(({ phase }) => phase === "waiting"), ...state.jobs]) job.stop();
}

// The options as they now stand apply to the files that were chosen with the one shown, and to those that failed.
function resume(jobs) {
  const [options, old] = [chosenOptions(), state.shown?.options];
  state.outcome = null;
  for (const job of jobs) job.resume(job.options === old || job.problem ? options : job.options);
}

// `deliver(files)` returns a message that says what it did. A job that cannot be written does not stop the others.
async function write(jobs, deliver) {
  if (state.isWriting) return;
  update({ isWriting: true, outcome: { note: "Writing…" } });
  const pdfOptions = { pdfa: $("pdfa").checked, upright: $("turn").checked, break_signature: $("unsign").checked };
  const [format, files, notes, errors] = [$("format").value, [], new Set(), []];
  for (const job of jobs) {
    try {
      if (!job.sheets.length) throw job.problem ?? new Problem("It has not been read.");
      const written = await exported(job, format, pdfOptions);
      files.push(written.file);
      for (const note of written.notes) notes.add(jobs.length > 1 ? `${job.file.name}: ${note}` : note);
    } catch (problem) {
      errors.push(errorOf(job, problem));
    }
  }
  if (jobs.length > 1 && errors.length) errors.unshift(`Not saved: ${counted(errors.length, "file")}.`);
  const done = files.length && (await deliver(files).catch((problem) => void errors.push(problem.message)));
  update({ isWriting: false, outcome: { note: done && [`${done}.`, ...notes].join(" "), error: errors.join("\n") || null } });
}

// Browsers drop some downloads of a burst, so several files are saved as one.
async function saveAsZip(files) {
  save(new File([await zipped(files)], "ocr-results.zip"));
  return `Saved ${counted(files.length, "file")} in ocr-results.zip`;
}

async function sample() {
  try {
    add([new File([await (await fetch("static/sample.png")).blob()], "sample.png")]);
  } catch {
    update({ outcome: { error: "The server cannot be reached. Check that it is running." } });
  }
}

const actions = {
  choose: () => $("file").click(),
  sample,
  again: readAgain,
  stop,
  continue: () => resume(state.jobs.filter((job) => job.canResume)),
  copy: () => write([state.shown], async ([file]) => (await copy(file), "Copied")),
  download: () => write([state.shown], async ([file]) => (save(file), `Saved ${file.name}`)),
  "save-all": () => write(state.jobs, saveAsZip),
};
// The second click of a double click would repeat the action, or land on the button that took its place.
for (const [id, action] of Object.entries(actions)) $(id).onclick = (event) => void (event.detail > 1 || action());

const byName = Object.entries(LANGUAGES).sort(([, a], [, b]) => a.localeCompare(b));
$("language").append(...byName.map(([tag, name]) => new Option(name, tag)));
$("format").append(...Object.entries(FORMATS).map(([name, { title }]) => new Option(title, name)));
$("format").onchange = () => update();
$("file").onchange = () => (add($("file").files), ($("file").value = ""));
$("key").oninput = () => (access.key = $("key").value.trim());
$("key").onkeydown = (event) => {
  if (event.key === "Enter") resume(state.jobs.filter((job) => job.problem?.code === "unauthorized"));
};
$("unlock").onsubmit = (event) => {
  event.preventDefault();
  [state.shown.password, $("password").value] = [$("password").value, ""];
  resume([state.shown]);
};

// Office programs copy a picture of the text along with it, and that is not meant as a file to read.
document.onpaste = ({ target, clipboardData }) => {
  if (!(target.matches?.("input") && clipboardData.types.includes("text/plain"))) add(clipboardData.files);
};
document.ondragover = (event) => (event.preventDefault(), document.body.classList.add("dragging"));
document.ondragleave = () => document.body.classList.remove("dragging");
document.ondrop = (event) => {
  event.preventDefault();
  document.body.classList.remove("dragging");
  const entries = [...event.dataTransfer.items].map((item) => item.webkitGetAsEntry());
  add(event.dataTransfer.files, new Set(entries.filter((entry) => entry?.isDirectory).map((entry) => entry.name)));
};
// A page is not told whether a download was kept, so it asks whenever it holds a result.
onbeforeunload = (event) => {
  if (state.jobs.some((job) => job.isBusy || job.sheets.length)) event.preventDefault();
};

const narrow = matchMedia("(max-width: 720px)");
narrow.onchange = () => ($("options").open = !narrow.matches);
narrow.onchange();
