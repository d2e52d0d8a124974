// The three listings: source, NIR and machine code.

const KEYWORDS =
  "if|else|for|while|do|return|break|continue|discard|switch|case|default|struct|const|uniform|" +
  "buffer|shared|in|out|inout|attribute|varying|layout|flat|precision|highp|mediump|lowp|void|" +
  "bool|u?int|float|[biu]?vec[234]|mat[234](?:x[234])?|[iu]?(?:sampler|image)[23CB]\\w+";
const TOKEN = new RegExp(
  `(//.*|/\\*[^]*?(?:\\*/|(?![^])))|(^[ \\t]*#[ \\t]*\\w+|\\b(?:${KEYWORDS})\\b)|(\\b\\d[\\w.]*)`, "gm");

// The whole file is scanned at once, since a comment may run over several lines.
function colouredLines(lines) {
  const text = lines.join("\n");
  const shown = [[]];
  const add = (piece, style) =>
    piece.split("\n").forEach((part, at) => {
      if (at) shown.push([]);
      shown.at(-1).push(style ? html("span", { class: style }, part) : part);
    });
  let done = 0;
  for (const found of text.matchAll(TOKEN)) {
    add(text.slice(done, found.index));
    add(found[0], found[1] ? "faint" : found[2] ? "keyword" : "number");
    done = found.index + found[0].length;
  }
  add(text.slice(done));
  return shown;
}

function row(style, share, ...children) {
  const node = html("div", { class: `row ${style}` }, ...children);
  if (share) node.style.setProperty("--share", share.toFixed(2));
  return node;
}

const showRows = (pane, rows) => pane.replaceChildren(html("div", { class: "rows" }, rows));

// For each place, its cycles on the pipeline as a share of the dearest line's.
function heatOf({ stage, part }, pipeline) {
  const column = stage.pipelines.indexOf(pipeline);
  const dearest = most(part.lines.map(([, cycles]) => cycles[column])) || 1;
  return new Map(part.lines.map(([place, cycles]) => [place, cycles[column] / dearest]));
}

function showSource({ program, stage, part }, heat, links) {
  const link = links.open(byId("source"));
  const used = stage.pipelines.map((name) => part.cost.total[name] > 0);
  const amounts = (cycles) => cycles.map((value) => (value ? twoPlaces(value) : ""));
  const total = amounts(stage.pipelines.map((name) => part.cost.total[name]));
  const width = Math.max(6, 1 + most(total.map((text) => text.length)));
  const cells = (texts, live) =>
    [...texts.filter((_, at) => used[at]), live].map((text) => text.padStart(width)).join("") + " ";
  const costs = new Map(part.lines.map(([place, cycles, live]) =>
    [place, cells(amounts(cycles), String(live || ""))]));
  const blank = cells(stage.pipelines.map(() => ""), "");
  const line = (place, number, text) =>
    link(
      row("", heat.get(place),
        html("span", { class: "figures" }, costs.get(place) ?? blank),
        html("span", { class: "faint" }, `${String(number).padStart(5)}  `), text),
      [place]);

  const rows = [row("title sticky", 0, cells(stage.pipelines.map((name) => DATA.letters[name]), "Live"))];
  const files = placesByFile(program);
  for (const [file, places] of files) {
    const text = program.sources[file];
    if (files.size > 1 || !text) rows.push(row("title", 0, blank, html("b", {}, file)));
    const numbers = text ? text.map((_, at) => at + 1) : [...places.keys()].sort((a, b) => a - b);
    const shown = colouredLines(text ?? []);
    for (const number of numbers) rows.push(line(places.get(number), number, shown[number - 1] ?? ""));
  }
  if (part.lines.some(([place, cycles]) => !place && most(cycles))) {
    rows.push(line(0, "", html("span", { class: "faint" }, "(code that belongs to no line)")));
  }
  rows.push(row("title", 0, html("b", {}, cells(total, "")), "       total"));
  showRows(byId("source"), rows);
}

function placesByFile(program) {
  const files = new Map(Object.keys(program.sources).map((file) => [file, new Map()]));
  program.places.forEach(([file, line], place) => {
    if (place && !files.has(file)) files.set(file, new Map());
    if (place) files.get(file).set(line, place);
  });
  return files;
}

// A pass that changed nothing has no rows of its own.
async function nirRows(passes, index) {
  const [, packed] = passes.slice(0, index + 1).findLast(([, rows]) => rows);
  const bytes = Uint8Array.from(atob(packed), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
}

function showNir(rows, heat, links) {
  const link = links.open(byId("nir"));
  const narrow = (text) => text.replace(/^ +/, (indent) => indent.slice(indent.length / 2));
  showRows(byId("nir"), rows.map(([place, text]) =>
    link(row(place ? "" : "faint", place && heat.get(place), narrow(text)), [place])));
}

// Returns the first row of each node, and of each step.
function showCode({ program, part }, heat, links) {
  const link = links.open(byId("code"));
  const [title, hint] = program.code_title;
  byId("code-title").replaceChildren(`${title} `, html("small", {}, hint));
  const operation = ([place, text]) =>
    link(row(/^.?NOP/.test(text) ? "faint" : "", place && heat.get(place), text), [place]);
  const rows = [];
  const starts = { nodes: [], steps: [] };
  for (const [label, header, steps] of part.nodes) {
    const first = rows.length;
    if (label) rows.push(row("title", 0, html("b", {}, label), ` ${header}`));
    for (const [operations] of steps) {
      rows.push(...operations.map(operation));
      starts.steps.push(rows.at(-operations.length));
    }
    starts.nodes.push(rows[first]);
  }
  showRows(byId("code"), rows);
  return starts;
}
