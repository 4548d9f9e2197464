// One set of listeners serves every viewer of a page, such as a notebook's. Each event finds its
// viewer from its target. The script only hides, highlights and scrolls, and adds no markup.
if (!window.spacyNestedSearches) {
  window.spacyNestedSearches = true;
  // Every match is counted, but only this many are highlighted and visited.
  const MOST_HIGHLIGHTS = 2000;
  const sheetsByViewer = new WeakMap();
  const searches = new WeakMap();
  const all = (root, selector) => Array.from(root.querySelectorAll(selector));

  function listSheets(viewer) {
    if (!sheetsByViewer.has(viewer)) {
      const entries = all(viewer, ".sn-entry");
      const sheets = all(viewer, ".sn-sheet").map((element, i) => ({
        element,
        entry: entries[i],
        parts: all(element, "[data-label]"),
        nMatches: 0,
      }));
      sheetsByViewer.set(viewer, sheets);
    }
    return sheetsByViewer.get(viewer);
  }

  // Joins a sheet's title and text, without the tags, and notes where each text node starts.
  function readText(sheet) {
    Object.assign(sheet, { text: "", nodes: [], starts: [] });
    for (const block of all(sheet.element, ".sn-title, .sn-line")) {
      const walker = document.createTreeWalker(block, NodeFilter.SHOW_TEXT);
      while (walker.nextNode()) {
        const node = walker.currentNode;
        if (node.parentElement.closest(".sn-tag, .sn-bar")) continue;
        sheet.nodes.push(node);
        sheet.starts.push(sheet.text.length);
        sheet.text += node.data;
      }
      sheet.text += "\n";
    }
  }

  function makeRange(sheet, start, end) {
    const first = sheet.starts.findLastIndex((offset) => offset <= start);
    const last = sheet.starts.findLastIndex((offset) => offset < end);
    const range = new Range();
    range.setStart(sheet.nodes[first], start - sheet.starts[first]);
    range.setEnd(sheet.nodes[last], end - sheet.starts[last]);
    return range;
  }

  // Finds a phrase in any letter case and with any white space between its words.
  function search(viewer, phrase) {
    const words = phrase.split(/\s+/).map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
    const pattern = new RegExp(words.join("\\s+"), "giu");
    const ranges = [];
    for (const sheet of phrase ? listSheets(viewer) : []) {
      if (!sheet.nodes) readText(sheet);
      sheet.nMatches = 0;
      for (const match of sheet.text.matchAll(pattern)) {
        sheet.nMatches += 1;
        if (ranges.length < MOST_HIGHLIGHTS) {
          ranges.push(makeRange(sheet, match.index, match.index + match[0].length));
        }
      }
    }
    const highlight = CSS.highlights?.get("sn-match") ?? (CSS.highlights && new Highlight());
    searches.get(viewer)?.ranges.forEach((range) => highlight?.delete(range));
    ranges.forEach((range) => highlight?.add(range));
    CSS.highlights?.set("sn-match", highlight);
    searches.set(viewer, { ranges, current: -1 });
  }

  function applyFilters(viewer) {
    const controls = viewer.querySelector(".sn-controls");
    const control = (name) => controls.querySelector(`[name=${name}]`);
    const unticked = (name) =>
      new Set(all(controls, `[name=${name}]:not(:checked)`).map((box) => box.value));
    const show = (selector, text) => all(controls, selector).forEach((e) => (e.textContent = text));
    const [labels, kinds, findings] = ["label", "kind", "finding"].map(unticked);
    const threshold = control("threshold")?.valueAsNumber ?? 0;
    const isWeak = ({ score }) => threshold > 0 && Number(score) < threshold;
    const isSearching = control("search").value.trim() !== "";
    const hidesEmpty = control("hideEmpty")?.checked;
    const sheets = listSheets(viewer);
    let [nSheets, nMentions, nMatches] = [0, 0, 0];
    for (const sheet of sheets) {
      let nShown = 0;
      for (const part of sheet.parts) {
        const { label, kind = "" } = part.dataset;
        const isOff = labels.has(label) || kinds.has(kind) || isWeak(part.dataset);
        part.classList.toggle("sn-off", isOff);
        if (!isOff && part.classList.contains("sn-first")) nShown += 1;
      }
      const isHidden =
        (isSearching && sheet.nMatches === 0 && sheets.length > 1) ||
        (hidesEmpty && nShown === 0) ||
        findings.has(sheet.element.dataset.finding) ||
        isWeak(sheet.element.dataset);
      sheet.element.hidden = isHidden;
      if (sheet.entry) {
        sheet.entry.hidden = isHidden;
        sheet.entry.querySelector(".sn-count").textContent = nShown;
      }
      if (isHidden) continue;
      nSheets += 1;
      nMentions += nShown;
      nMatches += sheet.nMatches;
    }
    show("output", threshold.toFixed(2));
    show(".sn-sheets-shown", nSheets);
    show(".sn-shown", nMentions);
    show(".sn-matches", isSearching ? `Matches: ${nMatches}.` : "");
    viewer.querySelector(".sn-index")?.style.setProperty("--top", `${controls.offsetHeight}px`);
  }

  function scrollTo(viewer, element, margin) {
    const height = viewer.querySelector(".sn-controls").offsetHeight;
    element.style.scrollMarginTop = `${height + margin}px`;
    element.scrollIntoView();
  }

  function goToMatch(viewer, step) {
    const state = searches.get(viewer);
    const isShown = (range) => !range.startContainer.parentElement.closest("[hidden]");
    const ranges = state?.ranges.filter(isShown) ?? [];
    if (ranges.length === 0) return;
    const from = state.current < 0 && step < 0 ? 0 : state.current;
    state.current = (from + step + ranges.length) % ranges.length;
    // A paragraph may be taller than the window, so the match's own place in it is added.
    const range = ranges[state.current];
    const element = range.startContainer.parentElement;
    const offset = range.getBoundingClientRect().top - element.getBoundingClientRect().top;
    scrollTo(viewer, element, 40 - offset);
  }

  function listen(type, selector, handle) {
    document.addEventListener(type, (event) => {
      const target = event.composedPath()[0].closest?.(selector);
      if (target) handle(target.closest(".sn-viewer"), target, event);
    });
  }

  listen("input", ".sn-controls input", (viewer, input) => {
    if (input.name === "search") search(viewer, input.value.trim());
    applyFilters(viewer);
  });
  listen("keydown", ".sn-search", (viewer, _, event) => {
    if (event.key === "Enter") goToMatch(viewer, event.shiftKey ? -1 : 1);
  });
  listen("click", ".sn-entry", (viewer, entry) => {
    scrollTo(viewer, listSheets(viewer).find((sheet) => sheet.entry === entry).element, 0);
  });
}
