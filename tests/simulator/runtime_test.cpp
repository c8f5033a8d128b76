#include <lockstep/simulator.h>

#include <algorithm>

#include "core/hash.hpp"
#include "simulator/binary/fatbin.hpp"
#include "simulator/cuda_programs.hpp"
#include "simulator/machine/shadow.hpp"
#include "support/catch.hpp"

namespace lockstep::test {
namespace {

std::string take_findings() {
  std::string all;
  for (LockstepSimFinding finding{}; lockstep_simulator()->take_finding(&finding) != 0;)
    all += finding.message;
  return all;
}

}  // namespace

TEST_CASE("Launches past a device's limits fail, and leave it usable") {
  CHECK(launch_marker({1, 65536, 1}, 1) == cudaErrorInvalidConfiguration);
  CHECK(launch_marker(0, 32) == cudaErrorInvalidConfiguration);
  CHECK(launch_marker(1, {33, 32, 1}) == cudaErrorInvalidConfiguration);
  CHECK(launch_marker(1, {1, 1, 65}) == cudaErrorInvalidConfiguration);
  CHECK(launch_marker(1, 257) == cudaErrorInvalidValue);
  CHECK(launch_marker(1, 1, 48 * 1024 + 1) == cudaErrorInvalidValue);
  CHECK_THAT(take_findings(), has("the grid is (1,65536,1)"));
  CHECK(launch_marker({1, 65535, 1}, 1) == cudaSuccess);
  CHECK(launch_marker(1, 256, std::size_t{48} * 1024) == cudaSuccess);
  CHECK(take_findings().empty());
}

TEST_CASE("CUB's select runs over many tiles without a finding") {
  std::vector<int> values(20011);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<int>(random_bits(3, i));
  const std::vector<int> selected = select_odd(values);
  std::erase_if(values, [](int value) { return value % 2 == 0; });
  CHECK(take_findings().empty());
  CHECK(selected == values);
}

TEST_CASE("Work on a stream is done by the time that an event follows it") {
  cudaStream_t stream = nullptr;
  cudaEvent_t event = nullptr;
  void* memory = nullptr;
  int value = 0;
  CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking) == cudaSuccess);
  CHECK(cudaEventCreate(&event) == cudaSuccess);
  CHECK(cudaMallocAsync(&memory, sizeof value, stream) == cudaSuccess);
  cudaMemsetAsync(memory, 1, sizeof value, stream);
  cudaMemcpyAsync(&value, memory, sizeof value, cudaMemcpyDeviceToHost, stream);
  cudaEventRecord(event, stream);
  CHECK(cudaEventSynchronize(event) == cudaSuccess);
  CHECK(value == 0x01010101);
  CHECK(cudaFreeAsync(memory, stream) == cudaSuccess);
}

// Hidden from a plain run of all tests, whose one device it would end.
TEST_CASE("A use after free is a sticky error", "[.][sticky]") {
  void* memory = nullptr;
  REQUIRE(cudaMalloc(&memory, 4) == cudaSuccess);
  CHECK(launch_marker(1, 1, 0, static_cast<int*>(memory)) == cudaSuccess);
  cudaFree(memory);
  CHECK(launch_marker(1, 1, 0, static_cast<int*>(memory)) == cudaErrorIllegalAddress);
  CHECK(cudaMalloc(&memory, 4) == cudaErrorIllegalAddress);
  CHECK_THAT(take_findings(), has("write after free") && has("cuda_programs.cu:"));
}

TEST_CASE("Machine code runs within its generation, and PTX on anything newer") {
  const sim::Image machine_code{.is_ptx = false, .architecture = 86};
  CHECK(machine_code.runs_on(89));
  CHECK_FALSE(machine_code.runs_on(80));
  CHECK_FALSE(machine_code.runs_on(90));
  const sim::Image ptx{.is_ptx = true, .architecture = 86};
  CHECK(ptx.runs_on(120));
  CHECK_FALSE(ptx.runs_on(80));
  CHECK_THROWS_WITH(sim::read_images("not a fat binary at all"), has("damaged"));
}

TEST_CASE("The shadow agrees with a flag for each byte") {
  constexpr std::uint64_t size = 300;
  for (std::uint64_t trial = 0; trial < 50; ++trial) {
    sim::Shadow shadow(size);
    std::vector<bool> model(size);
    for (std::uint64_t step = 0; step < 240; step += 4) {
      const std::uint64_t offset = step % 12 == 0 ? 0 : random_bits(trial, step) % size;
      const std::uint64_t bytes = random_bits(trial, step + 1) % (size - offset + 1);
      const bool defined = random_bits(trial, step + 2) % 3 != 0;
      defined ? shadow.define(offset, bytes) : shadow.undefine(offset, bytes);
      std::fill_n(model.begin() + static_cast<long>(offset), bytes, defined);

      const auto from = static_cast<long>(random_bits(trial, step + 3) % size);
      for (const bool state : {false, true}) {
        const auto expected = std::find(model.begin() + from, model.end(), state) - model.begin();
        REQUIRE(shadow.find(from, size, state) == static_cast<std::uint64_t>(expected));
      }
    }
  }
}

}  // namespace lockstep::test
