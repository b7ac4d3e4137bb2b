// Calls the server, and turns its refusals into words for the page.

import { say } from "./strings.js";

/** Gets `path`, or posts `fields` to it. A failure's `status` is that of the answer, if any. */
export async function call(path, fields, signal) {
  const request = { signal };
  if (fields) {
    const all = { ...fields, api_key: sessionStorage.getItem("key") ?? "" };
    request.method = "POST";
    if (fields.file) {
      request.body = new FormData();
      for (const [name, value] of Object.entries(all)) request.body.append(name, value);
    } else {
      request.body = JSON.stringify(all);
      request.headers = { "Content-Type": "application/json" };
    }
  }
  let response, answer;
  try {
    response = await fetch(path, request);
    answer = await response.json();
  } catch {
    throw new Error(say("unreachable"));
  }
  if (response.ok) return answer;
  const message = response.status === 429 ? say("busy") : say("failed", answer.error);
  throw Object.assign(new Error(message), { status: response.status });
}
