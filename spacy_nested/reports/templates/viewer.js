// One set of listeners serves every viewer of a page, such as a notebook's. Each event finds its
// viewer from its target. The script only hides, highlights and scrolls, and adds no markup.
(() => {
  "use strict";
  const INSTALLED = Symbol.for("spacy-nested");
  if (document[INSTALLED]) return;
  document[INSTALLED] = true;

  // Every match is counted, but only this many are highlighted and visited.
  const MOST_HIGHLIGHTS = 2000;
  // Text is laid out only as it nears the window, which moves all that follows it. So a jump is
  // repeated for this many frames, until its surroundings have their true heights.
  const SETTLING_FRAMES = 12;
  const FIELDS = ["label", "error", "kind", "subtype"];
  const sheetsByViewer = new WeakMap();
  const searches = new WeakMap();
  const all = (root, selector) => Array.from(root.querySelectorAll(selector));
  let nextFrame;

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
    highlight("sn-match", searches.get(viewer)?.ranges ?? [], ranges);
    searches.set(viewer, { ranges, current: -1 });
  }

  function highlight(name, earlier, ranges) {
    if (!CSS.highlights) return;
    const highlighted = CSS.highlights.get(name) ?? new Highlight();
    (earlier ?? [...highlighted]).forEach((range) => highlighted.delete(range));
    ranges.forEach((range) => highlighted.add(range));
    highlighted.priority = name === "sn-current" ? 1 : 0;
    CSS.highlights.set(name, highlighted);
  }

  // A wrong label belongs to two labels: its own and the other side's.
  const valuesOf = (data, field) =>
    field === "label" && "other" in data ? [data.label, data.other] : [data[field] ?? ""];

  // Hides what the controls rule out. A filter's count is what passes all the other filters.
  function applyFilters(viewer) {
    const controls = viewer.querySelector(".sn-controls");
    const control = (name) => controls.querySelector(`[name=${name}]`);
    const filters = Object.fromEntries(
      FIELDS.map((field) => [
        field,
        new Map(all(controls, `[name=${field}]`).map((box) => [box.value, { box, n: 0 }])),
      ]),
    );
    const unticked = new Set(
      FIELDS.flatMap((field) => [...filters[field].values()]).filter(({ box }) => !box.checked),
    );
    const lookUp = (data, field) => valuesOf(data, field).map((value) => filters[field].get(value));
    const threshold = control("threshold")?.valueAsNumber ?? 0;
    const isSearching = control("search").value.trim() !== "";
    const hidesEmpty = control("hideEmpty")?.checked;
    const sheets = listSheets(viewer);
    let [nSheets, nItems, nMatches] = [0, 0, 0];
    for (const sheet of sheets) {
      const isUnmatched = isSearching && sheet.nMatches === 0 && sheets.length > 1;
      let nShown = 0;
      for (const part of sheet.parts) {
        const data = part.dataset;
        const failed = FIELDS.filter((field) => lookUp(data, field).every((f) => unticked.has(f)));
        const isWeak = threshold > 0 && Number(data.score) < threshold;
        part.classList.toggle("sn-off", isWeak || failed.length > 0);
        if (isWeak || isUnmatched || !part.classList.contains("sn-item")) continue;
        if (failed.length === 0) nShown += 1;
        for (const field of FIELDS.filter((field) => failed.every((other) => other === field))) {
          lookUp(data, field).forEach((filter) => filter && (filter.n += 1));
        }
      }
      sheet.element.hidden = isUnmatched || (hidesEmpty && nShown === 0);
      if (sheet.entry) sheet.entry.hidden = sheet.element.hidden;
      show(sheet.entry ?? sheet.element, ".sn-count", nShown);
      if (sheet.element.hidden) continue;
      nSheets += 1;
      nItems += nShown;
      nMatches += sheet.nMatches;
    }
    for (const field of FIELDS) {
      filters[field].forEach(({ box, n }) => show(box.parentElement, "small", n));
    }
    for (const group of all(controls, "[role=group]")) {
      const [first, ...boxes] = all(group, "input");
      first.checked = boxes.every((box) => box.checked);
      first.indeterminate = !first.checked && boxes.some((box) => box.checked);
    }
    show(controls, "output", threshold.toFixed(2));
    show(controls, ".sn-sheets-shown", nSheets);
    show(controls, ".sn-shown", nItems);
    show(controls, ".sn-matches", isSearching ? `Matches: ${nMatches}.` : "");
    highlight("sn-current", null, []);
    if (isSearching) Object.assign(searches.get(viewer), { current: -1, nMatches });
  }

  function show(root, selector, text) {
    const element = root.querySelector(selector);
    if (element && element.textContent !== String(text)) element.textContent = text;
  }

  // In a narrow window only the toolbar stays in sight, and the controls have no box of their own.
  const measureControls = (viewer) =>
    viewer.querySelector(".sn-controls").offsetHeight ||
    viewer.querySelector(".sn-toolbar").offsetHeight;

  // Brings an element, or a range inside it, to `margin` pixels below the controls.
  function jump(viewer, element, target, margin, nFrames = SETTLING_FRAMES) {
    cancelAnimationFrame(nextFrame);
    const offset = target.getBoundingClientRect().top - element.getBoundingClientRect().top;
    element.style.scrollMarginTop = `${measureControls(viewer) + margin - offset}px`;
    element.scrollIntoView();
    if (nFrames > 0) {
      nextFrame = requestAnimationFrame(() => jump(viewer, element, target, margin, nFrames - 1));
    }
  }

  function goToMatch(viewer, step) {
    const state = searches.get(viewer);
    const isShown = (range) => !range.startContainer.parentElement.closest("[hidden]");
    const ranges = state?.ranges.filter(isShown) ?? [];
    if (ranges.length === 0) return;
    const from = state.current < 0 && step < 0 ? 0 : state.current;
    state.current = (from + step + ranges.length) % ranges.length;
    const range = ranges[state.current];
    highlight("sn-current", null, [range]);
    show(viewer, ".sn-matches", `Match ${state.current + 1} of ${state.nMatches}.`);
    jump(viewer, range.startContainer.parentElement, range, 40);
  }

  function listen(type, selector, handle) {
    document.addEventListener(type, (event) => {
      const target = event.composedPath()[0].closest?.(selector);
      if (target) handle(target.closest(".sn-viewer"), target, event);
    });
  }

  listen("input", ".sn-controls input", (viewer, input) => {
    if (input.name === "search") search(viewer, input.value.trim());
    if (input.name === "all") {
      all(input.closest("[role=group]"), "input").forEach((box) => (box.checked = input.checked));
    }
    applyFilters(viewer);
  });
  listen("keydown", ".sn-search", (viewer, _, event) => {
    if (event.key === "Enter") goToMatch(viewer, event.shiftKey ? -1 : 1);
  });
  listen("click", ".sn-entry", (viewer, entry) => {
    const { element } = listSheets(viewer).find((sheet) => sheet.entry === entry);
    all(viewer, ".sn-chosen").forEach((earlier) => earlier.classList.remove("sn-chosen"));
    [entry, element].forEach((part) => part.classList.add("sn-chosen"));
    jump(viewer, element, element, 0);
  });
  listen("click", ".sn-examples", (_, button) => {
    const viewer = document.querySelector(".sn-viewer");
    all(viewer, "[name=label]").forEach((box) => (box.checked = box.value === button.value));
    applyFilters(viewer);
    viewer.scrollIntoView();
  });
  const keepIndexesInSight = () => {
    for (const index of all(document, ".sn-index")) {
      index.style.setProperty("--top", `${measureControls(index.closest(".sn-viewer"))}px`);
    }
  };
  for (const type of ["scroll", "resize", "load"]) addEventListener(type, keepIndexesInSight, true);
})();
