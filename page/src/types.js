// What the server sends. src/view/state.rs makes it.

/**
 * @typedef {{width: number, height: number}} Size
 * @typedef {[number, number]} Pair
 * @typedef {[number, number, number]} Triple
 * @typedef {boolean | number | string | number[]} Value
 * @typedef {Record<string, Value>} Values
 *
 * @typedef {object} Setting
 * @property {string} key
 * @property {"bool" | "int" | "float" | {choice: string[]}} value_type
 * @property {string[]} elements
 * @property {{start: number, end: number}} range
 * @property {string} unit
 * @property {string} help
 *
 * @typedef {object} Schema
 * @property {Setting[]} settings
 * @property {Setting[]} acquisition
 * @property {number} max_acquisitions
 * @property {string[]} presets
 * @property {{name: string, explanation: string, colour: Triple}[]} reasons
 *
 * @typedef {object} Capture
 * @property {string} id
 * @property {Size} size
 * @property {{verdict: "good" | "suspect" | "bad", findings: {message: string}[], pixels: Record<string, number>}} report
 * @property {boolean} has_points
 * @property {Pair | null} depth_range_m
 * @property {number} focal_px
 * @property {Pair} centre_px
 *
 * @typedef {object} Solution
 * @property {string} summary
 * @property {string | null} [flaw]
 * @property {({distance_m: number, tilt_deg: number, rms_px: Pair} | {error: string})[]} poses
 * @property {[Pair, Pair][][]} residuals For each corner and device: where it is, and how far it is off.
 * @property {string[]} missing
 *
 * @typedef {object} Guide
 * @property {"calibration" | "correction"} goal
 * @property {string} next_step
 * @property {{place: Pair, distance: number, rotation_deg: Triple} | null} next_pose
 * @property {Size[] | null} sizes
 * @property {boolean} is_stereo
 * @property {Pair[][][]} corners For each pose, corner and device.
 * @property {boolean} can_save
 * @property {Solution | null} solution
 *
 * @typedef {{name: string, passed: boolean, message: string}} Step
 *
 * @typedef {object} State
 * @property {"rig" | "recording" | "simulator"} source
 * @property {string} name
 * @property {"closed" | "no_rig_file" | "uncalibrated" | "calibrated"} stage
 * @property {string | null} problem
 * @property {string | null} missing_projector
 * @property {boolean} has_second_camera
 * @property {{corners_x: number, corners_y: number, square_mm: number} | null} board
 * @property {string | null} calibrated
 * @property {Values} settings
 * @property {Values[]} acquisitions
 * @property {Triple[] | null} box_corners_m
 * @property {boolean} needs_capture
 * @property {Capture | null} capture
 * @property {{steps: Step[], proposes_rig: boolean} | null} trial
 * @property {Guide | null} guide
 *
 * @typedef {{revision: number, state: State | null, work: string | null, steps: Step[], result?: unknown}} News
 * @typedef {{size: Size, histogram: number[], clipped: number, sharpness: number, contrast: number}} Figures
 *
 * @typedef {object} Pixel
 * @property {Triple | null} position_m
 * @property {number | null} snr
 * @property {string} reason
 * @property {string} explanation
 * @property {number[][]} levels
 * @property {number} full_scale
 * @property {string[]} patterns
 *
 * @typedef {{points: number, centre_m: Triple, normal: Triple, tilt_deg: number, rms_mm: number, flatness_mm: number}} Plane
 *
 * @typedef {object} Accuracy
 * @property {boolean} passed
 * @property {string[]} faults
 * @property {number} distance_m
 * @property {number} error_mm
 * @property {number} scale_error_percent
 * @property {number} flatness_mm
 * @property {number} noise_mm
 */

export {};
