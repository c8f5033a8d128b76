#include "corpus/suites/suite.hpp"

#include "corpus/language/parser.hpp"
#include "corpus/suites/preview.hpp"
#include "support/cases.hpp"
#include "support/catch.hpp"

namespace lockstep::test {
namespace {

bool is_blind(const std::string& text) {
  const corpus::Case parsed = corpus::parse_case(text);
  return parsed.buffers.empty() && corpus::preview(parsed.steps.front()) == corpus::Preview::blind;
}

}  // namespace

TEST_CASE("A case is blind if the comparator would take zeros for another answer") {
  const std::string cancelling = "sum(f32[3](values=[1e10,1,-1e10]))";
  CHECK(is_blind(cancelling));
  CHECK(accepts(expect(cancelling).at(0), {0}));
  CHECK_FALSE(is_blind("sum(f32[3](values=[1e3,1,-1e3]))"));
  CHECK_FALSE(is_blind("sum(f32[2](values=[1,-1]))"));
}

TEST_CASE("No case of the full suite is blind") {
  std::string blind;
  corpus::generate_suite(corpus::find_suite("full"), corpus::Catalog::everything(), {},
                         [&](const std::string& text) {
                           if (is_blind(text)) blind += text + "\n";
                         });
  INFO(blind);
  CHECK(blind.empty());
}

}  // namespace lockstep::test
