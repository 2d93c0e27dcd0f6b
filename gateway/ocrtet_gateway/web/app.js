// The list of files, and the bar above the panes. `render` draws both from `state` alone.

import { access, Problem } from "./api.js";
import { $, counted, element } from "./dom.js";
import { copy, exported, save } from "./exports.js";
import FORMATS from "./formats.js";
import { Job } from "./job.js";
import LANGUAGES from "./languages.js";
import { Review } from "./review.js";

const state = {
  jobs: [],
  shown: null,
  outcome: null, // the result of the user's last action, as { job, note } or { job, problem }
};
const tabs = new WeakMap();
const review = new Review({ onError: (problem) => update({ outcome: { job: state.shown, problem } }) });

function update(changes = {}) {
  Object.assign(state, changes);
  render();
  // Files are read one at a time.
  if (!state.jobs.some((job) => job.phase === "reading")) state.jobs.find((job) => job.phase === "waiting")?.read();
}

function render() {
  const { jobs, shown: job, outcome } = state;
  const problem = outcome?.problem ?? job?.problem;
  const hasPages = Boolean(job?.sheets.length);
  const visible = {
    files: jobs.length > 1,
    drop: !hasPages,
    again: job && !job.isBusy,
    progress: job?.isBusy,
    stop: job?.isBusy,
    continue: job?.canResume && job.problem?.code !== "password_required",
    export: hasPages,
    pdf: $("format").value === "pdf",
    "save-all": jobs.filter((each) => each.sheets.length).length > 1,
    error: problem,
    unlock: job?.problem?.code === "password_required",
  };
  for (const [id, isVisible] of Object.entries(visible)) $(id).hidden = !isVisible;
  document.querySelector("main").hidden = !hasPages;
  $("error").textContent = problem ? `${(outcome?.problem ? outcome.job : job)?.file.name ?? "The sample"}: ${problem.message}` : "";
  $("status").textContent = [job && `${job.file.name}: ${progressOf(job)}`, outcome?.note].filter(Boolean).join(". ");
  $("copy").disabled = FORMATS[$("format").value].binary;
  if (job?.wanted) Object.assign($("progress"), { max: job.wanted.length, value: job.sheets.length });
  else $("progress").removeAttribute("value");
  for (const each of jobs) {
    const textContent = `${each.file.name} (${progressOf(each)})`;
    Object.assign(tabs.get(each), { textContent, className: each.phase, ariaCurrent: String(each === job) });
  }
  review.show(job);
}

function progressOf({ phase, wanted, missing, sheets }) {
  if (!wanted) return { waiting: "waiting", reading: "reading…", stopped: "stopped", failed: "not read" }[phase];
  if (!missing.length) return `${counted(wanted.length, "page")} read`;
  const failed = sheets.filter((sheet) => sheet.hasFailed).length;
  const notes = [failed && `${failed} could not be`, phase === "stopped" && "stopped"].filter(Boolean);
  return [`${wanted.length - missing.length} of ${counted(wanted.length, "page")} read`, ...notes].join(", ");
}

function newJob(file) {
  const job = new Job(file, { language: $("language").value, quality: $("quality").value, pages: $("pages").value.trim() });
  tabs.set(job, element("button", { onclick: () => update({ shown: job, outcome: null }) }));
  job.addEventListener("change", () => {
    update();
    const field = { unauthorized: $("key"), password_required: $("password") }[job.problem?.code];
    if (job !== state.shown || !field) return;
    field.focus();
    field.select();
  });
  return job;
}

function add(files, folders = new Set()) {
  const jobs = [...files].map(newJob);
  if (!jobs.length) return;
  for (const job of jobs.filter(({ file }) => folders.has(file.name))) {
    job.fail(new Problem("This is a folder. Drop the files in it, or use ocrtet read.", "folder"));
  }
  $("files").append(...jobs.map((job) => tabs.get(job)));
  update({ jobs: [...state.jobs, ...jobs], shown: jobs[0], outcome: null });
}

function readAgain() {
  const old = state.shown;
  if (old.sheets.some((sheet) => sheet.isCorrected) && !confirm("Reading again drops your corrections. Continue?")) return;
  const job = Object.assign(newJob(old.file), { password: old.password });
  tabs.get(old).replaceWith(tabs.get(job));
  update({ jobs: state.jobs.map((each) => (each === old ? job : each)), shown: job, outcome: null });
  for (const sheet of old.sheets) sheet.revokeUrls();
}

function resume(jobs) {
  state.outcome = null;
  for (const job of jobs) job.resume();
  update();
}

// `deliver(blob, job, format)` returns a message that says what it did.
async function write(jobs, deliver) {
  const [format, notes] = [$("format").value, []];
  const pdfOptions = { pdfa: $("pdfa").checked, upright: $("turn").checked, break_signature: $("unsign").checked };
  for (const job of jobs) {
    update({ outcome: { job, note: "Writing…" } });
    try {
      const written = await exported(job, format, pdfOptions);
      notes.push(await deliver(written.blob, job, format), ...written.notes);
    } catch (problem) {
      return update({ outcome: { job, problem } });
    }
  }
  update({ outcome: { note: notes.join(". ").replaceAll(".. ", ". ") } });
}

async function sample() {
  try {
    add([new File([await (await fetch("static/sample.png")).blob()], "sample.png")]);
  } catch {
    update({ outcome: { problem: new Problem("The server cannot be reached. Check that it is running.") } });
  }
}

const download = (...what) => `Saved ${save(...what)}`;
const byName = Object.entries(LANGUAGES).sort(([, a], [, b]) => a.localeCompare(b));
$("language").append(...byName.map(([tag, name]) => new Option(name, tag)));
$("format").append(...Object.entries(FORMATS).map(([name, { title }]) => new Option(title, name)));
$("format").onchange = () => update();
$("choose").onclick = () => $("file").click();
$("file").onchange = () => (add($("file").files), ($("file").value = ""));
$("sample").onclick = sample;
$("again").onclick = readAgain;
$("stop").onclick = () => state.jobs.toReversed().forEach((job) => job.stop()); // last to first, or stopping the current job would start the next
$("continue").onclick = () => resume([state.shown]);
$("copy").onclick = () => write([state.shown], async (blob) => (await copy(blob), "Copied"));
$("download").onclick = () => write([state.shown], download);
$("save-all").onclick = () => write(state.jobs.filter((job) => job.sheets.length), download);
$("key").oninput = () => (access.key = $("key").value.trim());
$("key").onkeydown = (event) => {
  if (event.key === "Enter") resume(state.jobs.filter((job) => job.problem?.code === "unauthorized"));
};
$("unlock").onsubmit = (event) => {
  event.preventDefault();
  [state.shown.password, $("password").value] = [$("password").value, ""];
  resume([state.shown]);
};

document.onpaste = (event) => add(event.clipboardData.files);
document.ondragover = (event) => (event.preventDefault(), document.body.classList.add("dragging"));
document.ondragleave = () => document.body.classList.remove("dragging");
document.ondrop = (event) => {
  event.preventDefault();
  document.body.classList.remove("dragging");
  const entries = [...event.dataTransfer.items].map((item) => item.webkitGetAsEntry());
  add(event.dataTransfer.files, new Set(entries.filter((entry) => entry?.isDirectory).map((entry) => entry.name)));
};
onbeforeunload = (event) => {
  if (state.jobs.some((job) => job.sheets.some((sheet) => sheet.isCorrected))) event.preventDefault();
};

const narrow = matchMedia("(max-width: 720px)");
narrow.onchange = () => ($("options").open = !narrow.matches);
narrow.onchange();
