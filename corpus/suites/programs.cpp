#include <algorithm>

#include "corpus/suites/sweeps.hpp"

namespace lockstep::corpus {
namespace {

// A detector's denoising step: it marks the positive queries of each image's objects in a mask,
// finds them with `nonzero`, and splits their indices by image.
std::string denoising_mask(const Shape& objects) {
  const std::int64_t images = std::ssize(objects);
  const std::int64_t most = std::ranges::max(objects);
  const std::int64_t groups = std::max<std::int64_t>(1, 100 / most);
  std::string text = fmt::format(
      "one = full(shape=[], value=1); real = full(shape=[{},{}], value=0); ", images, most);
  Shape sections;
  for (const std::int64_t count : objects) {
    text += fmt::format("real = slice_assign(real, one, starts=[{},0], stops=[{},{}]); ",
                        sections.size(), sections.size() + 1, count);
    sections.push_back(count * groups);
  }
  return text + fmt::format(
                    "real = tile(real, reps=[1,{2}]); "
                    "negative = full(shape=[{0},{4},1], value=0); "
                    "negative = slice_assign(negative, one, starts=[{1}], stops=[{4}], axes=[1]); "
                    "negative = tile(negative, reps=[1,{3},1]); "
                    "positive = subtract(one, negative); "
                    "positive = reshape(positive, shape=[{0},-1]); "
                    "mask = multiply(positive, real); "
                    "found = nonzero(mask); "
                    "column = slice(found, starts=[1], stops=[2], axes=[1]); "
                    "column = reshape(column, shape=[-1]); "
                    "split(column, sections={5})",
                    images, most, 2 * groups, groups, 2 * most, bracketed(sections));
}

}  // namespace

void generate_programs(const TextSink& sink) {
  generate_chains(sink);
  for (const Shape& objects : {Shape{42}, Shape{33}, Shape{1}, Shape{7, 0, 19}, Shape{120, 3}}) {
    sink(denoising_mask(objects));
  }
  for (const char* text : {
           "m = tile(f32[1,42](fill=ones), reps=[1,4]); i = nonzero(m); split(i, sections=[168])",
           "rows, columns = nonzero(bool[9,40], as_tuple=true); subtract(columns, rows)",
           "m = cast(f32[6,50], dtype=bool); v = masked_select(f16[6,50], m); mean(v)",
           "y = rrelu(bf16[8,33], training=true); l1_loss(y, f32[33])",
           "a, b = split(i32[4,10], count=2, axis=1); w = where(bool[4,5], a, b); sum(w, axis=0)",
       }) {
    sink(text);
  }
}

}  // namespace lockstep::corpus
