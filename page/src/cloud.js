// A cloud in 3-D, to orbit and to pick from. Its coordinates are the camera's: x right, y down, z forward.

import * as THREE from "three";
import { OrbitControls } from "three/addons/controls/OrbitControls.js";

/** @import { Capture, Pair, Triple } from "./types.js" */

/** From low to high. Its steps look even, also to colour-blind eyes. */
export const RAMP = ["#440154", "#3b528b", "#21918c", "#5ec962", "#fde725"];
export const SNR_RANGE = /** @type {Pair} */ ([5, 200]);
const SHADINGS = ["colour", "depth", "snr", "normals"];
const PICK_RADIUS_PX = 5;
/** While it moves, a larger cloud is drawn with only some of its points. */
const MAX_MOVING_POINTS = 600_000;

const VERTEX_SHADER = `
  attribute vec4 bgra;
  attribute float snr;
  uniform int shading;
  uniform vec2 depthRange, snrRange;
  uniform vec3 ramp[5];
  uniform float pointSize;
  varying vec3 shade;

  vec3 ramped(float share) {
    float place = 3.999 * clamp(share, 0.0, 1.0);
    return mix(ramp[int(place)], ramp[int(place) + 1], fract(place));
  }

  void main() {
    vec4 seen = modelViewMatrix * vec4(position, 1.0);
    // A pixel with no point is NaN, and goes behind the viewer.
    gl_Position = position.z > 0.0 ? projectionMatrix * seen : vec4(0.0, 0.0, -2.0, 1.0);
    gl_PointSize = clamp(pointSize * position.z / -seen.z, 1.0, 16.0);
    if (shading == 0) shade = pow(bgra.bgr, vec3(1.0 / 2.2));
    else if (shading == 1) shade = ramped((depthRange.y - position.z) / (depthRange.y - depthRange.x));
    else if (shading == 2) shade = ramped(log(snr / snrRange.x) / log(snrRange.y / snrRange.x));
    else shade = length(normal) > 0.5 ? 0.5 + 0.5 * normal * vec3(1.0, -1.0, -1.0) : vec3(0.3);
  }`;
const FRAGMENT_SHADER = "varying vec3 shade; void main() { gl_FragColor = vec4(shade, 1.0); }";

export class CloudView {
  #renderer = new THREE.WebGLRenderer({ alpha: true });
  #camera = new THREE.PerspectiveCamera(40, 1, 0.005, 100);
  #scene = new THREE.Scene();
  #uniforms = {
    shading: { value: 1 },
    depthRange: { value: new THREE.Vector2() },
    snrRange: { value: new THREE.Vector2(...SNR_RANGE) },
    ramp: { value: RAMP.map((name) => new THREE.Color(name).convertLinearToSRGB()) },
    pointSize: { value: 1 },
  };
  #points = new THREE.Points(
    new THREE.BufferGeometry(),
    new THREE.ShaderMaterial({ uniforms: this.#uniforms, vertexShader: VERTEX_SHADER, fragmentShader: FRAGMENT_SHADER }),
  );
  #box = outline(THREE.LineSegments, "#5ab0f5");
  #line = outline(THREE.Line, "#ffffff");
  #marks = new THREE.Points(
    new THREE.BufferGeometry(),
    new THREE.PointsMaterial({ color: "#ff5fa2", size: 9, sizeAttenuation: false, depthTest: false, transparent: true }),
  );
  #controls;
  #host;
  /** @type {Capture | null} */
  #capture = null;
  /** Four numbers for each pixel: x, y, z and its colour. */
  #numbers = new Float32Array();
  /** @type {THREE.BufferAttribute | null} */
  #someOfThePoints = null;
  #isHeld = false;
  #isMoving = false;
  #isDrawDue = false;

  /** `host` gets the event "draw" after each drawing. */
  constructor(/** @type {HTMLElement} */ host) {
    this.#host = host;
    host.append(this.#renderer.domElement);
    this.#camera.up.set(0, -1, 0);
    this.#controls = new OrbitControls(this.#camera, this.#renderer.domElement);
    this.#controls.zoomToCursor = true;
    this.#controls.addEventListener("change", () => {
      this.#isMoving = this.#isHeld;
      this.#redraw();
    });
    this.#controls.addEventListener("start", () => (this.#isHeld = true));
    this.#controls.addEventListener("end", () => {
      if (this.#isMoving) this.#redraw();
      this.#isMoving = this.#isHeld = false;
    });
    for (const part of [this.#points, this.#box, this.#line, this.#marks]) {
      part.frustumCulled = false;
      this.#scene.add(part);
    }
    this.#scene.visible = false;
    new ResizeObserver(() => this.#resize()).observe(host);
    host.addEventListener("keydown", (event) => this.#onKey(event));
  }

  /** The view stays where it is, unless this is its first cloud. */
  show(/** @type {Capture} */ capture, /** @type {ArrayBuffer} */ points) {
    const isFirst = !this.#capture?.depth_range_m;
    this.#capture = capture;
    this.#numbers = new Float32Array(points);
    this.#points.geometry.dispose();
    const geometry = (this.#points.geometry = new THREE.BufferGeometry());
    const [floats, bytes] = [new THREE.InterleavedBuffer(this.#numbers, 4), new THREE.InterleavedBuffer(new Uint8Array(points), 16)];
    geometry.setAttribute("position", new THREE.InterleavedBufferAttribute(floats, 3, 0));
    geometry.setAttribute("bgra", new THREE.InterleavedBufferAttribute(bytes, 4, 12, true));
    // three.js would work one out, and stumble over the NaNs.
    geometry.boundingSphere = new THREE.Sphere();
    this.#someOfThePoints = null;
    const [near, far] = capture.depth_range_m ?? [0, 1];
    this.#uniforms.depthRange.value.set(near, Math.max(far, near + 1e-4));
    this.#scene.visible = true;
    if (isFirst) this.reset();
    // A slow graphics driver shows some of the points at once, and all of them a moment later.
    this.#isMoving = true;
    this.#redraw();
  }

  hide() {
    this.#scene.visible = false;
    this.#redraw();
  }

  /** The shadings "snr" and "normals" need their image. */
  shade(/** @type {string} */ shading, /** @type {ArrayBuffer | null} */ image) {
    const [name, size] = shading === "snr" ? ["snr", 1] : ["normal", 3];
    if (image && !this.#points.geometry.hasAttribute(name)) {
      this.#points.geometry.setAttribute(name, new THREE.BufferAttribute(new Float32Array(image), size));
    }
    this.#uniforms.shading.value = SHADINGS.indexOf(shading);
    this.#redraw();
  }

  /** Marks points, and draws a line through others. */
  mark(/** @type {Triple[]} */ points, /** @type {Triple[]} */ line) {
    setPoints(this.#marks, points);
    setPoints(this.#line, line);
    this.#redraw();
  }

  /** Corners whose indices differ in one bit share an edge. */
  showBox(/** @type {Triple[] | null} */ corners) {
    const edgesFrom = (/** @type {Triple} */ corner, /** @type {number} */ index, /** @type {Triple[]} */ all) =>
      [1, 2, 4].flatMap((bit) => (index & bit ? [] : [corner, all[index | bit]]));
    setPoints(this.#box, (corners ?? []).flatMap(edgesFrom));
    this.#redraw();
  }

  /** Looks from a little beside the camera, which shows the relief. */
  reset() {
    if (!this.#capture?.depth_range_m) return;
    const { depth_range_m: [near, far], size, focal_px, centre_px } = this.#capture;
    const depth = (near + far) / 2;
    const height = (depth * Math.max(size.height, size.width / this.#camera.aspect)) / focal_px;
    const distance = (1.25 * height) / (2 * Math.tan(THREE.MathUtils.degToRad(this.#camera.fov / 2)));
    this.#controls.target.set(size.width / 2 - centre_px[0], size.height / 2 - centre_px[1], focal_px).multiplyScalar(depth / focal_px);
    this.#camera.position.set(-0.2, 0.25, -1).setLength(distance).add(this.#controls.target);
    this.#controls.update();
  }

  /** The length of one of the screen's pixels, at the point that the view turns about. */
  get metresPerPx() {
    const height = 2 * Math.tan(THREE.MathUtils.degToRad(this.#camera.fov / 2)) * this.#controls.getDistance();
    return height / this.#host.clientHeight;
  }

  /**
   * The column and the row of the point under the pointer. A surface in front hides what is behind it.
   * @returns {Pair | null}
   */
  pixelAt(/** @type {MouseEvent} */ event) {
    if (!this.#capture || !this.#scene.visible) return null;
    const { left, top, width, height } = this.#host.getBoundingClientRect();
    const m = this.#camera.projectionMatrix.clone().multiply(this.#camera.matrixWorldInverse).elements;
    const numbers = this.#numbers;
    let [best, bestScore] = [-1, Infinity];
    for (let at = 0; at < numbers.length; at += 4) {
      const x = numbers[at], y = numbers[at + 1], z = numbers[at + 2];
      const depth = m[3] * x + m[7] * y + m[11] * z + m[15];
      const right = left + (width / 2) * (1 + (m[0] * x + m[4] * y + m[8] * z + m[12]) / depth) - event.clientX;
      if (!(depth > 0 && Math.abs(right) < PICK_RADIUS_PX)) continue;
      const down = top + (height / 2) * (1 - (m[1] * x + m[5] * y + m[9] * z + m[13]) / depth) - event.clientY;
      const missPx = Math.hypot(right, down);
      const score = depth * (1 + missPx / 100);
      if (missPx < PICK_RADIUS_PX && score < bestScore) [best, bestScore] = [at / 4, score];
    }
    return best < 0 ? null : [best % this.#capture.size.width, Math.floor(best / this.#capture.size.width)];
  }

  #onKey(/** @type {KeyboardEvent} */ event) {
    const STEP_RAD = 0.15;
    /** @type {Record<string, () => void>} */
    const moves = {
      ArrowLeft: () => this.#controls.rotateLeft(-STEP_RAD),
      ArrowRight: () => this.#controls.rotateLeft(STEP_RAD),
      ArrowUp: () => this.#controls.rotateUp(-STEP_RAD),
      ArrowDown: () => this.#controls.rotateUp(STEP_RAD),
      "+": () => this.#controls.dollyIn(0.85),
      "-": () => this.#controls.dollyOut(0.85),
    };
    if (!moves[event.key] || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    moves[event.key]();
  }

  #resize() {
    const { clientWidth, clientHeight } = this.#host;
    if (clientHeight === 0) return;
    this.#renderer.setPixelRatio(devicePixelRatio);
    this.#renderer.setSize(clientWidth, clientHeight, false);
    this.#camera.aspect = clientWidth / clientHeight;
    this.#camera.updateProjectionMatrix();
    this.#redraw();
  }

  #redraw() {
    if (this.#isDrawDue) return;
    this.#isDrawDue = true;
    requestAnimationFrame(() => {
      this.#isDrawDue = false;
      if (this.#host.clientHeight > 0) this.#draw();
    });
  }

  #draw() {
    const side = this.#isMoving ? Math.ceil(Math.sqrt(this.#numbers.length / 4 / MAX_MOVING_POINTS)) : 1;
    if (side > 1 && this.#capture) this.#someOfThePoints ??= everyNth(this.#capture.size, side);
    this.#points.geometry.setIndex(side > 1 ? this.#someOfThePoints : null);
    const focalPx = (this.#renderer.domElement.height / 2) * this.#camera.projectionMatrix.elements[5];
    this.#uniforms.pointSize.value = (1.5 * side * focalPx) / (this.#capture?.focal_px ?? focalPx);
    this.#renderer.render(this.#scene, this.#camera);
    this.#host.dispatchEvent(new Event("draw"));
    if (side > 1 && !this.#isHeld) setTimeout(() => this.#redraw(), 200);
    this.#isMoving &&= this.#isHeld;
  }
}

function outline(/** @type {typeof THREE.Line} */ kind, /** @type {string} */ color) {
  return new kind(new THREE.BufferGeometry(), new THREE.LineBasicMaterial({ color, depthTest: false, transparent: true }));
}

function setPoints(/** @type {THREE.Line | THREE.Points} */ part, /** @type {Triple[]} */ points) {
  part.geometry.dispose();
  part.geometry = new THREE.BufferGeometry().setFromPoints(points.map((point) => new THREE.Vector3(...point)));
}

function everyNth(/** @type {Capture["size"]} */ { width, height }, /** @type {number} */ side) {
  const indices = [];
  for (let row = 0; row < height; row += side) {
    for (let column = 0; column < width; column += side) indices.push(row * width + column);
  }
  return new THREE.Uint32BufferAttribute(indices, 1);
}

/** @returns {Triple[]} A circle in a plane. */
export function circle(/** @type {Triple} */ centre, /** @type {Triple} */ normal, /** @type {number} */ radius) {
  const turn = new THREE.Quaternion().setFromUnitVectors(new THREE.Vector3(0, 0, 1), new THREE.Vector3(...normal));
  const inPlane = new THREE.EllipseCurve(0, 0, radius, radius).getPoints(64);
  return inPlane.map(({ x, y }) => new THREE.Vector3(x, y, 0).applyQuaternion(turn).add(new THREE.Vector3(...centre)).toArray());
}
