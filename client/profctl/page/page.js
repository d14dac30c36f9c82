// Sorts a table by the column whose heading is pressed. The page is whole without this.

// A figure's cell has its value in data-value, which is empty if that is unknown.
function keyOf(cell) {
  const value = cell.dataset.value;

  if (value === undefined) {
    return cell.textContent;
  }
  return value === "" ? null : Number(value);
}

// Unknown figures come last in either direction.
function compare(a, b, sign) {
  if (a === null || b === null) {
    return (a === null) - (b === null);
  }
  return sign * (typeof a === "number" ? a - b : a.localeCompare(b, "en", { numeric: true }));
}

function sortBy(heading) {
  const body = heading.closest("table").tBodies[0];
  const keyIn = (row) => keyOf(row.cells[heading.cellIndex]);
  const before = heading.getAttribute("aria-sort");
  const ascends = before ? before === "descending" : typeof keyIn(body.rows[0]) === "string";

  for (const other of heading.parentElement.cells) {
    other.removeAttribute("aria-sort");
  }
  heading.setAttribute("aria-sort", ascends ? "ascending" : "descending");
  for (const row of [...body.rows].sort((a, b) => compare(keyIn(a), keyIn(b), ascends ? 1 : -1))) {
    body.append(row);
  }
}

for (const heading of document.querySelectorAll("thead th")) {
  const button = document.createElement("button");

  button.append(...heading.childNodes);
  heading.append(button);
  heading.addEventListener("click", () => sortBy(heading));
}
