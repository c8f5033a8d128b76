name: lockstep
channels:
  - conda-forge
  - nodefaults
dependencies:
  # Toolchain
  - cuda-nvcc=13.0
  - gxx_linux-64=14
  - sysroot_linux-64=2.28
  - cmake=4
  - ninja=1
  - ccache=4
  - patchelf=0
  - pkg-config=0.29
  # Libraries
  - catch2=3
  - cli11=2
  - dlpack=1
  - eigen=5
  - fmt=12
  - libhwy=1
  - libsqlite=3
  - lz4-c=1.10
  - mpfr=4
  - nlohmann_json=3
  - pugixml=1
  - reproc-cpp=14
  - sqlitecpp=3.3
  - tomlplusplus=3
  - xxhash=0.8
  - zstd=1.5
  # Linters
  - actionlint=1
  - clang-22  # for the headers that clang-tidy needs
  - clang-tools=22
  - mypy=2
  - ruff=0.16
