// The readers of device code may refuse damaged input, but never crash or hang on it.
#include "checker/system/files.hpp"
#include "core/hash.hpp"
#include "simulator/binary/fatbin.hpp"
#include "simulator/decode/loaded_module.hpp"
#include "simulator/fault.hpp"
#include "support/catch.hpp"
#include "support/damage.hpp"

namespace lockstep::test {
namespace {

// The largest in a program, which is the one that holds its kernels.
std::string fatbin_of(const std::string& program) {
  const std::string file = checker::read_file(program);
  const std::string magic("\x50\xed\x55\xba\x01\x00\x10\x00", 8);
  std::string largest;
  for (std::size_t at = 0; (at = file.find(magic, at + 1)) != std::string::npos;) {
    std::uint64_t size = 0;
    file.copy(reinterpret_cast<char*>(&size), sizeof size, at + magic.size());
    if (size > largest.size()) largest = file.substr(at, 16 + size);
  }
  return largest;
}

template <class Read>
bool is_refused(const Read& read) {
  try {
    read();
  } catch (const sim::Fault&) {
    return true;
  }
  return false;
}

}  // namespace

TEST_CASE("A damaged fat binary is read or refused") {
  const std::string whole = fatbin_of(BUILD_DIR "/tests/program_faults");
  std::uint64_t refused = 0;
  for (std::uint64_t seed = 0; seed < trials(2000); ++seed) {
    std::string bytes = whole;
    damage(bytes, seed, 0, seed % 2 == 0 ? 128 : whole.size());
    refused += is_refused([&] {
      for (const sim::Image& image : sim::read_images(bytes)) static_cast<void>(image.text());
    })
                   ? 1
                   : 0;
  }
  CHECK(refused > trials(200));
}

TEST_CASE("Damaged PTX is decoded or refused") {
  const std::string fatbin = fatbin_of(BUILD_DIR "/tests/program_features");
  const std::string whole = sim::read_images(fatbin).at(0).text();
  std::uint64_t refused = 0;
  for (std::uint64_t seed = 0; seed < trials(150); ++seed) {
    std::string text = whole;
    const std::size_t first = random_bits(seed, 9) % (whole.size() - 5000);
    for (std::uint64_t edit = 0; edit <= seed % 4; ++edit)
      damage(text, 4 * seed + edit, first, 4000);
    INFO(seed);
    refused += is_refused([&] {
      sim::Memory memory;
      sim::LoadedModule module(text, memory);
      for (const std::string_view name : module.module().kernel_names()) module.decode(name);
    })
                   ? 1
                   : 0;
  }
  CHECK((refused > 0 && refused < trials(150)));
}

}  // namespace lockstep::test
