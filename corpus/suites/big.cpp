#include <fmt/ranges.h>

#include <set>

#include "corpus/suites/sweeps.hpp"

namespace lockstep::corpus {
namespace {

constexpr std::int64_t limits[] = {std::int64_t{1} << 31, std::int64_t{1} << 32};

// A call with one huge tensor. In its text, {n} stands for that tensor's elements, {rows} for that
// over `row`, and {marks} for a fill.
struct Pattern {
  std::string_view op;
  std::int64_t element_bytes;
  std::int64_t row;
  const char* text;
};

// One or two for each family, in its narrowest dtype. Where most of a tensor would cost much and
// show no more, the call reads a sample of it that reaches the end.
constexpr Pattern patterns[] = {
    {"add", 1, 1, "add(u8[{n}]({marks}), u8[](fill=ones))"},
    {"cast", 1, 1, "cast(u8[{n}]({marks}), dtype=bool)"},
    {"sum", 1, 1, "sum(u8[{n}]({marks}))"},
    {"argmax", 1, 1024, "argmax(u8[{rows},1024]({marks}), axis=0)"},
    {"cumsum", 2, 4096, "cumsum(f16[{rows},16,256]({marks}), axis=1)"},
    {"nonzero", 1, 1, "nonzero(bool[{n}]({marks}))"},
    {"flip", 1, 1, "flip(u8[{n}]({marks}))"},
    {"index_select", 1, 1024,
     "index_select(u8[{rows},1024]({marks}), i32[8](fill=integers(-2,1)), axis=0)"},
    {"l1_loss", 2, 1, "l1_loss(f16[{n}]({marks}), f16[](fill=zeros), reduction=sum)"},
    {"softmax", 2, 1024, "softmax(f16[{rows},1024]({marks}))"},
    {"matmul", 2, 128, "matmul(f16[1,128](fill=iota), f16[128,{rows}]({marks}))"},
    {"max_pool2d", 2, 4096,
     "max_pool2d(f16[{rows},1,64,64]({marks}), kernel_size=[1,8], stride=[63,56])"},
    {"attention", 2, 1024,
     "attention(f16[{rows},1,1](fill=zeros), f16[{rows},16,1](fill=zeros), "
     "f16[{rows},16,64]({marks}), is_causal=true)"},
};

// Ones at both ends and around each boundary. Each boundary has its own distances, so that no mark
// lies where another would if its index wrapped.
std::string marks_for(std::int64_t count) {
  std::set<std::int64_t> marks{0, count - 1};
  for (std::int64_t bit = 30, distance = 1; bit <= 32; ++bit, ++distance) {
    const std::int64_t boundary = std::int64_t{1} << bit;
    marks.insert({boundary - 3 - distance, boundary + distance});
  }
  marks.erase(marks.lower_bound(count), marks.end());
  return fmt::format("fill=hits({})", fmt::join(marks, ","));
}

}  // namespace

void sweep_limits(const reference::Op& op, const TextSink& sink) {
  for (const Pattern& pattern : patterns) {
    if (pattern.op != op.name) continue;
    std::set<std::int64_t> counts;
    for (const std::int64_t limit : limits) {
      // Two below is where an index still fits, but index plus stride does not.
      for (const std::int64_t at : {limit, limit / pattern.element_bytes})
        counts.insert({at - std::max<std::int64_t>(pattern.row, 2), at,
                       at + std::max<std::int64_t>(pattern.row, 8)});
    }
    for (const std::int64_t count : counts) {
      sink(fmt::format(fmt::runtime(pattern.text), fmt::arg("n", count),
                       fmt::arg("rows", count / pattern.row), fmt::arg("marks", marks_for(count))));
    }
  }
}

}  // namespace lockstep::corpus
