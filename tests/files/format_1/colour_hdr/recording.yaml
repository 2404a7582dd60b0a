format: 1
serial_number: "00050673"
model: slcam Fake U3V
calibration: calibration.yaml
bit_depth: 8
colour: colour.png
projector:
  width: 1920
  height: 1080
patterns:
- kind: white
- kind: black
- kind: gray
  axis: columns
  bits: 4
  stripe: 128.0
  offset: 0.0
  inverses: false
- kind: phase
  axis: columns
  period: 256.0
  steps: 4
  start_deg: 0.0
  direction: 1.0
acquisitions:
- frames: frame_0_*.png
  exposure_time_us: 9000.0
  gain: 1.0
- frames: frame_1_*.png
  exposure_time_us: 4500.0
  gain: 1.5
