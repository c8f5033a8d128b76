package:
  name: lockstep
  version: 0.1.0

source:
  path: ../..

build:
  script:
    - cmake -G Ninja -B out ${CMAKE_ARGS} -DCMAKE_BUILD_TYPE=Release -DBUILD_TESTING=OFF -DLOCKSTEP_BUNDLE=OFF
    - cmake --build out --parallel ${CPU_COUNT}
    - cmake --install out --prefix ${PREFIX}

requirements:
  build:
    - cmake >=3.28
    - cuda-nvcc 13.0.*
    - gxx_linux-64 14.*
    - ninja
    - pkg-config
    - sysroot_linux-64 2.28.*
  host:
    - cli11 2.*
    - cuda-cudart-dev 13.0.*
    - dlpack 1.*
    - eigen 5.*
    - fmt 12.*
    - libhwy 1.*
    - libsqlite 3.*
    - lz4-c 1.10.*
    - nlohmann_json 3.*
    - pugixml 1.*
    - reproc-cpp 14.*
    - sqlitecpp 3.3.*
    - tomlplusplus 3.*
    - xxhash 0.8.*
    - zstd 1.5.*

tests:
  - script:
      - lockstep run --device sim --suite smoke

about:
  summary: Checks CUDA tensor kernels against an exact reference, with or without a GPU
