// One listener serves every viewer of a page, such as a notebook's, and finds each by its control.
if (!window.spacyNestedListens) {
  window.spacyNestedListens = true;
  document.addEventListener("input", (event) => {
    const controls = event.composedPath()[0].closest(".sn-controls");
    if (!controls) return;
    const viewer = controls.closest(".sn-viewer");
    const unticked = controls.querySelectorAll("[type=checkbox]:not(:checked)");
    const hidden = new Set(Array.from(unticked, (box) => box.value));
    const slider = controls.querySelector("[type=range]");
    const threshold = slider ? slider.valueAsNumber : 0;
    if (slider) controls.querySelector("output").value = threshold.toFixed(2);
    for (const part of viewer.querySelectorAll("[data-label]")) {
      const isWeak = threshold > 0 && Number(part.dataset.score) < threshold;
      part.classList.toggle("sn-off", isWeak || hidden.has(part.dataset.label));
    }
    const shown = viewer.querySelectorAll(".sn-tag:not(.sn-off)").length;
    controls.querySelector(".sn-shown").textContent = shown;
  });
}
