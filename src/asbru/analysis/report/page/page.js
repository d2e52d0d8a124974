// Chooses what is shown, and answers the pointer and the keyboard.

// An entry is one part of one program on one GPU. A view is an entry with its details unpacked.
const ENTRIES = DATA.programs
  .flatMap((program) => program.parts.map((summary, partIndex) => ({ program, summary, partIndex })))
  .map((entry, index) => ({ ...entry, index }));
const HAS_FOLDER = DATA.failures.length > 0 || ENTRIES.some(({ program }) => program.file !== ENTRIES[0].program.file);
const TITLE = byId("title").textContent;

let current = null; // the ShaderPage that is shown
let tab = "code";

class ShaderPage {
  // `last` is the page of the same program that this one replaces, whose choices carry over.
  constructor(view, last) {
    const { part, summary } = (this.view = view);
    const lastHeat = last?.choseHeat && byId("heat").value;
    const lastPass = last?.view.part.stage === part.stage && last.view.histories[part.stage].passes[byId("pass").selectedIndex];
    const history = view.histories[part.stage];
    const pass = lastPass && lastPass === history.passes[byId("pass").selectedIndex] ? byId("pass").selectedIndex : history.passes.length;
    const sourceScroll = byId("source").scrollTop;

    this.links = new Links((places) => {
      this.markPlot(places);
      byId("status").textContent = describe(view, places);
    });
    this.markPlot = showPressure(view, this.links);
    this.passes = new Passes(history, this.links);
    this.choseHeat = summary.pipelines.some(({ key }) => key === lastHeat);
    byId("heat").replaceChildren(...summary.pipelines.map(({ key, words }) => html("option", { value: key }, words)));
    byId("heat").value = this.choseHeat ? lastHeat : summary.pipelines[part.paths[0].bound[0] ?? 0].key;
    showCycles(view);
    showFacts(view);
    showAdvice(view, this.links);
    showGraph(view, this.links);
    this.showListings(pass);

    for (const pane of document.querySelectorAll(".pane, #sidebar")) pane.scrollTo(0, 0);
    const names = new Set(last?.links.places.pinned.map((place) => String(last.view.places[place])));
    const pinned = view.places.flatMap((place, at) => (names.has(String(place)) ? [at] : []));
    const isSamePart = last?.view.summary.label === summary.label;
    this.links.mark("pinned", isSamePart ? pinned : []);
    if (isSamePart) byId("source").scrollTop = sourceScroll;
    else this.reveal("source");
    this.showTab(tab);
  }

  showListings(pass) {
    const column = byId("heat").selectedIndex;
    this.heat = heatOf(this.view, column);
    showDearest(this.view, column, this.links);
    showSource(this.view, this.heat, column, this.links);
    this.code = showCode(this.view, this.heat, this.links);
    this.passes.show(pass, this.heat);
  }

  showTab(name) {
    tab = name;
    for (const node of document.querySelectorAll("[data-tab]")) node.hidden = node.dataset.tab !== name;
    for (const button of byId("tabs").children) button.setAttribute("aria-current", button.dataset.shows === name);
    if (this.links.places.pinned.length || !byId(name).scrollTop) this.reveal(name);
  }

  // Scrolls a pane to the pinned line, or else to the dearest.
  reveal(id) {
    const dearest = [...this.heat].filter(([place]) => place).sort((a, b) => b[1] - a[1]).map(([place]) => place);
    this.links.reveal(byId(id), [...this.links.places.pinned, ...dearest]);
  }

  // The step under the pointer in the plot, or -1.
  stepAt(event) {
    if (!byId("plot").contains(event.target)) return -1;
    const { left, width } = byId("plot").getBoundingClientRect();
    const count = this.code.steps.length;
    return Math.max(0, Math.min(Math.floor(((event.clientX - left) / width) * count), count - 1));
  }

  placesAt(event) {
    const step = this.stepAt(event);
    return step < 0 ? this.links.placesAt(event.target) : placesIn(stepsOf(this.view.part.nodes).slice(step, step + 1));
  }

  hover(event) {
    const places = this.placesAt(event);
    if (String(places) !== String(this.links.places.hovered)) this.links.mark("hovered", places);
  }

  click(event) {
    const { target } = event;
    const isSelecting = String(getSelection()) && !target.closest("button");
    if (isSelecting || !target.closest("[data-place], [data-step], .pane, #plot")) return;
    const step = target.closest("[data-step]")?.dataset.step ?? this.stepAt(event);
    const block = target.closest(".block");
    if (step >= 0 || block) this.showTab("code");
    this.links.pin(this.placesAt(event), target.closest("[data-place]"));
    if (step >= 0) bringIntoView(byId("code"), this.code.steps[step]);
    if (block) bringIntoView(byId("code"), this.code.nodes[block.dataset.node], 0);
  }

  press(event) {
    const direction = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (event.key === "Escape") this.links.pin([]);
    if (direction && event.target.matches(".pane")) {
      event.preventDefault();
      this.links.step(event.target, direction);
    }
  }
}

function describe(view, places) {
  if (!places.length) return "Click a line, or use \u2191 and \u2193 in a pane, to find it in the others. Esc lets go.";
  const { part, summary } = view;
  const lines = part.lines.filter(({ place }) => places.includes(place));
  const shares = summary.pipelines.flatMap(({ words }, column) => {
    const cycles = lines.reduce((sum, line) => sum + line.cycles[column], 0);
    const percent = Math.round((100 * cycles) / part.paths[0].cycles[column]);
    return cycles ? [`${twoPlaces(cycles)} ${words} cycles (${percent}%)`] : [];
  });
  const what = places.length > 1 ? counted(places.length, "line") : lineName(view, places[0]);
  return `${what}: ${shares.join(", ") || "no cycles in this shader"}`;
}

function showChoices(entry) {
  const kin = ENTRIES.filter(({ program }) => program.file === entry?.program.file);
  const parts = kin.filter(({ program }) => program === entry.program).map((other) => {
    const button = html("button", { "aria-current": other === entry }, other.summary.label);
    button.onclick = () => (location.hash = other.index);
    return button;
  });
  // Another GPU may not split a vertex shader as this one does.
  const stageOf = ({ summary }) => summary.label.split(" ")[0];
  const cores = [...new Set(kin.map(({ program }) => program))].map((program) => {
    const its = kin.filter((other) => other.program === program && stageOf(other) === stageOf(entry));
    const same = its.find(({ summary }) => summary.label === entry.summary.label) ?? its[0];
    return html("option", { value: same.index }, program.core);
  });
  byId("parts").replaceChildren(...parts);
  byId("cores").replaceChildren(...cores);
  byId("cores").value = entry?.index;
  byId("cores").hidden = !entry;
}

// The address names the shader, so links to it and the browser's Back button work.
async function route() {
  const hash = location.hash;
  const first = ENTRIES.find(({ summary }) => summary.label === "fragment") ?? ENTRIES[0];
  const entry = ENTRIES.find(({ index }) => `#${index}` === hash) ?? (HAS_FOLDER ? null : first);
  const details = entry && (await unpack(entry.program.details));
  if (hash !== location.hash) return;
  byId("summary").hidden = Boolean(entry);
  byId("filter").hidden = Boolean(entry) || !ENTRIES.length;
  byId("shader").hidden = !entry;
  byId("back").hidden = !(entry && HAS_FOLDER);
  byId("title").textContent = byId("title").title = entry?.program.file ?? TITLE;
  showChoices(entry);
  scrollTo(0, 0);
  if (!entry) return void (current = null);
  const files = [...new Set([...Object.keys(details.sources), ...details.places.slice(1).map(([file]) => file)])];
  const view = { ...entry, ...details, files, part: details.parts[entry.partIndex] };
  current = new ShaderPage(view, current?.view.program.file === entry.program.file ? current : null);
}

const showPass = (at) => current.passes.show(at, current.heat);
byId("shader").onmousemove = (event) => current.hover(event);
byId("shader").onmouseleave = () => current?.links.mark("hovered", []);
byId("shader").onclick = (event) => current.click(event);
document.onkeydown = (event) => current?.press(event);
byId("heat").onchange = () => {
  current.choseHeat = true;
  current.showListings(byId("pass").selectedIndex);
};
byId("pass").onchange = ({ target }) => showPass(target.selectedIndex);
byId("earlier").onclick = () => showPass(current.passes.neighbour(-1));
byId("later").onclick = () => showPass(current.passes.neighbour(1));
byId("change").onclick = () => current.passes.nextChange();
for (const button of byId("tabs").children) button.onclick = () => current.showTab(button.dataset.shows);
byId("cores").onchange = ({ target }) => (location.hash = target.value);
byId("back").onclick = () => (location.hash = "all");
if (HAS_FOLDER) showFolder(ENTRIES);
window.onhashchange = route;
route();
