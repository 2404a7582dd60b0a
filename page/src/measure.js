// Picks pixels, by a click or by their numbers, and shows what is measured there.

import { circle } from "./cloud.js";
import { canvas, chosen, cleared, colour, element, help, input, lead, make, table, tell, words } from "./dom.js";
import { holesPixelAt, markHoles } from "./holes.js";
import { ask, onChange, reasonOf } from "./server.js";

/** @import { CloudView } from "./cloud.js" */
/** @import { Pair, Pixel, Plane, Triple } from "./types.js" */
/** @typedef {{borrow: (take: ((point: Triple) => void) | null) => void, mark: (points: Triple[]) => void}} Picker */

/** @type {Record<string, string>} */
const TOOL_HELP = {
  point: "Click a point. Under Holes, click a hole to learn why it is one.",
  distance: "Click two points.",
  plane: "Click the middle of a flat surface.",
};
/** A pointer that moves further has turned the view. */
const MAX_CLICK_PX = 4;

/** @returns {Picker} It lends the clicks to another task, until that gives them back with null. */
export function startMeasure(/** @type {CloudView | null} */ view) {
  /** @type {Pair[]} */
  let picked = [];
  /** @type {((point: Triple) => void) | null} */
  let borrower = null;
  let [captureId, size, turn] = ["", "", 0];

  async function update() {
    const [tool, ownTurn] = [chosen("tool"), ++turn];
    element("tool-help").textContent = TOOL_HELP[tool];
    element("radius-row").hidden = tool !== "plane";
    picked = picked.slice(tool === "distance" ? -2 : -1);
    const result = await measure(tool, picked).catch((error) => ({ nodes: [help(reasonOf(error))], points: [], line: [] }));
    if (ownTurn !== turn) return;
    element("measurement").replaceChildren(...result.nodes);
    view?.mark(result.points, result.line);
    markHoles(picked);
  }

  async function pick(/** @type {Pair | null} */ pixel) {
    if (!pixel) return;
    if (borrower) {
      const { position_m, explanation } = await pixelAt(pixel);
      return position_m ? borrower(position_m) : tell(explanation, "suspect");
    }
    [input("column").valueAsNumber, input("row").valueAsNumber] = pixel;
    picked = picked.length === 1 ? [...picked, pixel] : [pixel];
    await update();
  }

  let pressed = [0, 0];
  element("cloud").onpointerdown = (event) => (pressed = [event.clientX, event.clientY]);
  element("cloud").onclick = (event) => {
    const isClick = Math.hypot(event.clientX - pressed[0], event.clientY - pressed[1]) < MAX_CLICK_PX;
    if (isClick && view) pick(view.pixelAt(event));
  };
  canvas("holes").onclick = (event) => pick(holesPixelAt(event));
  element("pixel-form").onsubmit = (event) => {
    event.preventDefault();
    pick([input("column").valueAsNumber, input("row").valueAsNumber]);
  };
  element("tool").onchange = element("radius").onchange = update;
  onChange(({ capture }) => {
    if ((capture?.id ?? "") === captureId) return;
    // The same pixels are measured again, which shows what a setting does.
    if (JSON.stringify(capture?.size) !== size) picked = [];
    [captureId, size] = [capture?.id ?? "", JSON.stringify(capture?.size)];
    update();
  });
  update();
  return { borrow: (take) => (borrower = take), mark: (points) => view?.mark(points, points) };
}

/** @returns {Promise<Pixel>} */
const pixelAt = async (/** @type {Pair} */ [column, row]) => (await ask(`api/pixel?column=${column}&row=${row}`)).json();

const millimetres = (/** @type {number} */ metres) => `${(1000 * metres).toFixed(3)} mm`;

/**
 * @param {string} tool
 * @param {Pair[]} picked
 * @returns {Promise<{nodes: Node[], points: Triple[], line: Triple[]}>}
 */
async function measure(tool, picked) {
  const pixels = await Promise.all(picked.map(pixelAt));
  const points = pixels.flatMap(({ position_m }) => (position_m ? [position_m] : []));
  const last = pixels.at(-1);
  if (!last) return { nodes: [], points, line: [] };
  if (tool === "distance" && points.length === 2) {
    const steps = points[1].map((coordinate, axis) => coordinate - points[0][axis]);
    const rows = steps.map((step, axis) => [`Along ${"xyz"[axis]}`, millimetres(step)]);
    return { nodes: [table([["Distance", millimetres(Math.hypot(...steps))], ...rows])], points, line: points };
  }
  if (tool === "plane" && points.length === 1) {
    const radiusMm = input("radius").valueAsNumber || 0;
    /** @type {Plane} */
    const plane = await (await ask(`api/plane?column=${picked[0][0]}&row=${picked[0][1]}&radius_mm=${radiusMm}`)).json();
    const rows = [
      ["RMS from the plane", millimetres(plane.rms_mm / 1000)],
      ["Lowest to highest", millimetres(plane.flatness_mm / 1000)],
      ["Tilt to the camera", `${plane.tilt_deg.toFixed(2)}°`],
      ["Points", plane.points.toLocaleString("en")],
    ];
    return { nodes: [table(rows)], points, line: circle(points[0], plane.normal, radiusMm / 1000) };
  }
  return { nodes: describe(last), points, line: [] };
}

function describe(/** @type {Pixel} */ pixel) {
  const rows = (pixel.position_m ?? []).map((coordinate, axis) => ["xyz"[axis], millimetres(coordinate)]);
  if (pixel.snr !== null) rows.push(["SNR", pixel.snr.toFixed(1)]);
  const hole = pixel.reason === "valid" ? [] : [lead("suspect", `${words(pixel.reason)}.`, pixel.explanation)];
  const lines = pixel.levels.length > 1 ? " Each acquisition has a line." : "";
  return [...hole, table(rows), levelChart(pixel), help(`The pixel's level in each frame. At the top it clips.${lines}`)];
}

function levelChart(/** @type {Pixel} */ { levels, patterns, full_scale }) {
  const chart = make("canvas", { className: "chart", width: 640, height: 220, role: "img", ariaLabel: `Levels: ${levels.join("; ")}` });
  const pen = cleared(chart);
  const [step, top, bottom] = [chart.width / patterns.length, 10, chart.height - 34];
  pen.font = "20px system-ui, sans-serif";
  patterns.forEach((kind, frame) => {
    if (kind === patterns[frame - 1]) return;
    pen.fillStyle = colour("line");
    pen.fillRect(frame * step, 0, 2, chart.height);
    pen.fillStyle = colour("quiet");
    pen.fillText(kind === patterns[frame + 1] ? kind : kind[0], frame * step + 6, chart.height - 8);
  });
  for (const acquisition of levels) {
    const line = new Path2D();
    acquisition.forEach((level, frame) => {
      const [x, y] = [(frame + 0.5) * step, bottom - ((bottom - top) * level) / full_scale];
      line.lineTo(x, y);
      pen.fillStyle = colour(level >= full_scale ? "bad" : "accent");
      pen.fillRect(x - 4, y - 4, 8, 8);
    });
    Object.assign(pen, { strokeStyle: colour("accent"), lineWidth: 2 }).stroke(line);
  }
  return chart;
}
