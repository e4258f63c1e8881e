// The page: the run's totals, its timeline, the table of its work, and the kernel that is selected.

const MOST_ROWS = 200;

function workRow(run, attributes, colour, name, total, notes) {
  return html("tr", attributes,
    html("td", { class: "name", title: name }, html("span", { class: "swatch", style: `background:${colour}` }), name),
    html("td", { class: "number" }, formatTime(total)),
    html("td", { style: "width:14%" }, bar(total / (run.kernelTime + sum(run.work.map((work) => work.total))), colour)),
    notes);
}

function kernelRow(run, index, select) {
  const group = run.groups[index];
  const attributes = {
    tabindex: 0,
    "data-group": index,
    click: () => select(index),
    keydown: (event) => event.key === "Enter" && select(index),
  };
  return workRow(run, attributes, kernelColour(index), group.typical.name, group.total, [
    html("td", {}, group.limiter),
    html("td", { class: "faint" }, `${group.launches} · ${group.shape}`),
  ]);
}

function workCard(run, select, markSelected) {
  const body = html("tbody");
  const list = (wanted) => {
    const matches = (name) => name.toLowerCase().includes(wanted.toLowerCase());
    const groups = range(run.groups.length).filter((index) => matches(run.groups[index].typical.name));
    body.replaceChildren();
    fill(body, {}, [
      groups.slice(0, MOST_ROWS).map((index) => kernelRow(run, index, select)),
      groups.length > MOST_ROWS &&
        html("tr", {}, html("td", { class: "faint", colspan: 5 }, `${formatCount(groups.length - MOST_ROWS)} more: filter to find them`)),
      run.work.filter((work) => matches(work.name)).map((work) =>
        workRow(run, {}, `var(--${work.kind})`, work.name, work.total, [html("td"), html("td", { class: "faint" }, work.detail)])),
    ]);
    markSelected();
  };
  list("");
  const section = card("Kernels and copies", "Select a kernel to see it below.",
    html("div", { class: "scroll" }, html("table", { class: "work" },
      html("thead", {}, html("tr", {}, html("th", {}, "Name"), html("th", { class: "number" }, "Time"),
        html("th", {}, "Share"), html("th", {}, "Limited by"), html("th"))),
      body)));
  section.prepend(html("div", { class: "tools" },
    html("input", { type: "search", placeholder: "Filter by name", "aria-label": "Filter by name", input: (event) => list(event.target.value) })));
  return section;
}

function showRun(run) {
  const view = html("div", { id: "kernel" });
  let selected = 0;
  const markSelected = () => {
    for (const row of document.querySelectorAll("[data-group]")) row.ariaSelected = Number(row.dataset.group) === selected;
  };
  const select = (index) => {
    selected = index;
    view.replaceChildren();
    fill(view, {}, kernelView(run, run.groups[index]));
    markSelected();
  };
  const programs = [...new Set(run.programs)];
  const title = programs.slice(0, 3).join(", ") + (programs.length > 3 ? ", …" : "") || "No work reached a GPU";
  document.title = `${title}: Heddle profile`;
  fill(document.body, {}, [
    html("header", {},
      html("div", {},
        html("h1", {}, title),
        html("p", { class: "faint" }, `Predicted by Heddle for ${run.device}, with ${run.cold ? "cold" : "warm"} caches`)),
      figure("whole run", formatTime(run.runTime)),
      figure("in kernels", formatTime(run.kernelTime)),
      figure("launches", formatCount(run.launches))),
    run.caveats.map((text) => html("p", { class: "caveat" }, text)),
    new Timeline(run, select).element(),
    workCard(run, select, markSelected),
    run.advice.length > 0 && adviceCard(run, "What to change between the kernels", run.advice),
    view,
    html("div", { id: "tooltip", hidden: "" }),
  ]);
  if (run.groups.length > 0) select(0);
}
