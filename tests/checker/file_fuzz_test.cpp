// The readers of users' files may refuse damaged input, but must name the file, and never crash.
#include <fmt/format.h>

#include "checker/project/config.hpp"
#include "checker/review/known.hpp"
#include "checker/run/plan.hpp"
#include "checker/system/files.hpp"
#include "corpus/inputs/npy.hpp"
#include "support/catch.hpp"
#include "support/damage.hpp"
#include "support/program.hpp"

namespace lockstep::test {
namespace {

void fuzz_reader(const std::string& whole, const std::function<void(const std::string&)>& read) {
  Sandbox box;
  std::uint64_t refused = 0;
  for (std::uint64_t seed = 0; seed < trials(1000); ++seed) {
    std::string text = whole;
    for (std::uint64_t edit = 0; edit <= seed % 3; ++edit)
      damage(text, 3 * seed + edit, 0, text.size());
    box.write("sample", text);
    try {
      read(box / "sample");
    } catch (const std::runtime_error& error) {
      ++refused;
      if (std::string_view(error.what()).find("sample") == std::string_view::npos)
        FAIL(fmt::format("seed {}: {}", seed, error.what()));
    }
  }
  CHECK((refused > trials(100) && refused < trials(1000)));
}

}  // namespace

TEST_CASE("A damaged case file is read or refused") {
  fuzz_reader(
      "# two cases\r\nbuffer w = f32[5]; m = tile(f32[1,4](fill=mask(0.5), layout=broadcast(1)), "
      "reps=[1,4]); sum(m, axis=-1)\nadd(i8[2](values=[1,-2], seed=3), 0.5)\n"
      "paddle.sum(Tensor([2, 3],\"float16\"), axis=list[0,], keepdim=True, )\n",
      [](const std::string& path) {
        checker::make_plan({.cases = {"neg(f32[1])"}, .files = {path}},
                           corpus::Catalog::everything(), "");
      });
}

TEST_CASE("A damaged lockstep.toml is read or refused") {
  fuzz_reader(
      checker::read_file(SOURCE_DIR "/lockstep.toml") +
          "[targets.a]\nframework = 'torch,mode=compile'\nops = [{op = 'neg', call = '-x'}]\n"
          "[targets.b]\nsources = ['b.cu']\n[targets.c]\nbuild = 'make'\nlibrary = 'c.so'\n",
      [](const std::string& path) { checker::Config::read(path); });
}

TEST_CASE("A damaged known file is read or refused") {
  fuzz_reader(
      "[[known]]\nreason = \"flushes\"\nop = [\"abs\", \"s*\"]\nverdict = 'value'\ndtype = 'f32'\n",
      [](const std::string& path) { checker::read_known(path); });
}

TEST_CASE("A damaged .npy file is read or refused") {
  Sandbox box;
  corpus::write_npy(box / "a.npy",
                    reference::Tensor::from_words(Dtype::i16, {2, 3}, {1, 2, 3, 4, 5, 6}));
  fuzz_reader(box.read("a.npy"), [](const std::string& path) {
    static_cast<void>(corpus::read_npy(path, Dtype::i16, {2, 3}));
  });
}

}  // namespace lockstep::test
