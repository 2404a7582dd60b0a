# Three acquisitions and every filter, for `slcam bench --settings`.
format: 1
Settings:
  Acquisitions:
    - Acquisition: {ExposureTime: 2500}
    - Acquisition: {ExposureTime: 10000}
    - Acquisition: {ExposureTime: 40000}
  Processing:
    Filters:
      Reflection: {Removal: {Enabled: yes}}
      Cluster: {Removal: {Enabled: yes}}
      Hole: {Repair: {Enabled: yes}}
      Smoothing: {Gaussian: {Enabled: yes}}
