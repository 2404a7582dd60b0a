// The last capture: its cloud or its holes, and its verdict.

import { CloudView, RAMP, SNR_RANGE } from "./cloud.js";
import { button, canvas, chosen, element, find, help, lead, make, percent, sentence, table, tell, words } from "./dom.js";
import { showHoles } from "./holes.js";
import { startMeasure } from "./measure.js";
import { ask, isFree, onChange, reasonOf, refresh, run, server } from "./server.js";

/** @import { Capture, Schema, State } from "./types.js" */

const VERDICTS = {
  good: "Nothing was found wrong.",
  suspect: "The points that remain are right, but something has cost many others, or precision.",
  bad: "Many points would be wrong, so there is no cloud.",
};

/** The images of one capture, each fetched when it is first needed. */
const fetched = { id: "", images: /** @type {Map<string, Promise<ArrayBuffer>>} */ (new Map()) };
/** The capture whose points the 3-D view has, and what is on show or on its way. */
const shown = { pointsOf: "", wanted: "", box: "" };
/** @type {CloudView | null} */
let view = null;

/** Returns what the tuning needs to pick points with. */
export function startCapture(/** @type {Schema} */ schema) {
  try {
    view = new CloudView(element("cloud"));
  } catch {
    // Without WebGL, the picture of the holes still serves.
  }
  const picker = startMeasure(view);
  button("capture").onclick = () => run("capture");
  button("reset-view").onclick = () => view?.reset();
  element("shading").onchange = refresh;
  element("cloud").addEventListener("draw", showScale);
  onChange((state) => {
    button("capture").disabled = !isFree() || whyNoCapture(state) !== "";
    find("shading", HTMLFieldSetElement).disabled = !state.capture?.has_points || !view;
    button("reset-view").disabled = shading() === "holes" || !state.capture;
    element("cloud-empty").textContent = emptyWords(state);
    showReport(state.capture, schema);
    showImages(state.capture, schema).catch((error) => {
      // A newer capture has replaced it, or else the next change tries again.
      if (server.state?.capture?.id === state.capture?.id) tell(reasonOf(error), "bad");
      Object.assign(shown, { wanted: "" });
      fetched.id = "";
    });
    const box = JSON.stringify(state.box_corners_m);
    if (box !== shown.box) view?.showBox(state.box_corners_m);
    shown.box = box;
  });
  return picker;
}

function whyNoCapture(/** @type {State} */ state) {
  if (state.problem) return "The camera is not there.";
  if (state.guide) return "A calibration is in progress. Save it or cancel it first.";
  if (state.stage === "no_rig_file") return "This camera has no rig file yet. Try the rig under Live.";
  if (state.stage === "uncalibrated") return "A cloud needs a calibration. Make one under Calibrate.";
  return "";
}

function emptyWords(/** @type {State} */ state) {
  if (!state.capture) return whyNoCapture(state) || (isFree() ? "There is no capture yet. Press C to take one." : "");
  const isEmpty = shading() !== "holes" && !state.capture.report.pixels.valid;
  return isEmpty ? "No point is left. Holes shows why." : "";
}

/** A bad capture has only its holes to show. */
function shading() {
  return view && server.state?.capture?.has_points ? chosen("shading") : "holes";
}

function image(/** @type {Capture} */ capture, /** @type {string} */ name) {
  if (fetched.id !== capture.id) Object.assign(fetched, { id: capture.id, images: new Map() });
  const pending = fetched.images.get(name) ?? ask(`api/cloud/${capture.id}/${name}`).then((it) => it.arrayBuffer());
  fetched.images.set(name, pending);
  return pending;
}

async function showImages(/** @type {Capture | null} */ capture, /** @type {Schema} */ schema) {
  const kind = shading();
  const wanted = `${capture?.id} ${kind}`;
  if (wanted === shown.wanted) return;
  shown.wanted = wanted;
  const names = { holes: ["colours", "reasons"], snr: ["points", "snr"], normals: ["points", "normals"] }[kind] ?? ["points"];
  const [first, second] = capture ? await Promise.all(names.map((name) => image(capture, name))) : [];
  if (wanted !== shown.wanted) return;

  canvas("holes").hidden = !capture || kind !== "holes";
  if (capture && kind !== "holes") {
    if (shown.pointsOf !== capture.id) view?.show(capture, first);
    view?.shade(kind, second ?? null);
    shown.pointsOf = capture.id;
  } else {
    view?.hide();
    shown.pointsOf = "";
    if (capture) showHoles(capture.size, new Uint8Array(first), new Uint8Array(second), schema);
  }
  element("stage").dataset.shows = capture ? wanted : "";
  showScale();
}

function showScale() {
  const range = server.state?.capture?.depth_range_m;
  if (!view || !range || !shown.pointsOf) return element("scale").replaceChildren();
  const ramp = (/** @type {string[]} */ colours) => {
    const bar = make("span", { className: "ramp" });
    bar.style.background = `linear-gradient(to right, ${colours.join()})`;
    return bar;
  };
  const colours = {
    depth: [`${range[0].toFixed(3)} m`, ramp([...RAMP].reverse()), `${range[1].toFixed(3)} m`],
    snr: [`SNR ${SNR_RANGE[0]}`, ramp(RAMP), `${SNR_RANGE[1]}`],
    normals: ["Red faces right, green up, blue the camera"],
  }[shading()];
  // The longest round length that fits.
  const mostMm = 1000 * 100 * view.metresPerPx;
  const decade = 10 ** Math.floor(Math.log10(mostMm));
  const lengthMm = decade * ([5, 2].find((factor) => factor * decade <= mostMm) ?? 1);
  const ruler = make("span", { className: "ruler" });
  ruler.style.width = `${lengthMm / 1000 / view.metresPerPx}px`;
  element("scale").replaceChildren(...(colours ?? []), ruler, `${Number(lengthMm.toPrecision(1))} mm`);
}

function showReport(/** @type {Capture | null} */ capture, /** @type {Schema} */ schema) {
  if (!capture) {
    element("verdict").replaceChildren(help("Every capture is judged before a robot may use it."));
    return element("reasons").replaceChildren(help("This will count the points, and the causes of the holes."));
  }
  const { verdict, findings, pixels } = capture.report;
  const messages = findings.map(({ message }) => make("p", {}, sentence(message)));
  element("verdict").replaceChildren(lead(verdict, `${words(verdict)}.`, VERDICTS[verdict]), ...messages);
  const rows = schema.reasons.filter(({ name }) => pixels[name] > 0).map(({ name, explanation, colour }) => {
    const swatch = make("span", { className: "swatch" });
    swatch.style.background = `rgb(${colour.join()})`;
    const label = name !== "valid" ? words(name) : capture.has_points ? "Points" : "Decoded, but refused";
    const share = pixels[name] / (capture.size.width * capture.size.height);
    return [make("span", { title: explanation }, swatch, label), pixels[name].toLocaleString("en"), percent(share)];
  });
  element("reasons").replaceChildren(table(rows));
}
