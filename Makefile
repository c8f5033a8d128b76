TOOLCHAIN := $(CURDIR)/.conda/build
export PATH := $(TOOLCHAIN)/bin:$(PATH)
export CCACHE_DIR ?= $(CURDIR)/.conda/ccache

# Ninja's default of cores + 2 only makes large compilations compete.
export CMAKE_BUILD_PARALLEL_LEVEL ?= $(shell nproc)

.PHONY: run build test test-frameworks test-long test-onnx lint format package bench bench-big bench-simulator bench-database bench-detection clean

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

lint: build/build.ninja
	cmake --build --preset default --target all tests
	scripts/lint

format: .conda/build/.ready
	scripts/lint --fix-format

package: .conda/build/.ready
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

.conda/onnx/.ready: tests/onnx/environment.yml
	@scripts/create-environment $< "$(CURDIR)/.conda/onnx"
	@touch $@
