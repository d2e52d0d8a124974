// The dividers between panels, and the theme.

for (const divider of document.querySelectorAll(".divider")) {
  const panel = byId(divider.dataset.resizes);
  // As a share, so that the layout follows the window.
  const resize = (width) =>
    (panel.style.flexBasis = `${Math.max(15, Math.min(80, (100 * width) / panel.parentNode.clientWidth))}%`);
  divider.onpointerdown = (event) => {
    event.preventDefault();
    divider.setPointerCapture(event.pointerId);
  };
  divider.onpointermove = (event) => {
    if (divider.hasPointerCapture(event.pointerId)) resize(event.clientX - panel.getBoundingClientRect().left - 4);
  };
  divider.onkeydown = ({ key }) => {
    const change = { ArrowLeft: -32, ArrowRight: 32 }[key];
    if (change) resize(panel.offsetWidth + change);
  };
  divider.ondblclick = () => (panel.style.flexBasis = "");
}

const setDark = (isDark) => (document.documentElement.dataset.theme = isDark ? "dark" : "light");
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
systemIsDark.onchange = () => setDark(systemIsDark.matches);
setDark(systemIsDark.matches);
byId("theme").onclick = () => setDark(document.documentElement.dataset.theme !== "dark");
