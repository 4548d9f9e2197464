// Measures and uses each viewer of a page, for test_browser.py.
const all = (root, selector) => Array.from(root.querySelectorAll(selector));
const edges = (rect) => [rect.left, rect.top, rect.right, rect.bottom];

function words(viewer) {
  const found = [];
  for (const line of all(viewer, ".sn-line")) {
    const walker = document.createTreeWalker(line, NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) {
      const node = walker.currentNode;
      if (node.parentElement.closest(".sn-tag")) continue;
      for (const match of node.data.matchAll(/\S+/g)) {
        const range = new Range();
        range.setStart(node, match.index);
        range.setEnd(node, match.index + match[0].length);
        found.push(...Array.from(range.getClientRects(), (rect) => [match[0], edges(rect)]));
      }
    }
  }
  return found;
}

function tags(viewer) {
  return all(viewer, ".sn-tag").map((tag) => {
    const box = tag.closest(`.sn-box[style="${tag.getAttribute("style")}"]`);
    return {
      rect: edges(tag.firstChild.getBoundingClientRect()),
      box: Array.from(box.getClientRects(), edges),
    };
  });
}

const viewers = all(document, ".sn-viewer");
const layouts = viewers.map((viewer) => ({
  words: words(viewer),
  tags: tags(viewer),
  frame: edges(viewer.getBoundingClientRect()),
}));

const state = () =>
  viewers.slice(0, 2).map((viewer) => ({
    tags: all(viewer, ".sn-tag")
      .filter((tag) => tag.checkVisibility({ visibilityProperty: true }))
      .map((tag) => tag.textContent),
    boxes: all(viewer, ".sn-first").filter(
      (box) => getComputedStyle(box).backgroundColor !== "rgba(0, 0, 0, 0)",
    ).length,
    status: viewer.querySelector(".sn-status").innerText.trim(),
  }));
const states = [state()];
const filter = all(viewers[0], ".sn-filter").find((label) => label.innerText.includes("GPE"));
filter.click();
states.push(state());
const slider = viewers[0].querySelector("[type=range]");
slider.value = 0.7;
slider.dispatchEvent(new Event("input", { bubbles: true }));
states.push(state());
filter.click();
states.push(state());
return { layouts, states };
