// The page of a model that writes: keywords in an order, and the options.

import { ask, byId, show, soon } from "./asking.js";
import { KeywordList, element } from "./keywords.js";

const keywords = new KeywordList({
  list: byId("keywords"),
  input: byId("keyword"),
  announcer: byId("moves"),
  onChange: changed,
});

function changed() {
  const diversity = byId("diversity").valueAsNumber;
  byId("level").textContent = diversity ? diversity.toFixed(2) : "0: the one most likely text";
  byId("num").disabled = byId("seed").disabled = !diversity;
  soon((signal) => write(diversity, signal));
}

function write(diversity, signal) {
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
  const part = ({ text, keyword }) =>
    keyword === null ? text : element("mark", { className: entries[keyword].colour }, text);
  ask("playground/write", request, signal, (parts) => element("li", { dir: "auto" }, ...parts.map(part)));
}

byId("add").addEventListener("submit", (event) => {
  event.preventDefault();
  keywords.add(byId("keyword").value);
  byId("keyword").value = "";
});
byId("options").addEventListener("submit", (event) => event.preventDefault());
byId("options").addEventListener("input", changed);
changed();
