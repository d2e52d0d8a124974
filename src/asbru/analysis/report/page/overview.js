// The figures of one shader, and the table of all shaders.

function cycleCells(cycles, pipelines) {
  return pipelines.map((name) => {
    const style = cycles?.bound.includes(name) ? "right bound" : "right";
    return html("td", { class: style }, cycles ? twoPlaces(cycles[name]) : "N/A");
  });
}

function showCycles({ stage, part }) {
  const names = stage.pipelines.map((name) => html("th", { class: "right" }, DATA.names[name]));
  const rows = part.paths.map(([label, cycles]) =>
    html("tr", {}, html("th", {}, label), cycleCells(cycles, stage.pipelines)));
  byId("cycles").replaceChildren(
    html("table", {}, html("tr", {}, html("td", {}, html("h2", {}, "Cycles")), names), rows),
    ...part.notes.map((note) => html("p", { class: "faint" }, note)));
}

function showFacts({ stage, part }) {
  const warnings = { "Work registers": part.cost.occupancy_percent < 100, Spilling: part.cost.spills };
  const facts = [...part.resources, ...stage.properties.filter(([, answer]) => answer !== "no")];
  const rows = facts.map(([name, value]) =>
    html("tr", {}, html("th", {}, name), html("td", { class: warnings[name] ? "warn" : "" }, value)));
  byId("facts").replaceChildren(html("table", {}, rows));
}

function showAdvice({ stage }, links) {
  const link = links.open(byId("advice"));
  const withCode = (text) => text.split("`").map((piece, at) => (at % 2 ? html("code", {}, piece) : piece));
  const items = (stage.advice ?? []).map((advice) =>
    link(
      html("article", {},
        html("p", {}, html("b", {}, advice.location), " ", withCode(advice.message)),
        html("p", { class: "good" }, advice.saving.replaceAll("->", "\u2192"))),
      advice.places));
  const none = stage.advice ? DATA.noAdvice : "--advice tries changes and measures them.";
  byId("advice").replaceChildren(
    html("h2", {}, "Advice"), ...(items.length ? items : [html("p", { class: "faint" }, none)]));
}

const worst = (view) => view.part.cost.longest_path ?? view.part.cost.total;
const boundCycles = (view) => most(Object.keys(DATA.names).map((name) => worst(view)[name]));

// Each column's title, what it sorts by, and how that is shown.
const STEPS = [...new Set(DATA.programs.map((program) => `${program.step_name}s`))].join(" or ") || "steps";
const COLUMNS = [
  ["Program", (view) => view.program.file, (file, view) => html("a", { href: `#${view.index}` }, file)],
  ["Shader", (view) => view.part.label],
  ["GPU", (view) => view.program.core],
  ["Bound", (view) => worst(view).bound.map((name) => DATA.letters[name]).join(", ")],
  ["Cycles", boundCycles, (value, view) =>
    html("b", {}, twoPlaces(value) + (view.part.cost.longest_path ? "" : "+"))],
  ...Object.entries(DATA.names).map(([key, name]) => [name, (view) => worst(view)[key], twoPlaces]),
  ["Registers", (view) => view.part.cost.work_registers],
  ["Occupancy", (view) => view.part.cost.occupancy_percent, (value) =>
    html("span", { class: value < 100 ? "warn" : "" }, `${value}%`)],
  ["Spills", (view) => view.part.cost.spills, (value) =>
    html("span", { class: value ? "warn" : "" }, String(value))],
  ["16-bit", (view) => view.part.cost.fp16_percent, (value) => `${value}%`],
  [STEPS[0].toUpperCase() + STEPS.slice(1), (view) => stepsOf(view.part.nodes).length],
];

function showSummary(views, sortedBy = "Cycles", direction = -1) {
  const isNumber = (key) => typeof key(views[0]) === "number";
  const align = (key) => ({ class: isNumber(key) ? "right" : "" });
  const heads = COLUMNS.map(([title, key]) => {
    const button = html("button", {}, title);
    const first = isNumber(key) ? -1 : 1;
    button.onclick = () => showSummary(views, title, title === sortedBy ? -direction : first);
    const order = title === sortedBy ? { "aria-sort": direction > 0 ? "ascending" : "descending" } : {};
    return html("th", { ...align(key), ...order }, button);
  });
  const [, by] = COLUMNS.find(([title]) => title === sortedBy);
  const rows = [...views]
    .sort((a, b) => direction * ((by(a) > by(b)) - (by(a) < by(b))))
    .map((view) => html("tr", {}, COLUMNS.map(([, key, shown = String]) =>
      html("td", align(key), shown(key(view), view)))));
  const note = "Cycles are those of the longest path; + counts a loop of unknown length once.";
  const failures = DATA.errors.map((error) => html("pre", {}, error));
  byId("summary").replaceChildren(
    ...(failures.length ? [html("section", {}, html("h2", { class: "warn" }, "Not compiling"), failures)] : []),
    html("section", {},
      html("table", {}, html("thead", {}, html("tr", {}, heads)), html("tbody", {}, rows)),
      html("p", { class: "faint" }, note)));
}
