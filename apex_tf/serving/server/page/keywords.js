// The list of keywords, which a pointer or the keyboard puts in order.

const COLOURS = 6;
const STEPS = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 };

// Strings become text nodes, never markup.
export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export class KeywordList {
  #added = 0;

  constructor({ list, input, announcer, onChange }) {
    Object.assign(this, { list, input, announcer, onChange });
  }

  get entries() {
    return [...this.list.children].map((chip) => chip.entry);
  }

  // As on the command line: bars separate keywords, or else commas, but not the one in 1,000.
  add(text) {
    const bar = /(?<!\\)\|/;
    for (const part of text.split(bar.test(text) ? bar : /(?<!\d),|,(?!\d)|[，、]/)) {
      const keyword = part.replaceAll("\\|", "|").trim();
      if (keyword) this.list.append(this.#chip({ keyword, colour: `colour-${this.#added++ % COLOURS}` }));
    }
    this.onChange();
  }

  #chip(entry) {
    const handle = element("button", { className: "handle", dir: "auto" }, entry.keyword);
    const remove = element("button", { className: "remove", ariaLabel: `Remove ${entry.keyword}`, tabIndex: -1 }, "×");
    const chip = element("li", { className: entry.colour, entry }, handle, remove);
    handle.setAttribute("aria-describedby", "keys");
    handle.addEventListener("pointerdown", () => this.#drag(chip));
    handle.addEventListener("keydown", (event) => {
      if (event.key in STEPS) this.#move(chip, this.#place(chip) + STEPS[event.key]);
      else if (event.key === "Delete" || event.key === "Backspace") this.#remove(chip);
      else return;
      event.preventDefault();
    });
    remove.addEventListener("click", () => this.#remove(chip));
    return chip;
  }

  // Pointer events, since HTML's own drag and drop does not work by touch everywhere.
  #drag(chip) {
    const dragging = new AbortController();
    const listen = (type, listener) => document.addEventListener(type, listener, { signal: dragging.signal });
    chip.classList.add("dragged");
    listen("pointermove", (event) => {
      const over = document.elementFromPoint(event.clientX, event.clientY)?.closest("li");
      if (over?.parentNode === this.list) this.#move(chip, this.#place(over));
    });
    for (const type of ["pointerup", "pointercancel"]) {
      listen(type, () => {
        dragging.abort();
        chip.classList.remove("dragged");
      });
    }
  }

  // The others move around the chip, which so keeps the focus and the pointer.
  #move(chip, to) {
    const chips = [...this.list.children];
    const from = chips.indexOf(chip);
    if (to === from || !chips[to]) return;
    if (to > from) chip.before(...chips.slice(from + 1, to + 1));
    else chip.after(...chips.slice(to, from));
    this.announcer.textContent = `${chip.entry.keyword} is now ${to + 1} of ${chips.length}.`;
    this.onChange();
  }

  #remove(chip) {
    const neighbour = chip.nextElementSibling ?? chip.previousElementSibling;
    (neighbour?.firstChild ?? this.input).focus();
    chip.remove();
    this.announcer.textContent = `Removed ${chip.entry.keyword}.`;
    this.onChange();
  }

  #place(chip) {
    return [...this.list.children].indexOf(chip);
  }
}
