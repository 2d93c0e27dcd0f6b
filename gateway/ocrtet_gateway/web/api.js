// Calls to the gateway. A failure is thrown as a Problem whose message is fit to show.

export class Problem extends Error {
  constructor({ code, detail }) {
    const plain = {
      unauthorized: "This server needs a key. Enter it above, then press Enter.",
      password_required: "This PDF is locked. Enter its password.",
    };
    super(plain[code] ?? detail);
    this.code = code;
  }
}

export async function post(job, query) {
  const body = new FormData();
  body.append("file", job.file);
  if (job.password) body.append("password", job.password);
  const headers = job.key ? { Authorization: `Bearer ${job.key}` } : {};
  let response;
  try {
    const url = `ocr?${new URLSearchParams(query)}`;
    response = await fetch(url, { method: "POST", body, headers, signal: job.signal });
  } catch (error) {
    if (error.name === "AbortError") throw error;
    throw new Problem({ detail: "The server cannot be reached. Check that it is running." });
  }
  if (response.ok) return response;
  const fallback = { detail: `The server answered ${response.status}. Try again.` };
  throw new Problem(await response.json().catch(() => fallback));
}

export async function* pages(job) {
  const response = await post(job, { format: "ndjson", preview: 1400 });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const rows = (rest + chunk.value).split("\n");
    rest = rows.pop();
    for (const row of rows.map((text) => JSON.parse(text))) {
      if (row.error) throw new Problem(row.error);
      yield row;
    }
  }
}
