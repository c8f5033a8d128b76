#include <algorithm>
#include <set>

#include "checker/run/plan.hpp"
#include "core/hash.hpp"
#include "corpus/inputs/fill.hpp"
#include "corpus/inputs/layout.hpp"
#include "corpus/language/parser.hpp"
#include "support/cases.hpp"
#include "support/catch.hpp"

namespace lockstep::test {

TEST_CASE("Patterns put their ones where they say") {
  CHECK(values_of(tensor("f16[5](fill=runs(2))")) == Reals{1, 1, 0, 0, 1});
  CHECK(values_of(tensor("i8[4](fill=hits(0,-1))")) == Reals{1, 0, 0, 1});
  CHECK(values_of(tensor("i8[4](fill=holes(1))")) == Reals{1, 0, 1, 1});
  CHECK(values_of(tensor("i8[2,2](fill=iota, layout=broadcast)")) == Reals{0, 1, 0, 1});
  CHECK(values_of(tensor("i8[2,2](values=[5,6], layout=broadcast(1))")) == Reals{5, 5, 6, 6});
  const auto ones = std::ranges::count(values_of(tensor("bool[100000](fill=mask(0.01))")), 1);
  CHECK((ones > 850 && ones < 1150));
}

TEST_CASE("Random fills give the same bits in every release, read whole or in pieces") {
  Hasher digest;
  for (const DtypeInfo& dtype : dtypes) {
    for (const char* fill :
         {"random", "bits", "special", "vanishing", "halfway", "integers(0,1)", "mask(0.3)"}) {
      const reference::Tensor x = tensor(fmt::format("{}[300](fill={}, seed=5)", dtype.name, fill));
      const std::vector<Word> words = words_of(x);
      digest.add(std::as_bytes(std::span(words)));
      Word last = 0;
      x.read(299, {&last, 1});
      CHECK(last == words.back());
    }
  }
  CHECK(hash_text(digest.value()) == "7bc70fb84548b641");
}

TEST_CASE("Storage order lists each element's own place, ascending, in every layout") {
  for (const corpus::LayoutKind& layout : corpus::layout_kinds()) {
    for (const Shape& shape : {Shape{}, Shape{5}, Shape{3, 1, 4}, Shape{2, 3, 4}}) {
      INFO(layout.name << bracketed(shape));
      const corpus::TensorSpec spec{.dtype = Dtype::f32, .shape = shape, .layout = &layout};
      const View memory = corpus::memory_view(spec);
      const corpus::StorageOrder order(memory);
      const std::int64_t count = element_count(corpus::stored_shape(spec));
      REQUIRE(element_count(order.places.shape) == count);
      std::int64_t previous = -1;
      for (std::int64_t i = 0; i < count; ++i) {
        const std::int64_t place = order.places.place_of(i);
        CHECK(place > previous);
        CHECK(place == memory.place_of(order.indices.place_of(i)));
        previous = place;
      }
      CHECK(order.extent() == previous + 1);
    }
  }
}

TEST_CASE("The default suite has over 2,000 nonzero cases, of every rank, dtype and layout") {
  std::int64_t cases = 0;
  std::set<std::size_t> ranks;
  std::set<std::pair<Dtype, std::string_view>> kinds;
  std::set<Shape> shapes;
  for (const checker::PlannedCase& planned :
       checker::make_plan({.ops = {"nonzero"}}, corpus::Catalog::everything(), "")) {
    const corpus::Case parsed = corpus::parse_case(planned.text);
    if (parsed.steps.size() + parsed.buffers.size() > 1) continue;
    const auto& x = std::get<corpus::TensorSpec>(parsed.steps[0].arguments[0]);
    ++cases;
    ranks.insert(x.shape.size());
    kinds.emplace(x.dtype, x.layout->name);
    shapes.insert(x.shape);
  }
  CHECK(cases >= 2000);
  CHECK(ranks == std::set<std::size_t>{0, 1, 2, 3, 4, 5, 6, 7, 8});
  CHECK(kinds.size() == dtypes.size() * corpus::layout_kinds().size());
  for (const Shape& shape : {Shape{1, 168}, Shape{1, 198}, Shape{8, 1635}, Shape{4194305}}) {
    CHECK(shapes.contains(shape));
  }
}

}  // namespace lockstep::test
