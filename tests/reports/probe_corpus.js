// Uses the index, the search and the filters of a page of many documents, for test_browser.py.
const all = (selector) => Array.from(document.querySelectorAll(selector));
const shown = (selector) => all(selector).filter((element) => element.checkVisibility());
const control = (name) => document.querySelector(`[name=${name}]`);
const tick = (words) => all(".sn-controls label").find((l) => l.innerText.includes(words)).click();

function type(name, value) {
  control(name).value = value;
  control(name).dispatchEvent(new Event("input", { bubbles: true }));
}

const state = () => ({
  status: document.querySelector(".sn-status").innerText.trim(),
  sheets: shown(".sn-sheet").length,
  entries: shown(".sn-entry").length,
  sum: shown(".sn-count").reduce((sum, count) => sum + Number(count.textContent), 0),
});

function titleAtTop() {
  const top = document.querySelector(".sn-controls").getBoundingClientRect().bottom;
  return shown(".sn-title").find((title) => title.getBoundingClientRect().top >= top).textContent;
}

function colours(variable) {
  return all(".sn-filter[data-colour]").map((filter) => {
    filter.style.outlineColor = `oklab(from var(${variable}) l a b)`;
    return getComputedStyle(filter).outlineColor;
  });
}

const states = { start: state() };
const atTop = {};
all(".sn-entry")[700].click();
atTop.index = titleAtTop();
type("search", "mayor");
for (let i = 0; i < 2; i++) {
  control("search").dispatchEvent(new KeyboardEvent("keydown", { key: "Enter", bubbles: true }));
}
atTop.search = titleAtTop();
type("search", "MAYOR of oslo (");
states.phrase = state();
const highlights = CSS.highlights.get("sn-match").size;
type("search", "doc-999");
states.title = state();
type("search", "");
tick("name");
states.kind = state();
type("threshold", 0.5);
states.score = state();
tick("GPE");
states.label = state();
tick("Hide documents");
states.hideEmpty = state();
return { states, atTop, highlights, fills: colours("--fill"), edges: colours("--edge") };
