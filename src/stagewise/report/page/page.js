for (const button of document.querySelectorAll(".sortable th button")) {
  button.addEventListener("click", () => {
    const heading = button.parentElement;
    const body = heading.closest("table").tBodies[0];
    const sorted = heading.getAttribute("aria-sort");
    const order = sorted ? (sorted === "ascending" ? "descending" : "ascending") : heading.dataset.first;
    const sign = order === "ascending" ? 1 : -1;
    const key = (row) => row.cells[heading.cellIndex].dataset.sort ?? row.cells[heading.cellIndex].textContent;
    const missing = (row) => "sort" in row.cells[heading.cellIndex].dataset && key(row) === "nan";
    for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", order);
    const compare = (a, b) => missing(a) - missing(b) || sign * (key(a) - key(b) || key(a).localeCompare(key(b)));
    body.append(...[...body.rows].sort(compare));
  });
}

// A link to something that is folded away unfolds it.
function reveal(hash) {
  const target = document.getElementById(decodeURIComponent(hash.slice(1)));
  for (let fold = target?.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
  target?.scrollIntoView();
}
addEventListener("click", (event) => event.target.hash && reveal(event.target.hash));
reveal(location.hash);

const unfold = document.getElementById("unfold");
unfold.addEventListener("click", () => {
  const open = unfold.textContent === "Unfold all";
  for (const fold of document.querySelectorAll("details")) fold.open = open;
  unfold.textContent = open ? "Fold all" : "Unfold all";
});

// A table that is wider than the screen says so, and can be scrolled from the keyboard.
const widths = new ResizeObserver((changes) => {
  for (const { target } of changes) {
    const wide = target.scrollWidth > target.clientWidth + 1;
    target.classList.toggle("wide", wide);
    target.tabIndex = wide ? 0 : -1;
  }
});
for (const scroller of document.querySelectorAll(".scroll")) widths.observe(scroller);
