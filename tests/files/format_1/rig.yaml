format: 1
camera:
  trigger: Line1
  pixel_format: BayerRG8
  frame_period_us: 30000
  features:
    - TriggerActivation: RisingEdge
projector: {kind: dlpc900, usb_port: 1-2}
acquisitions:
  - {exposure_time_us: 9000, gain: 1}
  - {exposure_time_us: 4500, gain: 1.5}
patterns:
  - {kind: white}
  - {kind: black}
  - {kind: gray, axis: columns, bits: 4, stripe: 128}
  - {kind: phase, axis: columns, period: 256, steps: 4}
calibration: calibration.yaml
light_lock: left-bin
