// The frame of the page: its views, the rig's status, the keys and the downloads.

import { startCalibrate } from "./calibrate.js";
import { startCapture } from "./capture.js";
import { button, element, make, sentence, tell } from "./dom.js";
import { startLive } from "./live.js";
import { ask, followNews, isFree, onChange, reasonOf, refresh, run, server } from "./server.js";
import { startTune } from "./tune.js";

/** @import { Schema, State } from "./types.js" */

const VIEWS = ["live", "capture", "tune", "calibrate"];
const STAGES = { closed: "Not connected", no_rig_file: "No rig file", uncalibrated: "Not calibrated", calibrated: "Ready" };
const downloads = [...document.querySelectorAll("button")].filter((it) => it.dataset.download);

function showView() {
  const view = VIEWS.find((name) => location.hash === `#${name}`) ?? "live";
  document.body.dataset.view = view;
  for (const tab of element("views").querySelectorAll("button")) tab.ariaCurrent = String(tab.dataset.view === view);
  refresh();
}

function goTo(/** @type {string | undefined} */ view) {
  history.replaceState(null, "", `#${view}`);
  showView();
}

/** @returns {[string, string]} The words, and their tone. */
function status(/** @type {State} */ state) {
  if (server.isGone) return ["Stopped", "bad"];
  if (!isFree()) return [`${server.work ?? "Working"}…`, ""];
  if (state.problem) return [state.stage === "closed" ? STAGES.closed : "Disconnected", "bad"];
  if (state.guide) return ["Calibrating", "suspect"];
  return [STAGES[state.stage], state.stage === "calibrated" ? "good" : "suspect"];
}

function showFrame(/** @type {State} */ state) {
  const [textContent, className] = status(state);
  Object.assign(element("rig-status"), { textContent, className });
  element("rig-name").textContent = state.name;
  element("progress").hidden = server.isGone || isFree();
  const gone = "slcam has stopped, or the connection to it is lost. This page goes on when it is back.";
  element("banner").hidden = !server.isGone && !state.problem;
  element("banner-text").textContent = server.isGone ? gone : sentence(state.problem ?? "");
  Object.assign(button("connect"), { hidden: server.isGone || state.stage !== "closed", disabled: !isFree() });

  /** @type {Record<string, unknown>} */
  const isThere = { settings: true, cloud: state.capture?.has_points, recording: state.capture, calibration: state.guide?.can_save };
  for (const it of downloads) it.disabled = !isFree() || !isThere[String(it.dataset.download).split(".")[0]];
}

async function download(/** @type {string} */ name) {
  server.waiting++;
  refresh();
  try {
    const href = URL.createObjectURL(await (await ask(`download/${name}`)).blob());
    make("a", { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  } catch (error) {
    tell(reasonOf(error), "bad");
  }
  server.waiting--;
  refresh();
}

function onKey(/** @type {KeyboardEvent} */ event) {
  const isTyping = event.target instanceof Element && event.target.matches("input[type=number], select");
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  const view = document.body.dataset.view;
  const key = event.key.toLowerCase();
  if (VIEWS[Number(key) - 1]) goTo(VIEWS[Number(key) - 1]);
  if (key === "escape") tell("");
  if (key === "r") button("reset-view").click();
  if (key === "c" && view === "live") goTo("capture");
  if (key === "c") button(view === "calibrate" ? "add-pose" : "capture").click();
}

/** @type {Schema} */
const schema = await (await ask("api/schema")).json();
onChange(showFrame);
startLive();
startTune(schema, startCapture(schema));
startCalibrate();
for (const tab of element("views").querySelectorAll("button")) tab.onclick = () => goTo(tab.dataset.view);
for (const it of downloads) it.onclick = () => download(String(it.dataset.download));
button("connect").onclick = () => run("connect");
addEventListener("hashchange", showView);
addEventListener("keydown", onKey);
showView();
followNews();
