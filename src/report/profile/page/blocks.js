// Blocks on SMs over time. Each SM is a band, in which the blocks that it holds at once lie above each other.

function blocksCard(profile) {
  const title = "Blocks on SMs";
  if (profile.blocks.length === 0) return card(title, "They are kept only for the longest kernels: profile this one with --kernel.");
  const slotEnds = new Map();
  const blocks = profile.blocks.map(([block, sm, start, end]) => {
    if (!slotEnds.has(sm)) slotEnds.set(sm, []);
    const ends = slotEnds.get(sm);
    const free = ends.findIndex((time) => time <= start);
    const slot = free < 0 ? ends.length : free;
    ends[slot] = end;
    return { block, sm, start, end, slot };
  });
  const sms = [...slotEnds.keys()].sort((a, b) => a - b);
  const slots = Math.max(...[...slotEnds.values()].map((ends) => ends.length));
  const [left, top, height] = [56, 20, 330];
  const band = Math.min((height - top) / sms.length, slots * 24);
  const slotHeight = (band > 8 ? band - 3 : band) / slots;
  const length = Math.max(profile.nanoseconds, ...blocks.map((block) => block.end));
  const topOf = ({ sm, slot }) => top + sms.indexOf(sm) * band + slot * slotHeight;

  const canvas = html("canvas", {
    role: "img",
    "aria-label": title,
    pointerleave: (event) => showTooltip(event),
    pointermove: (event) => {
      const time = ((event.offsetX - left) / (canvas.clientWidth - left)) * length;
      const found = blocks.find((each) => each.start <= time && time <= each.end &&
        topOf(each) <= event.offsetY && event.offsetY < topOf(each) + Math.max(slotHeight, 1));
      showTooltip(event, found && `block ${found.block} on SM ${found.sm}\n${formatTime(found.end - found.start)}, from ${formatTime(found.start)}`);
    },
  });
  keepPainted(canvas, height, (pen, width) => {
    drawTimeAxis(pen, 0, length, left, width, height);
    pen.fillStyle = themeColour("faint");
    const stride = Math.ceil(20 / band);
    sms.forEach((sm, row) => row % stride === 0 && pen.fillText(`SM ${sm}`, 0, top + (row + 0.5) * band));
    const scale = (width - left) / length;
    for (const block of blocks) {
      pen.fillStyle = `hsl(${190 + (block.block / profile.sampling.blocks) * 140} 55% 54%)`;
      const wide = (block.end - block.start) * scale;
      pen.fillRect(left + block.start * scale, topOf(block), wide > 3 ? wide - 1 : wide, slotHeight > 3 ? slotHeight - 1 : slotHeight);
    }
  });
  const { blocks: all, sms: allSms } = profile.sampling;
  return card(title, `${formatCount(blocks.length)} of ${formatCount(all)} blocks are shown, on ${sms.length} of ${allSms} SMs. The first of the grid are blue, and the last are pink.`, canvas);
}
