// Calls to the gateway. A failure is thrown as a Problem whose message can be shown to the user.

import { forPeople } from "./wording.js";

const LOST = "The connection to the server was lost.";

export class Problem extends Error {
  constructor(detail, code) {
    super(detail);
    this.code = code;
  }
}

export const access = { key: "" };

// `form` has the fields to send, among them perhaps a `file` and its `password`. A Blob is sent as it is.
export async function request(route, query, form, signal) {
  const body = form instanceof Blob ? form : new FormData();
  for (const [name, value] of Object.entries(form)) if (value) body.append(name, value);
  const search = new URLSearchParams(Object.entries(query).filter(([, value]) => value));
  let response;
  try {
    response = await fetch(`${route}?${search}`, { method: "POST", body, headers: keyHeader(), signal });
  } catch (error) {
    throw signal?.aborted ? error : await whyNoAnswer(form.file);
  }
  if (response.ok) return response;
  const fallback = { detail: `The server answered ${response.status}. Try again.` };
  throw problemForUser(await response.json().catch(() => fallback), form.password);
}

// A request whose reply is wanted whole.
export async function post(route, query, form) {
  const response = await request(route, query, form);
  const blob = await response.blob().catch(() => Promise.reject(new Problem(LOST)));
  return { blob, headers: response.headers };
}

// The pages of an NDJSON reply, as they arrive.
export async function* rowsOf(response, signal) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (;;) {
    const chunk = await reader.read().catch((error) => {
      throw signal.aborted ? error : new Problem(LOST);
    });
    if (chunk.done) return;
    const rows = (rest + chunk.value).split("\n");
    rest = rows.pop();
    for (const row of rows.map((text) => JSON.parse(text))) {
      if (row.error) throw problemForUser(row.error);
      yield row;
    }
  }
}

// A header holds only Latin-1, so the key travels as its UTF-8 bytes, as the server expects.
function keyHeader() {
  const bytes = String.fromCharCode(...new TextEncoder().encode(access.key));
  return access.key ? { Authorization: `Bearer ${bytes.replace(/[\0\r\n]/g, "")}` } : {};
}

function problemForUser({ code, detail }, password) {
  if (code === "unauthorized") return new Problem(whyRefused(), code);
  if (code !== "password_required") return new Problem(forPeople({ code, detail }), code);
  return new Problem(password ? "That password is wrong. Enter it again." : "This PDF is locked. Enter its password.", code);
}

function whyRefused() {
  if (!access.key) return "This server needs a key. Enter it above, then press Enter.";
  const stray = access.key.match(/[^!-~]/u)?.[0].codePointAt(0).toString(16).toUpperCase();
  const hint = stray ? ` It has an unusual character, U+${stray.padStart(4, "0")}.` : "";
  return `The key is wrong.${hint} Enter it again, then press Enter.`;
}

// A browser gives the same error whether the file, the network or the server failed.
async function whyNoAnswer(file) {
  try {
    await file?.slice(0, 1).arrayBuffer();
  } catch {
    return new Problem("The file was moved or changed after you chose it. Choose it again.", "moved");
  }
  const answer = await fetch("metrics", { headers: keyHeader(), signal: AbortSignal.timeout(5000) }).catch(() => null);
  if (!answer) return new Problem("The server cannot be reached. Check that it is running.");
  if (answer.status === 401) return problemForUser({ code: "unauthorized" });
  return new Problem("The server ended the upload. The file may be over its size limit.");
}
