// A diagram of the GPU, with the bytes that crossed each link.

function trafficCard(run, profile) {
  const { traffic, metrics, nanoseconds } = profile;
  const most = Math.max(1, ...Object.values(traffic));
  const busy = (key) => profile.utilisation[run.units.findIndex((unit) => unit.key === key)];
  const hits = (metric) => (metric in metrics ? `${formatShare(metrics[metric] / 100)} hits` : "");

  const arrow = (from, to, y, bytes, what) => {
    const half = bytes > 0 ? 1 + 7 * Math.sqrt(bytes / most) : 0.6;
    const neck = to + Math.sign(from - to) * (8 + half);
    const text = bytes > 0 ? `${what} ${formatQuantity(bytes, "B")} · ${formatRate(bytes, nanoseconds)}` : `${what} 0`;
    return [
      svg("path", {
        class: bytes > 0 ? "accent" : "faint",
        opacity: bytes > 0 ? 0.85 : 0.4,
        d: `M${from} ${y - half}H${neck}v-4L${to} ${y}L${neck} ${y + half + 4}v-4H${from}Z`,
      }),
      label((from + to) / 2, y - half - 7, text, bytes > 0 ? "" : "faint"),
    ];
  };
  const link = (near, far, y, [inward, outward], words) =>
    [arrow(far, near, y - 18, inward, words[0]), arrow(near, far, y + 26, outward, words[1])];
  const part = (x, y, width, height, name, note, share) => {
    const [centre, middle] = [x + width / 2, y + height / 2];
    if (share === undefined) return [rectangle(x, y, width, height, "box", 8), label(centre, middle, name, "title"), label(centre, middle + 17, note, "faint")];
    return [
      rectangle(x, y, width, height, "box", 8),
      label(centre, middle - 20, name, "title"),
      label(centre, middle - 3, note, "faint"),
      rectangle(x + 16, middle + 9, width - 32, 7, "well"),
      rectangle(x + 16, middle + 9, (width - 32) * Math.min(share, 1), 7, share > 0.7 ? "poor" : "accent"),
      label(centre, middle + 33, `${formatShare(share)} busy`),
    ];
  };

  const loads = traffic.global_loads + traffic.local_loads + traffic.texture_loads;
  const stores = traffic.global_stores + traffic.local_stores;
  return card("Traffic", "Bytes on each link over the whole launch. Global, local and texture accesses go through L1.",
    html("div", { class: "wide" }, drawing(1190, 300, "A diagram of the GPU's memory",
      [12, 6, 0].map((shift) => rectangle(1 + shift, 13 - shift, 500, 286, "well", 10)),
      label(16, 35, `${profile.sampling.sms} SMs`, "start title"),
      part(16, 48, 120, 238, "Warps", "issue slots", busy("issue")),
      part(366, 48, 120, 112, "L1", hits("l1tex__t_sector_hit_rate.pct"), busy("l1")),
      part(366, 174, 120, 112, "Shared", "memory"),
      part(722, 48, 120, 238, "L2", hits("lts__t_sector_hit_rate.pct"), busy("l2")),
      part(1068, 48, 120, 112, "DRAM", "", busy("dram")),
      part(1068, 174, 120, 112, "Host", "over PCIe"),
      link(140, 362, 104, [loads, stores], ["loads", "stores"]),
      link(140, 362, 230, [traffic.shared_loads, traffic.shared_stores], ["loads", "stores"]),
      link(517, 718, 104, [traffic.l2_to_sm, traffic.sm_to_l2], ["reads", "writes"]),
      label(617, 165, `crossbar: ${formatShare(busy("crossbar"))} busy`, "faint"),
      link(846, 1064, 104, [traffic.dram_reads, traffic.dram_writes], ["reads", "writes"]),
      link(846, 1064, 230, [traffic.host_reads, traffic.host_writes], ["reads", "writes"]))));
}
