TOOLCHAIN := $(CURDIR)/.conda/build
export PATH := $(TOOLCHAIN)/bin:$(PATH)
export CCACHE_DIR ?= $(CURDIR)/.conda/ccache

# Ninja's default of cores + 2 only makes large compilations compete.
export CMAKE_BUILD_PARALLEL_LEVEL ?= $(shell nproc)

.PHONY: run build test test-frameworks test-long test-onnx test-slurm test-asan test-tsan lint format
.PHONY: package bench bench-big bench-simulator bench-commands bench-kernels bench-database
.PHONY: bench-detection clean

run: build
	build/bin/lockstep run $(ARGS)

build: build/build.ninja
	cmake --build --preset default

test: build/build.ninja
	cmake --build --preset default --target tests
	ctest --test-dir build --parallel $(CMAKE_BUILD_PARALLEL_LEVEL) --output-on-failure --no-tests=error

test-frameworks: build/build.ninja .conda/frameworks/.ready
	cmake --build --preset default --target tests
	build/bin/lockstep_tests '[frameworks]'

test-long: build/build.ninja
	cmake --build --preset default --target tests
	build/bin/lockstep_tests '[long]'

test-onnx: build/build.ninja .conda/onnx/.ready
	cmake --build --preset default --target tests
	.conda/onnx/bin/python -B tests/onnx/export.py > build/onnx.json
	build/bin/lockstep_tests '[onnx]'

test-slurm: build/build.ninja
	cmake --build --preset default --target all faults
	tests/slurm/run

test-asan test-tsan: test-%: .conda/build/.ready
	cmake --preset $*
	cmake --build --preset $* --target tests
	scripts/test-sanitized build/$* $(ARGS)

lint: build/build.ninja
	cmake --build --preset default --target all tests
	scripts/lint

format: .conda/build/.ready
	scripts/lint --fix-format

package: .conda/build/.ready .conda/cuda12/.ready
	cmake --preset package
	cmake --build --preset package --target package
	rm -rf build/package/trial && mkdir build/package/trial
	cd build/package/trial && tar -xzf ../lockstep-*.tar.gz && */bin/lockstep run --device sim --suite smoke

bench: build .conda/frameworks/.ready
	.conda/frameworks/bin/python bench/throughput.py $(ARGS)

bench-big: build .conda/frameworks/.ready
	.conda/frameworks/bin/python bench/big.py

bench-simulator: build
	python3 bench/simulator.py

bench-commands: build .conda/frameworks/.ready
	cmake --build --preset default --target faults program_features
	.conda/frameworks/bin/python bench/commands.py

bench-kernels: build
	cmake --build --preset default --target time_kernels
	python3 bench/kernels/compare.py

bench-database: build
	python3 bench/database.py

bench-detection: build
	cmake --build --preset default --target faults
	python3 bench/detection.py

clean:
	rm -rf build

build/build.ninja: .conda/build/.ready CMakePresets.json
	cmake --preset default
	@touch $@

.conda/build/.ready: environment.yml
	@scripts/create-environment $< "$(TOOLCHAIN)"
	@touch $@

.conda/frameworks/.ready: tests/frameworks/environment.yml
	@scripts/create-environment $< "$(CURDIR)/.conda/frameworks"
	@touch $@

.conda/cuda12/.ready: packaging/cuda12.yml
	@scripts/create-environment $< "$(CURDIR)/.conda/cuda12"
	@touch $@

.conda/onnx/.ready: tests/onnx/environment.yml
	@scripts/create-environment $< "$(CURDIR)/.conda/onnx"
	@touch $@
