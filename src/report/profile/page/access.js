// A kernel's most wasteful accesses: one warp's 32 lanes, wired to the sectors or banks that they touch.

const COLUMN = 36;
const ACCESS_LEFT = 44;
const ACCESS_WIDTH = ACCESS_LEFT + 32 * COLUMN;
const TARGET_TOP = 104;

const columnAt = (index) => ACCESS_LEFT + index * COLUMN;
const activeLanes = (access) => range(32).filter((lane) => (access.lanes >>> lane) & 1);

// `targetOf` gives where across the drawing an address is.
function drawLanes(access, targetOf) {
  const active = activeLanes(access);
  return [
    label(0, 18, "lane", "start faint"),
    active.map((lane) => {
      const [from, to] = [columnAt(lane) + 15, targetOf(access.addresses[lane])];
      return svg("path", { class: "wire", d: `M${from} 26C${from} 70 ${to} 60 ${to} ${TARGET_TOP}` });
    }),
    range(32).map((lane) => svg("g", { opacity: active.includes(lane) ? 1 : 0.3 },
      svg("title", {}, active.includes(lane) ? `byte ${formatCount(access.addresses[lane])}` : "inactive"),
      rectangle(columnAt(lane), 2, 30, 24, "box", 5), label(columnAt(lane) + 15, 18, lane))),
  ];
}

function accessCard(run, access, title, finding, picture) {
  const { place, text } = sourceLine(run, access);
  return card(`${title}: a ${access.is_store ? "store" : "load"} of ${access.bytes_per_lane} bytes a lane`,
    [finding, html("br"), html("span", { class: "code" }, `${place}  ${text.trim()}`)],
    html("div", { class: "wide" }, picture));
}

function globalAccessCard(run, access) {
  const addresses = [...new Set(activeLanes(access).map((lane) => access.addresses[lane]))];
  const sectorOf = (address) => Math.floor(address / 32);
  const sectors = [...new Set(addresses.map(sectorOf))].sort((a, b) => a - b);
  const pitch = Math.min((32 * COLUMN) / sectors.length, 144);
  const width = pitch - 6;
  const startOf = (index) => ACCESS_LEFT + (32 * COLUMN - pitch * sectors.length) / 2 + index * pitch;
  const placeOf = (address) => startOf(sectors.indexOf(sectorOf(address))) + ((address % 32) / 32) * width;
  const used = (Math.min(access.bytes_per_lane, 32) / 32) * width;
  return accessCard(run, access, "Worst global access",
    `The warp touches ${access.actual} sectors of 32 bytes, where ${access.ideal} would do. Green bytes are used; red ones are moved for nothing.`,
    drawing(ACCESS_WIDTH, TARGET_TOP + 50, "Lanes against sectors",
      drawLanes(access, (address) => placeOf(address) + used / 2),
      label(0, TARGET_TOP + 44, "sector", "start faint"),
      sectors.map((sector, index) => [
        svg("g", { opacity: 0.3 }, rectangle(startOf(index), TARGET_TOP, width, 28, "poor", 2)),
        label(startOf(index) + width / 2, TARGET_TOP + 44, sector < 1e5 ? sector : formatQuantity(sector).replace(/\.\d+| /g, ""), "faint small"),
      ]),
      addresses.map((address) => rectangle(placeOf(address), TARGET_TOP, used, 28, "good", 1))));
}

function sharedAccessCard(run, access) {
  const words = range(32).map(() => new Set());
  for (const lane of activeLanes(access)) {
    const first = Math.floor(access.addresses[lane] / 4);
    for (const step of range(Math.ceil(access.bytes_per_lane / 4))) words[(first + step) % 32].add(first + step);
  }
  const deepest = Math.max(...words.map((bank) => bank.size));
  const rise = Math.min(130 / deepest, 18);
  return accessCard(run, access, "Worst shared access",
    `The warp needs ${access.actual} passes, where ${access.ideal} would do. A bank serves one word in each; red words wait their turn.`,
    drawing(ACCESS_WIDTH, TARGET_TOP + 30 + deepest * rise, "Lanes against banks",
      drawLanes(access, (address) => columnAt(Math.floor(address / 4) % 32) + 15),
      label(0, TARGET_TOP + 16, "bank", "start faint"),
      words.map((bank, index) => [
        rectangle(columnAt(index), TARGET_TOP, 30, 24, "well", 5),
        label(columnAt(index) + 15, TARGET_TOP + 16, index, bank.size > 0 ? "" : "faint"),
        range(bank.size).map((turn) =>
          rectangle(columnAt(index), TARGET_TOP + 28 + turn * rise, 30, rise - 1, turn < access.ideal ? "good" : "poor", 1)),
      ])));
}
