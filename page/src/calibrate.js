// The guided calibration and correction, and the check.

import { button, canvas, cleared, colour, element, help, input, lead, make, sentence, table, tell } from "./dom.js";
import { isFree, onChange, run, server } from "./server.js";

/** @import { Accuracy, Guide, Pair, Solution, State } from "./types.js" */

/** The length of the line for a residual of one pixel, as a share of its image's width. */
const RESIDUAL_SCALE = 0.08;

export function startCalibrate() {
  const board = () => ({
    corners: [input("corners-x").valueAsNumber || 0, input("corners-y").valueAsNumber || 0],
    square_mm: input("square").valueAsNumber || 0,
  });
  const start = (/** @type {Guide["goal"]} */ goal) => {
    element("accuracy").replaceChildren();
    run("guide/start", [goal, board()]);
  };
  button("calibrate").onclick = () => start("calibration");
  button("correct").onclick = () => start("correction");
  button("add-pose").onclick = () => run("guide/add");
  button("drop-pose").onclick = () => run("guide/drop");
  button("solve").onclick = () => run("guide/solve");
  button("cancel").onclick = () => {
    const count = server.state?.guide?.corners.length ?? 0;
    if (count < 3 || confirm(`Throw these ${count} poses away?`)) run("guide/cancel");
  };
  button("save").onclick = async () => {
    const news = await run("guide/save");
    if (news) tell(news.result ? `Wrote ${news.result}. The rig now uses it.` : "It is in use until slcam stops.");
  };
  button("check").onclick = async () => {
    element("accuracy").replaceChildren();
    const news = await run("check", board());
    if (news) showAccuracy(/** @type {Accuracy} */ (news.result));
  };

  let isFirst = true;
  onChange((state) => {
    if (isFirst && state.board) {
      const { corners_x, corners_y, square_mm } = state.board;
      [input("corners-x").valueAsNumber, input("corners-y").valueAsNumber, input("square").valueAsNumber] = [corners_x, corners_y, square_mm];
    }
    isFirst = false;
    showStart(state);
    if (state.guide) showGuide(state.guide, state);
    showOverlay();
  });
  canvas("live-picture").addEventListener("picture", showOverlay);
}

function stateWords(/** @type {State} */ state) {
  if (state.stage === "closed") return "The camera is not there.";
  if (state.stage === "no_rig_file") return "This camera has no rig file yet. Try the rig under Live first.";
  if (state.source === "recording") return "A recording of a board can be checked. Calibrating takes many poses, and so a rig.";
  if (state.stage === "uncalibrated") return "This rig has no calibration that fits it.";
  const when = state.calibrated ? ` on ${new Date(state.calibrated).toLocaleDateString("en-GB", { dateStyle: "long" })}` : "";
  return `This rig was calibrated${when}. Check it from time to time.`;
}

function showStart(/** @type {State} */ state) {
  element("guide-start").hidden = Boolean(state.guide);
  element("guide").hidden = !state.guide;
  element("calibration-state").textContent = stateWords(state);
  const canScan = isFree() && !state.problem && state.stage !== "no_rig_file";
  button("calibrate").disabled = !canScan || state.source === "recording";
  button("check").disabled = !canScan || state.stage !== "calibrated";
  button("correct").disabled = button("calibrate").disabled || button("check").disabled;
  button("add-pose").disabled = !canScan || !state.guide;
}

function showAccuracy(/** @type {Accuracy} */ accuracy) {
  const verdict = accuracy.passed
    ? lead("good", "Passed.", "The rig is still accurate.")
    : lead("bad", "Failed.", `${sentence(accuracy.faults.join("; "))} If the board is flat and true to size, correct the drift.`);
  const rows = [
    ["Largest error", `${accuracy.error_mm.toFixed(3)} mm`],
    ["Scale error", `${accuracy.scale_error_percent.toFixed(3)}%`],
    ["Flatness", `${accuracy.flatness_mm.toFixed(3)} mm`],
    ["Noise", `${accuracy.noise_mm.toFixed(3)} mm`],
    ["The board's distance", `${accuracy.distance_m.toFixed(3)} m`],
  ];
  element("accuracy").replaceChildren(verdict, table(rows));
}

function showGuide(/** @type {Guide} */ guide, /** @type {State} */ state) {
  const count = guide.corners.length;
  element("guide-title").textContent = guide.goal === "calibration" ? "Calibration" : "Correction";
  element("next-step").textContent = guide.next_step;
  element("guide-help").textContent =
    (state.source === "simulator" ? "The simulator moves the board for you." : "Rest the board on something: it must not move.") +
    (count > 0 ? ` The last pose gave ${guide.corners[count - 1].length} corners.` : "");
  for (const id of ["drop-pose", "solve"]) button(id).disabled = !isFree() || count === 0;
  button("save").disabled = !isFree() || !guide.can_save;
  button("cancel").disabled = !isFree();
  const devices = ["Camera", guide.is_stereo ? "Second camera" : "Projector"];
  const maps = devices.flatMap((name, device) => (guide.sizes ? [make("figure", {}, coverage(guide, device), help(name))] : []));
  element("coverage").replaceChildren(...(count > 0 ? maps : [help("The corners of each pose will show here. Cover both images.")]));
  element("solution").replaceChildren(...(guide.solution ? describe(guide.solution, devices) : [help("Solve once the poses are taken.")]));
}

/** One device's image, with every corner so far and, once solved, its residual. */
function coverage(/** @type {Guide} */ guide, /** @type {number} */ device) {
  const { width, height } = guide.sizes?.[device] ?? { width: 1, height: 1 };
  const map = make("canvas", { className: "chart", width: 480, height: Math.round((480 * height) / width) });
  const pen = cleared(map);
  pen.scale(map.width / width, map.width / width);
  guide.corners.forEach((corners, pose) => {
    const isNew = pose === guide.corners.length - 1 && !guide.solution;
    dots(pen, corners.map((corner) => corner[device]), width / 140, colour(isNew ? "good" : "accent"));
  });
  for (const corner of guide.solution?.residuals ?? []) {
    const [[x, y], [right, down]] = corner[device];
    pen.moveTo(x, y);
    pen.lineTo(x + right * RESIDUAL_SCALE * width, y + down * RESIDUAL_SCALE * width);
  }
  Object.assign(pen, { strokeStyle: colour("suspect"), lineWidth: width / 300 }).stroke();
  return map;
}

function describe(/** @type {Solution} */ solution, /** @type {string[]} */ devices) {
  const verdict = solution.flaw ? lead("bad", "Too poor.", sentence(solution.flaw)) : lead("good", "Solved.", sentence(solution.summary));
  const rows = solution.poses.map((pose, index) => [
    `${index + 1}`,
    ...("error" in pose
      ? [make("span", { title: pose.error }, "left out")]
      : [`${pose.distance_m.toFixed(2)} m`, `${pose.tilt_deg.toFixed(0)}°`, ...pose.rms_px.map((px) => `${px.toFixed(2)} px`)]),
  ]);
  const advice = solution.missing.length > 0 ? [help(`It would be better with the board ${solution.missing.join("; ")}.`)] : [];
  return [verdict, ...advice, ...(rows.length > 0 ? [table(rows, ["Pose", "Distance", "Tilt", ...devices])] : [])];
}

/** Draws the corners so far, and where to hold the board next, over the live picture. */
function showOverlay() {
  const { width, height } = canvas("live-picture");
  const pen = cleared(Object.assign(canvas("live-overlay"), { width, height }));
  const guide = server.state?.guide;
  if (!guide) return;
  guide.corners.forEach((corners, pose) => {
    const isNew = pose === guide.corners.length - 1;
    dots(pen, corners.map(([camera]) => camera), width / (isNew ? 220 : 500), colour(isNew ? "good" : "accent"));
  });
  if (!guide.next_pose) return;
  const { place, distance, rotation_deg } = guide.next_pose;
  const [roll, pitch, yaw] = rotation_deg;
  // The rotations are about the camera's axes. The outline is a sketch, in units of the picture's height.
  const turn = new DOMMatrix().rotate(0, 0, yaw).rotate(0, pitch, 0).rotate(roll, 0, 0);
  for (const [x, y] of [[-0.3, -0.2], [0.3, -0.2], [0.3, 0.2], [-0.3, 0.2]]) {
    const corner = turn.transformPoint({ x, y });
    const scale = height / (distance + corner.z);
    pen.lineTo(width * (0.5 + 0.2 * place[0]) + corner.x * scale, height * (0.5 + 0.18 * place[1]) + corner.y * scale);
  }
  pen.closePath();
  pen.setLineDash([width / 80, width / 120]);
  Object.assign(pen, { strokeStyle: colour("suspect"), lineWidth: width / 320 }).stroke();
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Pair[]} centres
 * @param {number} radius
 * @param {string} fill
 */
function dots(pen, centres, radius, fill) {
  const path = new Path2D();
  for (const [x, y] of centres) {
    path.moveTo(x + 0.5, y + 0.5);
    path.arc(x + 0.5, y + 0.5, radius, 0, 2 * Math.PI);
  }
  Object.assign(pen, { fillStyle: fill }).fill(path);
}
