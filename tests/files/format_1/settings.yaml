format: 1
Settings:
  Acquisitions:
  - Acquisition: {ExposureTime: 4000, Gain: 2.0, Brightness: 0.5}
  - Acquisition: {ExposureTime: 16000, Gain: 1.0, Brightness: 1.0}
  Processing:
    Color:
      Balance:
        Blue: 1.5
        Green: 1.25
        Red: 2.0
      Experimental:
        Mode: toneMapping
      Gamma: 0.5
    Filters:
      Cluster:
        Removal:
          Enabled: true
          MaxNeighborDistance: 6.0
          MinArea: 50.0
      Experimental:
        ContrastDistortion:
          Removal:
            Enabled: true
            Threshold: 0.25
      Hole:
        Repair:
          Enabled: true
          HoleSize: 0.75
          Strictness: 2
      Noise:
        Removal:
          Enabled: false
          Threshold: 9.0
        Repair:
          Enabled: true
        Suppression:
          Enabled: true
      Outlier:
        Removal:
          Enabled: false
          Threshold: 3.0
      Reflection:
        Removal:
          Enabled: true
          Mode: local
      Smoothing:
        Gaussian:
          Enabled: true
          Sigma: 2.5
    Resampling:
      Mode: downsample2x2
  RegionOfInterest:
    Box:
      CameraOrientation:
      - 1.0
      - 0.0
      - 0.0
      - 0.0
      CameraPosition:
      - 1.0
      - 2.0
      - 3.0
      Enabled: true
      Extents:
      - -20.0
      - 200.0
      PointA:
      - 100.0
      - 0.0
      - 800.0
      PointB:
      - 0.0
      - 100.0
      - 800.0
      PointO:
      - 0.0
      - 0.0
      - 800.0
    Depth:
      Enabled: true
      Range:
      - 400.0
      - 900.0
  Sampling:
    Color: grayscale
    Pixel: by2x2
