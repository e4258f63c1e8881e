// The source, with what each line cost.

const CONTEXT_LINES = 3;

const sourceOf = (run, file) => run.sources.find((source) => source.file === file);
const lineAnchor = (run, { file, line }) => `line-${run.sources.indexOf(sourceOf(run, file))}-${line}`;

function sourceLine(run, { file, line }) {
  const source = sourceOf(run, file);
  return { place: source ? `${source.path}:${line}` : `line ${line} of the PTX`, text: source?.lines[line] ?? "" };
}

function costCells(run, line, allCycles) {
  const cell = (text, style = "") => html("td", { class: `number ${style}` }, text);
  if (!line) return range(7).map(() => cell(""));
  const perRequest = (cost) =>
    cell(cost.requests > 0 ? (cost.actual / cost.requests).toFixed(1) : "", cost.actual > 1.3 * cost.ideal ? "poor" : "");
  const share = sum(line.stalls) / Math.max(allCycles, 1);
  const lanes = line.lane_instructions / line.instructions;
  return [
    html("td", {}, bar(share)),
    cell(formatShare(share)),
    html("td", { class: "faint" }, share >= 0.005 && run.stalls[line.stalls.indexOf(Math.max(...line.stalls))].name),
    cell(formatQuantity(line.instructions)),
    cell(line.instructions > 0 ? lanes.toFixed(1) : "", lanes < 24 ? "poor" : ""),
    perRequest(line.global),
    perRequest(line.shared),
  ];
}

function fileRows(run, group, file) {
  const { lines, stalls } = group.typical.profile;
  const source = sourceOf(run, file);
  const costs = new Map(lines.filter((line) => line.file === file).map((line) => [line.line, line]));
  const near = [...costs.keys()].flatMap((line) =>
    (line === 0 ? 0 : range(2 * CONTEXT_LINES + 1).map((step) => line + step - CONTEXT_LINES)));
  const shown = [...new Set(near)].filter((line) => costs.has(line) || source?.lines[line] !== undefined).sort((a, b) => a - b);
  return [
    html("tr", { class: "file" },
      html("td", { colspan: 9 },
        source?.path ?? "Lines of the PTX: compile with -lineinfo, or Numba's lineinfo=True, to see the source")),
    shown.map((line, index) => {
      const isAdvised = group.advice.some((advice) => advice.file === file && advice.line === line);
      const isAfterGap = index > 0 && shown[index - 1] !== line - 1;
      const text = line === 0 ? "(code that the compiler gave no line)" : source?.lines[line] ?? "";
      return html("tr", { id: lineAnchor(run, { file, line }), class: `${isAdvised ? "advised" : ""} ${isAfterGap ? "after-gap" : ""}` },
        html("td", { class: "number faint code" }, line > 0 && line),
        html("td", { class: "text code", title: text }, text),
        costCells(run, costs.get(line), sum(stalls)));
    }),
  ];
}

function sourceCard(run, group) {
  const files = [...new Set(group.typical.profile.lines.map((line) => line.file))];
  return card("Source", "Time counts at the line that a warp waits to run, which for a load is the line that uses its value. " +
    "Sectors and passes are for each request.",
    html("div", { class: "scroll" }, html("table", { class: "source" },
      html("tr", {}, html("th"), html("th"), html("th", { colspan: 2 }, "Warps' time"), html("th", {}, "Mostly"),
        ["Instructions", "Lanes", "Sectors", "Passes"].map((name) => html("th", { class: "number" }, name))),
      files.map((file) => fileRows(run, group, file)))));
}
