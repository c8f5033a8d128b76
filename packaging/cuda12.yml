# For the package's kernels.
name: lockstep-cuda12
channels:
  - conda-forge
  - nodefaults
dependencies:
  - cuda-nvcc=12.9
  - gxx_linux-64=14
  - sysroot_linux-64=2.28
