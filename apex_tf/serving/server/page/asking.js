// Asks the server whenever a page's request changes, and shows the texts or the problem.

const PAUSE_MS = 120; // A slider, a drag or typing changes the request many times a second.
let timer;
let latest = new AbortController();

export const byId = (id) => document.getElementById(id);

// Calls `update` once the changes pause, with a signal that the next change aborts.
export function soon(update) {
  byId("texts").ariaBusy = "true";
  latest.abort();
  latest = new AbortController();
  clearTimeout(timer);
  timer = setTimeout(update, PAUSE_MS, latest.signal);
}

// `render` makes an element of each of the answer's texts.
export async function ask(path, request, signal, render) {
  let answer;
  try {
    const response = await fetch(path, { method: "POST", body: JSON.stringify(request), signal });
    answer = await response.json();
  } catch {
    answer = { error: "The server does not answer. Is apex-tf serve still running?" };
  }
  if (signal.aborted) return;
  if (answer.error) return show([], answer.error, true);
  byId("model").textContent = answer.model;
  show(answer.texts.map(render), answer.status === "ok" ? "" : answer.status, true);
}

export function show(texts, message, isProblem = false) {
  byId("texts").replaceChildren(...texts);
  byId("texts").ariaBusy = "false";
  byId("status").textContent = message;
  byId("status").className = isProblem ? "problem" : "hint";
}
