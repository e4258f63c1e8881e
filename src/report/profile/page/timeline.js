// The timeline. It draws at most one span for each pixel of a track, so its cost does not grow with the run.

const TRACK_HEIGHT = 24;
const AXIS_HEIGHT = 22;
const NAME_WIDTH = 170;
const MOST_TRACKS = 400; // a canvas cannot be much taller
const KERNEL_COLOURS = ["#3563d6", "#6b52d1", "#c2468f", "#2b83b8", "#4b8a35", "#bf6220"];

const kernelColour = (group) => KERNEL_COLOURS[group % KERNEL_COLOURS.length];

function unpackTrack(track) {
  const spans = [];
  let end = 0;
  for (let at = 0; at < track.spans.length; at += 4) {
    const start = end + track.spans[at];
    end = start + track.spans[at + 1];
    spans.push({ start, end, label: track.spans[at + 2], bytes: track.spans[at + 3] });
  }
  return { ...track, spans };
}

function firstEndingAfter(spans, time) {
  let low = 0;
  for (let high = spans.length; low < high;) {
    const middle = (low + high) >> 1;
    if (spans[middle].end < time) low = middle + 1;
    else high = middle;
  }
  return low;
}

class Timeline {
  constructor(run, selectGroup) {
    this.run = run;
    this.tracks = run.tracks.slice(0, MOST_TRACKS).map(unpackTrack);
    this.length = Math.max(1, ...this.tracks.map((track) => track.spans.at(-1).end));
    this.canvas = html("canvas", {
      id: "timeline",
      role: "img",
      "aria-label": "A timeline of the run",
      wheel: (event) => this.turnWheel(event),
      pointerdown: (event) => this.press(event),
      pointermove: (event) => this.move(event),
      pointerleave: (event) => showTooltip(event),
      click: (event) => {
        const group = run.labels[this.spanAt(event)?.label]?.group;
        if (group >= 0 && !this.wasDragged) selectGroup(group);
      },
      dblclick: (event) => this.frame(this.spanAt(event)),
    });
    this.height = AXIS_HEIGHT + this.tracks.length * TRACK_HEIGHT;
    this.paint = keepPainted(this.canvas, this.height, (pen, width) => this.draw(pen, width));
    this.frameGpuWork();
  }

  element() {
    const button = (text, title, click) => html("button", { title, click }, text);
    const zoom = (factor) => () => this.zoom(factor, (this.first + this.last) / 2);
    const hidden = this.run.tracks.length - this.tracks.length;
    const section = card("Timeline",
      "Ctrl and the wheel zooms, dragging pans, a double click frames a span, and a click selects a kernel." +
        (hidden > 0 ? ` ${formatCount(hidden)} more tracks are left out: --trace has them all.` : ""),
      html("div", { class: "scroll" }, this.canvas));
    section.prepend(html("div", { class: "tools" },
      button("+", "Zoom in", zoom(0.5)), button("−", "Zoom out", zoom(2)),
      button("GPU work", "Frame the work of the GPUs", () => this.frameGpuWork()),
      button("All", "Show the whole run", () => this.show(0, this.length))));
    return section;
  }

  show(first, last) {
    const shown = Math.min(Math.max(last - first, 100), this.length);
    this.first = Math.max(Math.min(first, this.length - shown), 0);
    this.last = this.first + shown;
    this.paint();
  }

  zoom(factor, time) {
    this.show(time - (time - this.first) * factor, time + (this.last - time) * factor);
  }

  frame(span) {
    if (!span) return this.show(0, this.length);
    const margin = (span.end - span.start) * 0.03;
    this.show(span.start - margin, span.end + margin);
  }

  frameGpuWork() {
    const tracks = this.tracks.filter((track) => track.name.startsWith("GPU"));
    this.frame(tracks.length > 0 && {
      start: Math.min(...tracks.map((track) => track.spans[0].start)),
      end: Math.max(...tracks.map((track) => track.spans.at(-1).end)),
    });
  }

  get timePerPixel() {
    return (this.last - this.first) / Math.max(this.canvas.clientWidth - NAME_WIDTH, 1);
  }

  timeAt(event) {
    return this.first + (event.offsetX - NAME_WIDTH) * this.timePerPixel;
  }

  spanAt(event) {
    const track = this.tracks[Math.floor((event.offsetY - AXIS_HEIGHT) / TRACK_HEIGHT)];
    if (!track || event.offsetX < NAME_WIDTH) return undefined;
    const time = this.timeAt(event);
    const near = (slack) => {
      const span = track.spans[firstEndingAfter(track.spans, time - slack)];
      return span?.start <= time + slack ? span : undefined;
    };
    return near(0) ?? near(2 * this.timePerPixel);
  }

  turnWheel(event) {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    this.zoom(Math.exp(Math.max(Math.min(event.deltaY, 50), -50) / 100), this.timeAt(event));
  }

  press(event) {
    this.canvas.setPointerCapture(event.pointerId);
    this.grip = { x: event.offsetX, time: this.timeAt(event) };
    this.wasDragged = false;
  }

  move(event) {
    if (event.buttons === 0 || !this.grip) return showTooltip(event, this.describe(this.spanAt(event)));
    this.wasDragged ||= Math.abs(event.offsetX - this.grip.x) > 3;
    const shift = this.grip.time - this.timeAt(event);
    this.show(this.first + shift, this.last + shift);
  }

  describe(span) {
    if (!span) return "";
    const { kind, kindName, name } = this.run.labels[span.label];
    const length = span.end - span.start;
    return `${name.slice(0, 300)}\n${kindName}: ${formatTime(length)}, from ${formatTime(span.start)}` +
      (span.bytes > 0 ? `\n${formatQuantity(span.bytes, "B")} at ${formatRate(span.bytes, length)}` : "") +
      (kind === "library" ? "\nIts time is an estimate." : "");
  }

  draw(pen, width) {
    drawTimeAxis(pen, this.first, this.last, NAME_WIDTH, width, this.height);
    const colours = new Map(["copy", "fill", "library", "migration", "host_function", "call", "range"]
      .map((kind) => [kind, themeColour(kind)]));
    const colourOf = ({ kind, group }) => (group >= 0 ? kernelColour(group) : colours.get(kind) ?? colours.get("call"));
    const faint = themeColour("faint");
    this.tracks.forEach((track, row) => {
      const top = AXIS_HEIGHT + row * TRACK_HEIGHT;
      const above = this.tracks[row - 1];
      if (above?.name !== track.name || above.process !== track.process) {
        const process = this.run.programs.length > 1 ? `${this.run.programs[track.process].slice(0, 12)}: ` : "";
        pen.fillStyle = faint;
        pen.fillText(process + track.name, 0, top + TRACK_HEIGHT / 2, NAME_WIDTH - 8);
      }
      this.drawSpans(pen, track.spans, top, width, colourOf);
    });
  }

  drawSpans(pen, spans, top, width, colourOf) {
    const scale = this.timePerPixel;
    for (let at = firstEndingAfter(spans, this.first); spans[at]?.start <= this.last;) {
      const span = spans[at];
      const text = this.run.labels[span.label];
      const left = Math.max(NAME_WIDTH + (span.start - this.first) / scale, NAME_WIDTH);
      const right = Math.min(NAME_WIDTH + (span.end - this.first) / scale, width);
      const room = right - left;
      pen.fillStyle = colourOf(text);
      if (room < 4) {
        pen.fillRect(Math.floor(left), top + 2, Math.max(Math.round(room), 1), TRACK_HEIGHT - 4);
      } else {
        pen.beginPath();
        pen.roundRect(left, top + 2, room - 1, TRACK_HEIGHT - 4, 3);
        pen.fill();
      }
      if (room > 36) this.drawName(pen, (text.kind === "library" ? "≈ " : "") + text.name, left, top, room);
      at = Math.max(at + 1, firstEndingAfter(spans, this.first + (Math.floor(right) + 1 - NAME_WIDTH) * scale));
    }
  }

  drawName(pen, name, left, top, room) {
    let text = name.slice(0, room / 5);
    while (pen.measureText(text).width > room - 18) text = text.slice(0, -1);
    pen.fillStyle = "#fff";
    pen.fillText(text === name ? text : `${text}…`, left + 5, top + TRACK_HEIGHT / 2 + 0.5);
  }
}
