// Lights up, in every pane, the elements that belong to the same source lines.

class Links {
  constructor(onChange) {
    this.onChange = onChange;
    this.panes = new Map(); // a pane -> a place -> its elements there
    this.placesOf = new WeakMap();
    this.places = { hovered: [], pinned: [] };
    this.cursor = null; // the element that was pinned, from which the arrow keys go on
  }

  // Forgets what the pane held, and returns the function that links its new elements.
  open(pane) {
    const members = new Map();
    this.panes.set(pane, members);
    return (node, places) => {
      const known = places.filter(Boolean);
      if (!known.length) return node;
      node.dataset.place = known[0];
      this.placesOf.set(node, known);
      for (const place of known) {
        if (!members.has(place)) members.set(place, []);
        members.get(place).push(node);
        if (this.places.pinned.includes(place)) node.classList.add("pinned");
      }
      return node;
    };
  }

  placesAt(target) {
    return this.placesOf.get(target.closest("[data-place]")) ?? [];
  }

  mark(kind, places) {
    for (const members of this.panes.values()) {
      const nodes = (list) => list.flatMap((place) => members.get(place) ?? []);
      for (const node of nodes(this.places[kind])) node.classList.remove(kind);
      for (const node of nodes(places)) node.classList.add(kind);
    }
    this.places[kind] = places;
    this.onChange(this.places.hovered.length ? this.places.hovered : this.places.pinned);
  }

  // Every pane scrolls to the lines, except that of the element `from`.
  pin(places, from) {
    this.cursor = from;
    this.mark("hovered", []);
    this.mark("pinned", places);
    for (const pane of this.panes.keys()) if (!pane.contains(from ?? null)) this.reveal(pane, places);
  }

  reveal(pane, places) {
    const members = this.panes.get(pane);
    const first = members && places.find((place) => members.has(place));
    if (!first || !pane.classList.contains("pane") || pane.hidden) return;
    const nodes = members.get(first);
    if (!nodes.some((node) => isInView(pane, node))) bringIntoView(pane, nodes[0]);
  }

  // Pins the pane's next or previous linked element, or its first in view if none is pinned.
  step(pane, direction) {
    const nodes = [...pane.querySelectorAll("[data-place]")];
    const from = nodes.indexOf(pane.contains(this.cursor ?? null) ? this.cursor : pane.querySelector(".pinned"));
    const next = from < 0 ? (nodes.find((node) => isInView(pane, node)) ?? nodes[0]) : (nodes[from + direction] ?? nodes[from]);
    if (!next) return;
    this.pin(this.placesAt(next), next);
    if (!isInView(pane, next)) bringIntoView(pane, next, direction > 0 ? 0.75 : 0.25);
  }
}
