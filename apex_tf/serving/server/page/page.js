// Asks for texts whenever the request changes, and shows them.

import { KeywordList, element } from "./keywords.js";

const PAUSE_MS = 120; // A slider or a drag changes the request many times a second.
const byId = (id) => document.getElementById(id);
const keywords = new KeywordList({
  list: byId("keywords"),
  input: byId("keyword"),
  announcer: byId("moves"),
  onChange: changed,
});
let timer;
let latest = new AbortController();

function changed() {
  const diversity = byId("diversity").valueAsNumber;
  byId("level").textContent = diversity ? diversity.toFixed(2) : "0: the one most likely text";
  byId("num").disabled = byId("seed").disabled = !diversity;
  byId("texts").ariaBusy = "true";
  latest.abort();
  latest = new AbortController();
  clearTimeout(timer);
  timer = setTimeout(write, PAUSE_MS, diversity, latest.signal);
}

async function write(diversity, signal) {
  const entries = keywords.entries;
  const wrong = byId("options").querySelector("input:invalid");
  if (wrong) return show([], `${wrong.labels[0].textContent.trim()}: ${wrong.validationMessage}`, true);
  if (!entries.length && !byId("context").value.trim()) return show([], "Add a keyword, and its texts appear here.");
  const request = {
    keywords: entries.map((entry) => entry.keyword),
    context: byId("context").value,
    order: byId("free").checked ? "free" : "given",
    diversity,
    ...(diversity ? { num: byId("num").valueAsNumber, seed: byId("seed").valueAsNumber } : {}),
  };
  let answer;
  try {
    const response = await fetch("playground/write", { method: "POST", body: JSON.stringify(request), signal });
    answer = await response.json();
  } catch {
    answer = { error: "The server does not answer. Is apex-tf serve still running?" };
  }
  if (signal.aborted) return;
  if (answer.error) return show([], answer.error, true);
  const part = ({ text, keyword }) =>
    keyword === null ? text : element("mark", { className: entries[keyword].colour }, text);
  const texts = answer.texts.map((parts) => element("li", { dir: "auto" }, ...parts.map(part)));
  byId("model").textContent = answer.model;
  show(texts, answer.status === "ok" ? "" : answer.status, true);
}

function show(texts, message, isProblem = false) {
  byId("texts").replaceChildren(...texts);
  byId("texts").ariaBusy = "false";
  byId("status").textContent = message;
  byId("status").className = isProblem ? "problem" : "hint";
}

byId("add").addEventListener("submit", (event) => {
  event.preventDefault();
  keywords.add(byId("keyword").value);
  byId("keyword").value = "";
});
byId("options").addEventListener("submit", (event) => event.preventDefault());
byId("options").addEventListener("input", changed);
changed();
