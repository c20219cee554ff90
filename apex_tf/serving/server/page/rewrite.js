// The page of a model that rewrites: a text, and a menu for each attribute.

import { ask, byId, show, soon } from "./asking.js";
import { element } from "./keywords.js";

function rewrite(signal) {
  const menus = [...byId("attributes").querySelectorAll("select")].filter((menu) => menu.value);
  if (!byId("text").value.trim()) return show([], "Type a text, and its rewrite appears here.");
  if (!menus.length) return show([], "Choose a value for an attribute.");
  const request = { text: byId("text").value, set: menus.map((menu) => `${menu.name}=${menu.value}`).join(", ") };
  const part = ({ text, is_new }) => (is_new ? element("mark", { className: "colour-0" }, text) : text);
  ask("playground/rewrite", request, signal, (parts) => element("li", { dir: "auto" }, ...parts.map(part)));
}

const attributes = await (await fetch("playground/attributes")).json();
for (const [name, values] of attributes) {
  const options = [new Option("as it is", ""), ...values.map((value) => new Option(value, value))];
  byId("attributes").append(element("label", {}, name, element("select", { name }, ...options)));
}
byId("options").addEventListener("submit", (event) => event.preventDefault());
byId("options").addEventListener("input", () => soon(rewrite));
soon(rewrite);
