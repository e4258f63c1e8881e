// Makes elements. Strings only ever become text nodes, so the user's names and source stay text.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child || child === 0) element.append(child);
  return element;
}

function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function drawing(width, height, description, ...children) {
  return svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": description }, children);
}

function label(x, y, text, style = "") {
  return svg("text", { x, y, class: style }, text);
}

function rectangle(x, y, width, height, style, rx = 3) {
  return svg("rect", { x, y, width, height, rx, class: style });
}

function card(title, explanation, ...children) {
  return html("section", { class: "card" },
    html("h3", {}, title), html("p", { class: "faint" }, explanation), children);
}

function figure(name, value, isPoor = false) {
  return html("div", { class: "figure" },
    html("span", { class: "faint" }, name), html("b", { class: isPoor ? "poor" : "" }, value));
}

function bar(share, colour = "var(--accent)") {
  return html("div", { class: "bar" },
    html("div", { style: `width:${Math.min(share, 1) * 100}%;background:${colour}` }));
}

function themeColour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}

// Has `draw` paint a canvas, in CSS pixels, now and whenever its size or the theme changes. Returns a
// function that paints it again.
function keepPainted(canvas, height, draw) {
  canvas.style.height = `${height}px`;
  const paint = () => {
    const width = canvas.clientWidth;
    if (width === 0) return;
    canvas.width = width * devicePixelRatio;
    canvas.height = height * devicePixelRatio;
    const pen = canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = `12px ${getComputedStyle(canvas).fontFamily}`;
    pen.textBaseline = "middle";
    draw(pen, width);
  };
  new ResizeObserver(paint).observe(canvas);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", paint);
  return paint;
}

// Labels the times from `first` to `last` across `left` to `right`, with a rule down from each.
function drawTimeAxis(pen, first, last, left, right, height) {
  const rough = Math.max(((last - first) * 110) / (right - left), 1);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => power * factor >= rough);
  const [unit, size] = [["s", 1e9], ["ms", 1e6], ["µs", 1e3]].find(([, each]) => last >= each) ?? ["ns", 1];
  const digits = Math.max(Math.ceil(Math.log10(size / step)), 0);
  for (let time = Math.ceil(first / step) * step; time <= last; time += step) {
    const x = Math.round(left + ((time - first) / (last - first)) * (right - left));
    const text = `${(time / size).toFixed(digits)} ${unit}`;
    pen.fillStyle = themeColour("rule");
    pen.fillRect(x, 2, 1, height);
    pen.fillStyle = themeColour("faint");
    if (x + 4 + pen.measureText(text).width <= right) pen.fillText(text, x + 4, 9);
  }
}

// With no text, it is hidden.
function showTooltip(event, text) {
  const tooltip = document.getElementById("tooltip");
  tooltip.hidden = !text;
  if (!text) return;
  tooltip.textContent = text;
  tooltip.style.left = `${Math.max(Math.min(event.clientX + 14, innerWidth - tooltip.offsetWidth - 20), 0)}px`;
  tooltip.style.top = `${Math.min(event.clientY + 16, innerHeight - tooltip.offsetHeight - 4)}px`;
}
