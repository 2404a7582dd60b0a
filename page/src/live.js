// The camera's live picture, its exposure and focus, and the rig's first test.

import { button, canvas, choose, chosen, cleared, colour, element, find, help, input, make } from "./dom.js";
import { percent, sentence, tell, words } from "./dom.js";
import { ask, isFree, onChange, pause, reasonOf, refresh, run, server } from "./server.js";

/** @import { Figures, State } from "./types.js" */

/** @type {Record<string, string>} */
const LIGHT_HELP = {
  off: "The projector is dark. Never look into it: a pattern comes on at once.",
  white: "Even light, to judge the exposure by.",
  cross: "Aim both devices so that the border fits the picture, and the cross is in its middle.",
  squares: "Edges to focus the camera on, if the scene has none.",
  stripes: "Focus the projector until these have the most contrast.",
};
/** The best of each measure since the light or the exposure last changed. */
const best = { camera: 0, projector: 0 };
let isLit = false;

export function startLive() {
  let isFirst = true;
  onChange((state) => {
    if (isFirst && state.source !== "rig") choose("light", "white");
    if (isFirst && state.acquisitions[0]) {
      input("live-time").valueAsNumber = Number(state.acquisitions[0].ExposureTime) / 1000;
      input("live-gain").valueAsNumber = Number(state.acquisitions[0].Gain);
    }
    isFirst = false;
    showControls(state);
    showTrial(state);
  });
  for (const id of ["light", "live-exposure", "second"]) {
    element(id).onchange = () => {
      Object.assign(best, { camera: 0, projector: 0 });
      refresh();
    };
  }
  input("zoom").onchange = zoom;
  button("try-rig").onclick = () => run("trial");
  button("write-rig").onclick = async () => {
    const news = await run("trial/write");
    if (news) tell(`Wrote ${news.result}. Next, calibrate the rig.`);
  };
  stream();
}

function zoom() {
  const [stage, picture] = [element("live-stage"), canvas("live-picture")];
  element("live-frame").classList.toggle("zoomed", input("zoom").checked);
  stage.scrollTo((picture.width - stage.clientWidth) / 2, (picture.height - stage.clientHeight) / 2);
}

function showControls(/** @type {State} */ state) {
  const isReplay = state.source === "recording";
  find("light", HTMLFieldSetElement).disabled = isReplay || Boolean(state.missing_projector);
  find("live-exposure", HTMLFieldSetElement).disabled = isReplay;
  const fixed = isReplay ? "A recording shows its evenly lit frames." : sentence(state.missing_projector ?? "");
  element("light-help").textContent = fixed || LIGHT_HELP[chosen("light")];
  element("second-row").hidden = !state.has_second_camera;
  if (server.isGone || state.problem) showNoPicture(server.isGone ? "slcam has stopped." : "There is no picture.");
}

function showTrial(/** @type {State} */ state) {
  const steps = server.steps.length > 0 || server.work === "Trying the rig" ? server.steps : (state.trial?.steps ?? []);
  const item = (/** @type {(typeof steps)[0]} */ { name, passed, message }) =>
    make("li", { className: passed ? "good" : "bad" }, `${words(name)}: ${passed ? "passed" : "failed"}`, help(sentence(message)));
  element("trial").hidden = state.source !== "rig";
  element("trial-help").textContent =
    (state.stage === "no_rig_file" ? "This camera has no rig file yet. The test proposes one. " : "") +
    "Point the rig at something matt and light. The projector will flash.";
  const hasGrown = steps.length > element("steps").childElementCount;
  element("steps").replaceChildren(...steps.map(item));
  button("try-rig").disabled = !isFree() || Boolean(state.guide);
  Object.assign(button("write-rig"), { hidden: !state.trial?.proposes_rig, disabled: !isFree() });
  if (hasGrown) element("trial").scrollIntoView({ block: "end" });
}

/** Takes pictures for as long as a view shows them. */
async function stream() {
  for (;;) {
    const { state } = server;
    const view = document.body.dataset.view;
    const isWanted = !document.hidden && (view === "live" || view === "calibrate");
    if (state && isWanted && isFree() && !state.problem) {
      const light = view === "live" ? chosen("light") : lightForBoard(state);
      await takePicture(light, view === "live" && input("second").checked);
      // A replay never changes, and a simulator should leave the processor to others.
      await pause({ rig: 0, simulator: 200, recording: 1000 }[state.source]);
    } else {
      if (isLit && !isWanted) await ask("api/dark", null).catch(() => {});
      isLit &&= isWanted;
      await pause(100);
    }
  }
}

/** A real projector stays dark until the user has asked for light, or has begun to calibrate. */
function lightForBoard(/** @type {State} */ state) {
  return state.guide || chosen("light") !== "off" ? "white" : "off";
}

async function takePicture(/** @type {string} */ light, /** @type {boolean} */ second) {
  const timeUs = Math.round(1000 * Math.min(input("live-time").valueAsNumber || 10, 1000));
  const acquisition = { ExposureTime: Math.max(timeUs, 1), Gain: Math.max(input("live-gain").valueAsNumber || 1, 1) };
  try {
    isLit = light !== "off";
    const response = await ask("api/picture", { light, acquisition, second });
    const image = await createImageBitmap(await response.blob());
    const picture = Object.assign(canvas("live-picture"), { width: image.width, height: image.height });
    cleared(picture).drawImage(image, 0, 0);
    image.close();
    showNoPicture("");
    showFigures(JSON.parse(response.headers.get("x-figures") ?? ""), light);
    picture.dispatchEvent(new Event("picture"));
  } catch (error) {
    showNoPicture(reasonOf(error));
    await pause(1000);
  }
}

function showNoPicture(/** @type {string} */ reason) {
  element("live-empty").textContent = reason;
  element("live-frame").classList.toggle("stale", reason !== "");
}

function showFigures(/** @type {Figures} */ figures, /** @type {string} */ light) {
  const chart = canvas("histogram");
  const pen = cleared(chart);
  const [width, highest] = [chart.width / figures.histogram.length, Math.max(...figures.histogram)];
  figures.histogram.forEach((count, bin) => {
    // The root keeps a few bright pixels visible.
    const height = Math.ceil(Math.sqrt(count / highest) * (chart.height - 8));
    pen.fillStyle = colour(bin === figures.histogram.length - 1 ? "bad" : "quiet");
    pen.fillRect(bin * width + 1, chart.height - height, width - 2, height);
  });
  element("clipped").textContent =
    figures.clipped > 0 ? `${percent(figures.clipped, 2)} of the pixels clip. They are red in the picture.` : "No pixel clips.";
  showFocus("camera", figures.sharpness);
  showFocus("projector", light === "stripes" ? figures.contrast : null);
}

function showFocus(/** @type {keyof typeof best} */ device, /** @type {number | null} */ measure) {
  best[device] = Math.max(best[device], measure ?? 0);
  find(`${device}-focus`, HTMLMeterElement).value = measure ?? 0;
  element(`${device}-focus-text`).textContent =
    measure === null ? "needs Stripes" : `${percent(measure, 0)}, best ${percent(best[device], 0)}`;
}
