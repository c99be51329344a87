const table = document.getElementById("students");
const body = table.tBodies[0];
const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
const rows = [...body.rows].map((row) => ({ row, text: plain(row.textContent) }));
const search = document.getElementById("search");
const more = document.getElementById("more");
const PAGE = 200; // Laying out thousands of rows on every key press would lag.
let limit = PAGE;

function show() {
  const words = plain(search.value).split(/\s+/);
  const found = rows.filter(({ text }) => words.every((word) => text.includes(word)));
  body.replaceChildren(...found.slice(0, limit).map(({ row }) => row));
  more.hidden = found.length <= limit;
  document.getElementById("shown").textContent = `${Math.min(limit, found.length)} of ${rows.length} shown`;
}

function showAll() {
  const next = body.rows.length;
  limit = Infinity;
  show();
  return body.rows[next];
}

const collator = new Intl.Collator(undefined, { numeric: true });
[...table.tHead.rows[0].cells].forEach((heading, column) => {
  heading.firstElementChild.addEventListener("click", () => {
    const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    table.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const isNumber = heading.classList.contains("number");
    for (const entry of rows) {
      const text = entry.row.cells[column].textContent;
      const number = parseFloat(text.replace("(", ""));
      entry.key = isNumber ? (Number.isNaN(number) ? -1 : number) : text;
    }
    rows.sort((a, b) => sign * (isNumber ? a.key - b.key : collator.compare(a.key, b.key)));
    show();
  });
});
search.addEventListener("input", () => {
  limit = PAGE;
  show();
});
more.addEventListener("click", () => showAll()?.querySelector("a").focus());
addEventListener("beforeprint", showAll);
show();
