// The roofline: the most arithmetic that the card can do for each byte of DRAM traffic, and what a kernel did.

const MOST_INTENSITY = 1e5;

function rooflineCard(profile) {
  const { roofline, traffic, nanoseconds } = profile;
  const bytes = traffic.dram_reads + traffic.dram_writes;
  const kinds = ["fp64", "fp32", "fp16", "tensor"]
    .map((name) => ({ name, peak: roofline[name].peak_per_second, operations: roofline[name].operations }))
    .filter((kind) => kind.peak > 0 && (kind.operations > 0 || kind.name === "fp32"));
  const points = kinds.filter((kind) => kind.operations > 0).map((kind) => ({
    name: kind.name,
    intensity: Math.min(kind.operations / Math.max(bytes, 1), MOST_INTENSITY),
    rate: (kind.operations / nanoseconds) * 1e9,
  }));
  const explanation = "Under the slope, memory bounds a kernel; under the flat, arithmetic does. " +
    "Far below both, something else does." +
    (points.some((point) => point.intensity === MOST_INTENSITY) ? " This one barely uses DRAM, and lies further right than is drawn." : "");
  return card("Roofline", explanation, kinds.length > 0 && drawRoofline(kinds, points, roofline.dram_bytes_per_second));
}

function drawRoofline(kinds, points, bandwidth) {
  const [left, right, top, bottom] = [64, 550, 10, 280];
  const decades = (values) => [Math.floor(Math.log10(Math.min(...values))), Math.ceil(Math.log10(Math.max(...values)))];
  const peaks = kinds.map((kind) => kind.peak);
  const across = decades([0.1, (Math.max(...peaks) / bandwidth) * 10, ...points.flatMap(({ intensity }) => [intensity / 1.5, intensity * 1.5])]);
  const up = decades([bandwidth * 10 ** across[0], Math.max(...peaks) * 1.6, ...points.map((point) => point.rate / 1.5)]);
  const place = ([low, high], from, to) => (value) => from + ((Math.log10(value) - low) / (high - low)) * (to - from);
  const [x, y] = [place(across, left, right), place(up, bottom, top)];
  const ticks = ([low, high]) => range(high - low + 1).map((step) => Number(`1e${low + step}`));
  const tickText = (value) => (value < 1 ? `${value}` : formatQuantity(value).replace(/\.0+/, ""));
  const least = 10 ** across[0];
  // Kinds of one peak share a roof.
  const roofs = [...new Set(peaks)].map((peak) => [
    svg("path", { class: "roof", d: `M${left} ${y(least * bandwidth)}L${x(peak / bandwidth)} ${y(peak)}H${right}` }),
    label(right - 4, y(peak) - 4, `${kinds.filter((kind) => kind.peak === peak).map((kind) => kind.name).join(", ")}: ${formatQuantity(peak, "FLOP/s")}`, "end faint"),
  ]);
  return drawing(570, 322, "A roofline chart",
    ticks(across).map((value) => [
      svg("path", { class: "grid", d: `M${x(value)} ${top}V${bottom}` }), label(x(value), bottom + 16, tickText(value), "faint")]),
    ticks(up).map((value) => [
      svg("path", { class: "grid", d: `M${left} ${y(value)}H${right}` }), label(left - 6, y(value) + 4, tickText(value), "end faint")]),
    label((left + right) / 2, 316, `FLOP for each byte of DRAM traffic (peak ${formatQuantity(bandwidth, "B/s")})`, "faint"),
    roofs,
    points.map(({ name, intensity, rate }) => {
      const side = x(intensity) > right - 150 ? -1 : 1;
      return [
        svg("circle", { class: "accent", cx: x(intensity), cy: y(rate), r: 6 }),
        label(x(intensity) + side * 10, y(rate) + 14, `${name}: ${formatQuantity(rate, "FLOP/s")}`, side < 0 ? "end" : "start"),
      ];
    }),
    points.length === 0 && label(right - 10, bottom - 14, "This kernel does no floating-point arithmetic.", "end"));
}
