import { pages, post } from "./api.js";
import FORMATS from "./formats.js";
import { pageView } from "./page.js";

const $ = (id) => document.getElementById(id);

let file, controller;
let results = [];

const job = () => ({ file, key: $("key").value.trim(), password: $("password").value, signal: controller.signal });
const say = (text) => ($("status").textContent = text);

function complain(error) {
  if (error.name === "AbortError") return;
  say("");
  $("error").textContent = error.message;
  $("error").hidden = false;
  $("unlock").hidden = error.code !== "password_required";
  ({ unauthorized: $("key"), password_required: $("password") })[error.code]?.focus();
}

async function read(chosen) {
  if (!chosen) return;
  controller?.abort();
  const mine = (controller = new AbortController());
  if (chosen !== file) $("password").value = "";
  [file, results] = [chosen, []];
  $("pages").replaceChildren();
  $("error").hidden = $("unlock").hidden = $("export").hidden = true;
  $("progress").hidden = $("stop").hidden = false;
  $("progress").removeAttribute("value");
  say(`Reading ${file.name}…`);
  try {
    for await (const page of pages(job())) {
      const { preview, page_count: count, ...extras } = page.extras;
      results.push({ ...page, extras });
      $("pages").append(pageView(page, preview));
      Object.assign($("progress"), { max: count, value: results.length });
      say(`${file.name}: page ${results.length} of ${count}`);
    }
    say(`${file.name}: ${results.length} page${results.length === 1 ? "" : "s"} read`);
    $("export").hidden = false;
  } catch (error) {
    complain(error);
  } finally {
    if (mine === controller) $("progress").hidden = $("stop").hidden = true;
  }
}

// The server keeps nothing, so a format that only it can write has the file read again.
async function exported(format) {
  const written = {
    text: () => results.map((page) => page.text).join("\f"),
    json: () => JSON.stringify({ pages: results }),
    ndjson: () => results.map((page) => JSON.stringify(page) + "\n").join(""),
  }[format];
  if (written) return new Blob([written()]);
  say("Writing…");
  return (await post(job(), { format })).blob();
}

async function copy() {
  const text = await (await exported($("format").value)).text();
  if (navigator.clipboard) {
    await navigator.clipboard.writeText(text);
  } else {
    // Over plain HTTP on a network, browsers offer only the older way.
    const put = (event) => (event.clipboardData.setData("text/plain", text), event.preventDefault());
    document.addEventListener("copy", put, { once: true });
    if (!document.execCommand("copy")) throw new Error("The browser would not copy. Use Download.");
  }
  say("Copied");
}

async function download() {
  const format = $("format").value;
  const href = URL.createObjectURL(await exported(format));
  const name = `${file.name.replace(/\.[^.]*$/, "")}.ocr.${FORMATS[format].suffix}`;
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  say(`Saved ${name}`);
}

async function sample() {
  await read(new File([await (await fetch("static/sample.png")).blob()], "sample.png"));
}

function readFirst(files) {
  if (files.length > 1) complain(new Error("Drop one file at a time. For a folder, use ocrtet read."));
  else read(files[0]);
}

$("format").append(...Object.entries(FORMATS).map(([name, { title }]) => new Option(title, name)));
$("choose").onclick = () => $("file").click();
$("file").onchange = () => (read($("file").files[0]), ($("file").value = ""));
$("sample").onclick = () => sample().catch(complain);
$("copy").onclick = () => copy().catch(complain);
$("download").onclick = () => download().catch(complain);
$("stop").onclick = () => (controller.abort(), say("Stopped"));
$("format").onchange = () => ($("copy").disabled = FORMATS[$("format").value].binary);
$("key").addEventListener("keydown", (event) => event.key === "Enter" && read(file));
$("unlock").onsubmit = (event) => (event.preventDefault(), read(file));
document.onpaste = (event) => readFirst(event.clipboardData.files);
document.ondragover = (event) => (event.preventDefault(), document.body.classList.add("dragging"));
document.ondragleave = () => document.body.classList.remove("dragging");
document.ondrop = (event) => {
  event.preventDefault();
  document.body.classList.remove("dragging");
  readFirst(event.dataTransfer.files);
};
