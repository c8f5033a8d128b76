cmake_minimum_required(VERSION 3.28)

# PTX for the oldest architecture that CUDA 13 knows runs on every supported GPU.
set(CMAKE_CUDA_ARCHITECTURES 75-virtual CACHE STRING "CUDA architectures of the built-in kernels")
project(Lockstep VERSION 0.1.0 LANGUAGES CXX CUDA)

option(BUILD_TESTING "Define the test targets" ON)
option(LOCKSTEP_UNITY "Compile each folder as one unit: quicker from cold, slower after an edit" ON)
set(LOCKSTEP_CPU x86-64-v3 CACHE STRING "The -march value of the checker and the simulator")

include(cmake/Settings.cmake)
include(cmake/Embed.cmake)
include(cmake/Layers.cmake)
include(cmake/Targets.cmake)

find_package(CLI11 REQUIRED)
find_package(CUDAToolkit REQUIRED)
find_package(dlpack REQUIRED)
find_package(Eigen3 REQUIRED)
find_package(fmt REQUIRED)
find_package(hwy REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(pugixml REQUIRED)
find_package(reproc++ REQUIRED)
find_package(SQLiteCpp REQUIRED)
find_package(Threads REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(lz4 REQUIRED IMPORTED_TARGET liblz4)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)

foreach(folder core reference corpus kernels simulator db checker examples)
  add_subdirectory(${folder})
endforeach()

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests EXCLUDE_FROM_ALL)
endif()

include(cmake/Package.cmake)
