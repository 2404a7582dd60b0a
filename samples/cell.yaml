# A rig on a robot's flange, above a steel bin. docs/picking-cell.md walks through it.
format: 1

# What `slcam plan --bin-mm 400x300x150 --distance-mm 900 --precision-mm 0.3` proposes, with a real lens's distortion.
camera:    # IMX287
  width: 720
  height: 540
  pixel_um: 6.9
  focal_mm: 8
  full_well_electrons: 21000
  read_noise_electrons: 4
  distortion: [-0.1, 0.08, 0, 0, 0]
projector: {width: 1920, height: 1080, throw_ratio: 1.3, offset_m: [0.135, 0, 0]}
distance_m: 0.9
exposure_time_us: 4000

# The hand-eye calibration has to find this.
camera_pose: {frame: tool0, position_m: [0.05, -0.02, 0.1], rpy_deg: [1, -1.5, 2]}
# A node asks TF where the flange is. `slcam simulate` puts it here.
frames:
  tool0: {position_m: [0.53, 0, 1], rpy_deg: [180, 0, 0]}

# In base_link, with z up.
objects:
  - {kind: plane, position_m: [0, 0, -0.005], reflectance: 0.8}
  - {kind: board, corners: [9, 6], square_mm: 25, position_m: [0.55, 0.7, 0], rpy_deg: [180, 0, 0], reflectance: 0.7}
  - {kind: bin, size_m: [0.4, 0.3, 0.15], position_m: [0.55, 0, 0], reflectance: 0.3, gloss: 0.4, gloss_blur_deg: 3}
  - {kind: box, size_m: [0.14, 0.09, 0.04], position_m: [0.5, 0.03, 0.02], rpy_deg: [0, 0, 20], reflectance: 0.25}
  - {kind: box, size_m: [0.08, 0.05, 0.03], position_m: [0.65, -0.07, 0.025], rpy_deg: [15, 0, -30], reflectance: 0.1}
  - {kind: sphere, radius_m: 0.025, position_m: [0.67, 0.08, 0.025], reflectance: 0.4}
  # The top part. The middle of its upper face is at 0.51, 0.02, 0.07.
  - {kind: box, size_m: [0.06, 0.04, 0.03], position_m: [0.51, 0.02, 0.055], rpy_deg: [0, 0, -25], reflectance: 0.35, gloss: 0.3}
