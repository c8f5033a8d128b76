// On a GPU these checks are all that sees a bad write, so they are tested without the simulator's.
#include "checker/device/buffer.hpp"

#include <fmt/format.h>

#include <catch2/generators/catch_generators.hpp>

#include "checker/device/target.hpp"
#include "support/catch.hpp"

namespace lockstep::test {

TEST_CASE("Guard bytes and seals show writes outside a buffer and into an input") {
  using namespace checker;
  Runtime runtime = Target::load(TargetFile::inspect(BUILD_DIR "/lib/lockstep/builtin.so"),
                                 DeviceChoice::parse("sim"))
                        .runtime;
  runtime.simulator = nullptr;
  // The larger has no mirror.
  const std::int64_t size = GENERATE(40, 10'000'000);
  const auto damage_after_writing = [&](std::ptrdiff_t offset, bool sealed) {
    Buffer buffer(runtime, size, "output 0", sealed ? Buffer::Stored::some : Buffer::Stored::none);
    if (sealed) buffer.seal("input x");
    runtime.fill(buffer.data() + offset, std::byte{0}, 1);
    buffer.fetch();
    runtime.finish_queued();
    return buffer.find_damage().value_or(Finding{}).message;
  };
  CHECK(damage_after_writing(size - 1, false).empty());
  for (const std::int64_t offset : {size, std::int64_t{-1}}) {
    CHECK(damage_after_writing(offset, false) ==
          fmt::format("out-of-bounds write at byte {} of output 0 ({} bytes)", offset, size));
  }
  CHECK(damage_after_writing(size - 1, true) == "the call changed input x");
}

}  // namespace lockstep::test
