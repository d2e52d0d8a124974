// The table of all shaders, and the programs that do not compile.

// A name may break only after a slash or at a space, unless one piece is too long for the column.
const breakable = (name) => name.split(/(?<=[\\/])/).flatMap((piece) => [piece, html("wbr")]);
const warnIf = (isBad, text) => html("span", { class: isBad ? "warn" : "" }, text);

// Each has the `key` by which --sort names it, a `title`, its `value` in a view, and how that is `shown`.
function folderColumns(entries) {
  const distinct = (values) => [...new Set(values)];
  const pipelines = new Map(
    entries.map(({ summary }) => summary.pipelines).sort((a, b) => b.length - a.length).flat().map((each) => [each.key, each]));
  const cyclesOn = (key, { summary }) => summary.worst.cycles[summary.pipelines.findIndex((each) => each.key === key)] ?? 0;
  const steps = distinct(entries.map(({ program }) => `${program.step_name}s`)).join(" or ");
  const figure = (key) => ({ summary }) => summary[key];
  return [
    { key: "name", title: "Program", value: ({ program }) => program.file,
      shown: (file, { index }) => html("a", { href: `#${index}` }, breakable(file)) },
    { key: "shader", title: "Shader", value: figure("label") },
    distinct(entries.map(({ program }) => program.core)).length > 1 &&
      { key: "gpu", title: "GPU", value: ({ program }) => program.core.replace("Mali-", "") },
    { key: "cycles", title: "Cycles", value: ({ summary }) => most(summary.worst.cycles),
      shown: (_, { summary }) => html("b", {}, boundCycles(summary)) },
    ...[...pipelines.values()].map(({ key, name, letter }) => ({
      key: key.replace("_", "-"), title: letter, hint: name, value: (entry) => cyclesOn(key, entry),
      shown: (value, { summary }) =>
        html("span", { class: value && value === most(summary.worst.cycles) ? "bound" : value ? "" : "faint" }, twoPlaces(value)),
    })),
    { key: "registers", title: "Regs", hint: "Work registers", value: figure("registers") },
    { key: "occupancy", title: "Occ.", hint: "Occupancy", value: figure("occupancy"), shown: (value) => warnIf(value < 100, `${value}%`) },
    { key: "spills", title: "Spills", value: figure("spills"), shown: (value) => warnIf(value, String(value)) },
    { key: "fp16", title: "16-bit", value: figure("fp16"), shown: (value) => `${value}%` },
    { key: "tuples", title: steps.includes(" ") ? "Length" : steps[0].toUpperCase() + steps.slice(1), hint: steps, value: figure("steps") },
  ].filter(Boolean);
}

function folderTable(entries) {
  const columns = folderColumns(entries);
  const isNumber = (column) => typeof column.value(entries[0]) === "number";
  const align = (column) => ({ class: isNumber(column) ? "right" : "" });
  const rows = new Map(entries.map((entry) => [entry, html("tr", { "data-name": entry.program.file.toLowerCase() },
    columns.map((column) => html("td", align(column), (column.shown ?? String)(column.value(entry), entry))))]));
  const body = html("tbody");
  const heads = columns.map((column) => {
    const button = html("button", { title: column.hint ?? column.title }, column.title);
    button.onclick = () => sortBy(column);
    return html("th", align(column), button);
  });
  let sorted, direction;
  function sortBy(column) {
    direction = column === sorted ? -direction : isNumber(column) ? -1 : 1;
    sorted = column;
    for (const head of heads) head.removeAttribute("aria-sort");
    heads[columns.indexOf(column)].setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
    const { value } = column;
    const order = [...entries].sort((a, b) => direction * ((value(a) > value(b)) - (value(a) < value(b))));
    for (const entry of order) body.append(rows.get(entry));
  }
  sortBy(columns.find(({ key }) => key === DATA.sort) ?? columns.find(({ key }) => key === "cycles"));
  const cores = [...new Set(entries.map(({ program }) => program.core))].join(", ");
  const key = columns.filter(({ hint, title }) => hint && title === title.toUpperCase() && title !== hint)
    .map(({ hint, title }) => `${title}: ${hint.toLowerCase()}`).join(", ");
  return html("section", { class: "panel" },
    html("p", { class: "faint" }, `Cycles of the longest path on ${cores}; + counts a loop of unknown length once. ${key}.`),
    html("table", {}, html("thead", {}, html("tr", {}, heads)), body));
}

// One error, as in a shared include, is shown once with every program that it stops.
function failureList() {
  const stopped = new Map();
  for (const [name, error] of DATA.failures) stopped.set(error, [...(stopped.get(error) ?? []), name]);
  const count = new Set(DATA.failures.map(([name]) => name)).size;
  return html("section", { id: "failures", class: "panel" },
    html("h2", { class: "warn" }, `${counted(count, "program")} did not compile`),
    [...stopped].map(([error, names]) => [html("p", {}, html("b", {}, names.join(", "))), html("pre", {}, error)]));
}

function showFolder(entries) {
  byId("summary").replaceChildren(...[DATA.failures.length && failureList(), entries.length && folderTable(entries)].filter(Boolean));
  byId("filter").oninput = ({ target }) => {
    for (const node of document.querySelectorAll("[data-name]")) node.hidden = !node.dataset.name.includes(target.value.toLowerCase());
  };
}
