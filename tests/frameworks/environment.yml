name: lockstep-frameworks
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - numpy=2.5
  - pytorch-cpu=2.13
  - pip
  - pip:
      - onnxruntime==1.32.0
      - paddlepaddle==3.3.1
