# cmake -B build -DCMAKE_PREFIX_PATH=LOCKSTEP_FOLDER && cmake --build build && ctest --test-dir build
cmake_minimum_required(VERSION 3.24)
project(Kernels LANGUAGES CXX CUDA)

add_library(kernels STATIC add.cu)

enable_testing()
find_package(Lockstep REQUIRED)
lockstep_add_test(check_add SOURCES check_add.cpp LIBRARIES kernels)
