format: 1
Settings2D:
  Acquisitions:
  - Acquisition: {ExposureTime: 4000, Gain: 2.0, Brightness: 0.5}
  Processing:
    Color:
      Balance:
        Blue: 1.5
        Green: 1.25
        Red: 2.0
      Gamma: 0.5
  Sampling:
    Pixel: by2x2
