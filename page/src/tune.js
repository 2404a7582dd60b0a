// The settings: a form that is made from their schema, the assistant, the presets and the region's box.

import { button, element, find, help, input, make, table, tell, words } from "./dom.js";
import { isFree, onChange, refresh, run, server } from "./server.js";

/** @import { Picker } from "./measure.js" */
/** @import { Schema, Setting, State, Triple, Value, Values } from "./types.js" */
/** @typedef {{inputs: HTMLElement[], show: (value: Value) => void}} Control */

/** Parts of a key that tell a person nothing. */
const FILLERS = ["Processing", "Filters", "Experimental"];
const BOX_STEPS = [
  "A box crops the cloud to the bin. Draw one on the surface that it stands on, and set its height under Region of interest box.",
  "Click a corner of the box's base.",
  "Click the next corner, along one edge.",
  "Click anywhere on the opposite edge.",
];

export function startTune(/** @type {Schema} */ schema, /** @type {Picker} */ picker) {
  startForm(schema);
  startAcquisitions(schema);
  startBox(picker);
  const presets = schema.presets.map((preset) => make("button", { onclick: () => run("settings", { preset }) }, words(preset)));
  element("presets").append(...presets);
  button("load-settings").onclick = () => input("settings-file").click();
  input("settings-file").onchange = async () => {
    const file = input("settings-file").files?.[0];
    const news = file && (await run("settings", { file: await textOf(file) }));
    const warnings = /** @type {string[]} */ (news?.result ?? []);
    if (news) tell([`Loaded ${file.name}.`, ...warnings].join("\n"), warnings.length > 0 ? "suspect" : "good");
    input("settings-file").value = "";
  };
}

/** Editors on Windows may save UTF-16. */
async function textOf(/** @type {File} */ file) {
  const bytes = new Uint8Array(await file.slice(0, 1 << 20).arrayBuffer());
  return new TextDecoder({ 0xff: "utf-16le", 0xfe: "utf-16be" }[bytes[0]] ?? "utf-8").decode(bytes);
}

/**
 * @param {Setting} setting
 * @param {string} ariaLabel
 * @param {(value: Value) => void} change
 * @returns {Control}
 */
function control({ value_type, elements, range, key }, ariaLabel, change) {
  const common = { name: key, ariaLabel };
  if (value_type === "bool") {
    const box = make("input", { ...common, type: "checkbox" });
    box.onchange = () => change(box.checked);
    return { inputs: [box], show: (value) => (box.checked = Boolean(value)) };
  }
  if (typeof value_type === "object") {
    const options = value_type.choice.map((value) => make("option", { value }, words(value)));
    const list = make("select", common, ...options);
    list.onchange = () => change(list.value);
    return { inputs: [list], show: (value) => (list.value = String(value)) };
  }
  const limits = { type: "number", min: String(range.start), max: String(range.end), step: value_type === "int" ? "1" : "any" };
  const fields = (elements.length > 0 ? elements : [""]).map((title) =>
    make("input", { ...common, ...limits, title, ariaLabel: `${ariaLabel} ${title}`.trim(), onchange: send }),
  );
  function send() {
    const numbers = fields.map((field) => field.valueAsNumber);
    change(elements.length > 0 ? numbers : numbers[0]);
  }
  /** @type {number[]} */
  let last = [];
  const show = (/** @type {Value} */ value) => {
    const numbers = [value].flat().map(Number);
    fields.forEach((field, index) => {
      // What is being typed stays, unless the value itself has changed.
      if (field !== document.activeElement || numbers[index] !== last[index]) field.value = String(Number(numbers[index].toPrecision(7)));
    });
    last = numbers;
  };
  return { inputs: fields, show };
}

function startForm(/** @type {Schema} */ schema) {
  /** @type {Map<string, HTMLElement>} */
  const groups = new Map();
  for (const setting of schema.settings) {
    const parts = setting.key.split(".").filter((part) => !FILLERS.includes(part));
    const depth = parts[0] === "RegionOfInterest" ? 2 : 1;
    const [title, name] = [parts.slice(0, depth), parts.slice(depth)].map((it) => words(it.join("")));
    const group = groups.get(title) ?? make("details", {}, make("summary", {}, title));
    groups.set(title, group);
    const { inputs, show } = control(setting, `${title}: ${name}`, (value) => run("settings", { values: { [setting.key]: value } }));
    const label = setting.elements.length > 0 ? `${name} (${setting.elements.join(", ")})` : name;
    const row = make("label", { className: "row" }, label, make("span", {}, ...inputs, " ", make("i", {}, setting.unit)));
    group.append(make("div", { className: "setting" }, row, help(setting.help)));
    onChange((state) => server.waiting === 0 && show(state.settings[setting.key]));
  }
  element("settings").append(...groups.values());
}

function startAcquisitions(/** @type {Schema} */ schema) {
  const present = () => server.state?.acquisitions ?? [];
  const send = (/** @type {Values[]} */ acquisitions) => run("settings", { acquisitions });
  /** @type {Control[][]} */
  let rows = [];

  function build(/** @type {number} */ count) {
    const changed = (/** @type {number} */ row, /** @type {Values} */ values) =>
      present().map((old, index) => (index === row ? { ...old, ...values } : old));
    rows = Array.from({ length: count }, (_, row) =>
      schema.acquisition.map((setting) =>
        control(setting, `Acquisition ${row + 1}: ${words(setting.key)}`, (value) => send(changed(row, { [setting.key]: value }))),
      ),
    );
    const remove = (/** @type {number} */ row) => {
      const onclick = () => send(present().filter((_, index) => index !== row));
      return make("button", { ariaLabel: `Remove acquisition ${row + 1}`, disabled: count === 1, onclick }, "×");
    };
    const headings = schema.acquisition.map(({ key, unit }) => (unit ? `${words(key)}, ${unit}` : words(key)));
    const cells = rows.map((controls, row) => [...controls.map(({ inputs }) => inputs[0]), remove(row)]);
    element("acquisitions").replaceChildren(table(cells, headings));
  }

  onChange((/** @type {State} */ state) => {
    if (state.acquisitions.length !== rows.length) build(state.acquisitions.length);
    if (server.waiting === 0) {
      rows.forEach((controls, row) => controls.forEach(({ show }, at) => show(state.acquisitions[row][schema.acquisition[at].key])));
    }
    element("exposure").hidden = state.source === "recording";
    element("fixed-exposure").hidden = state.source !== "recording";
    element("needs-capture").hidden = !state.needs_capture;
    button("add-acquisition").disabled = rows.length >= schema.max_acquisitions;
    button("assistant").disabled = !isFree() || !["calibrated", "uncalibrated"].includes(state.stage);
  });
  button("add-acquisition").onclick = () => {
    const last = present().at(-1);
    send([...present(), last ? { ...last, ExposureTime: Math.min(4 * Number(last.ExposureTime), 1e6) } : {}]);
  };
  button("assistant").onclick = async () => {
    const ambient_light = find("ambient-light", HTMLSelectElement).value;
    const news = await run("assistant", { max_capture_time_s: input("capture-time").valueAsNumber || 1, ambient_light });
    if (news) button("capture").click();
  };
}

function startBox(/** @type {Picker} */ picker) {
  /** The corners so far, while a box is being drawn. @type {Triple[] | null} */
  let corners = null;

  function set(/** @type {Triple[] | null} */ soFar) {
    corners = soFar;
    picker.mark(soFar ?? []);
    picker.borrow(soFar && ((point) => add([...soFar, point])));
    refresh();
  }

  function add(/** @type {Triple[]} */ soFar) {
    set(soFar.length < 3 ? soFar : null);
    if (soFar.length === 3) run("settings", { box_on: soFar });
  }

  button("draw-box").onclick = async () => {
    // The corners may lie outside the present box.
    if (!corners && server.state?.box_corners_m) await run("settings", { values: { "RegionOfInterest.Box.Enabled": false } });
    set(corners ? null : []);
  };
  onChange((state) => {
    if (corners && (document.body.dataset.view !== "tune" || !state.capture?.has_points)) return set(null);
    element("box-help").textContent = BOX_STEPS[corners ? corners.length + 1 : 0];
    element("box-help").className = corners ? "note" : "help";
    Object.assign(button("draw-box"), { textContent: corners ? "Cancel" : "Draw a box", disabled: !state.capture?.has_points });
  });
}
