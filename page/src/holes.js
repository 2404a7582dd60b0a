// A capture's picture, in which each pixel that has no point has the colour of its reason.

import { canvas, cleared } from "./dom.js";

/** @import { Pair, Schema, Size } from "./types.js" */

const DISPLAY_LEVELS = Array.from({ length: 256 }, (_, level) => 200 * (level / 255) ** (1 / 2.2));
/** @type {ImageData | null} */
let picture = null;

/**
 * @param {Size} size
 * @param {Uint8Array} rgba
 * @param {Uint8Array} reasons
 * @param {Schema} schema
 */
export function showHoles(size, rgba, reasons, schema) {
  picture = new ImageData(size.width, size.height);
  const { data } = picture;
  for (let pixel = 0, at = 0; pixel < reasons.length; pixel++, at += 4) {
    const { colour } = schema.reasons[reasons[pixel]];
    const grey = DISPLAY_LEVELS[rgba[at + 1]];
    for (let channel = 0; channel < 3; channel++) data[at + channel] = reasons[pixel] === 0 ? grey : colour[channel];
    data[at + 3] = 255;
  }
  Object.assign(canvas("holes"), size);
  markHoles([]);
}

export function markHoles(/** @type {Pair[]} */ pixels) {
  if (!picture) return;
  const pen = cleared(canvas("holes"));
  pen.putImageData(picture, 0, 0);
  Object.assign(pen, { strokeStyle: "#ff5fa2", lineWidth: picture.width / 400 });
  for (const [column, row] of pixels) {
    pen.beginPath();
    pen.arc(column + 0.5, row + 0.5, picture.width / 100, 0, 2 * Math.PI);
    pen.stroke();
  }
}

/** @returns {Pair | null} The column and the row under the pointer. */
export function holesPixelAt(/** @type {MouseEvent} */ event) {
  const { width, height } = canvas("holes");
  const box = canvas("holes").getBoundingClientRect();
  // The picture is centred in its box, as large as it fits.
  const scale = Math.min(box.width / width, box.height / height);
  const column = Math.floor(width / 2 + (event.clientX - box.left - box.width / 2) / scale);
  const row = Math.floor(height / 2 + (event.clientY - box.top - box.height / 2) / scale);
  return column >= 0 && column < width && row >= 0 && row < height ? [column, row] : null;
}
