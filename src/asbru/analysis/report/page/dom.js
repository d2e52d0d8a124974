// The data, and small tools for making elements.

const DATA = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const most = (numbers) => numbers.reduce((a, b) => Math.max(a, b), 0);
// Ties go to the even digit, as in the text report.
const TWO_PLACES = { minimumFractionDigits: 2, maximumFractionDigits: 2, roundingMode: "halfEven", useGrouping: false };
const twoPlaces = new Intl.NumberFormat("en", TWO_PLACES).format;
const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

// Strings become text nodes, never markup.
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const child of children.flat(2)) node.append(child);
  return node;
}

const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const withLabel = (label, ...children) => html("tr", {}, html("th", {}, label), children);

async function unpack(packed) {
  const bytes = Uint8Array.from(atob(packed), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
}

function row(style, share, ...children) {
  const node = html("div", { class: `row ${style}` }, ...children);
  if (share) node.style.setProperty("--share", share.toFixed(2));
  return node;
}

const showRows = (pane, rows) => pane.replaceChildren(html("div", { class: "rows" }, rows));
const offsetIn = (pane, node) => node.getBoundingClientRect().top - pane.getBoundingClientRect().top;

// Sticky rows cover the pane's edges, so what lies there does not count as in view.
function isInView(pane, node) {
  const offset = offsetIn(pane, node);
  return offset >= 36 && offset <= pane.clientHeight - 40;
}

function bringIntoView(pane, node, share = 1 / 3) {
  pane.scrollTop += offsetIn(pane, node) - pane.clientHeight * share;
}

// A file's name without its folders, unless another of the program's files has the same.
function shortName({ files }, file) {
  const base = (name) => name.split(/[\\/]/).at(-1);
  return files.some((other) => other !== file && base(other) === base(file)) ? file : base(file);
}

function lineName(view, place) {
  const [file, line] = view.places[place];
  return view.files.length > 1 ? `${shortName(view, file)}:${line}` : `line ${line}`;
}
