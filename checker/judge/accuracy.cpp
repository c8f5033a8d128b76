#include "checker/judge/accuracy.hpp"

#include <algorithm>
#include <cmath>

namespace lockstep::checker {

namespace {

Accuracy parse(const std::string& text, corpus::OwnOps own) try {
  corpus::Scanner scanner(text);
  Accuracy accuracy;
  do {
    accuracy.ops.push_back(&corpus::parse_op(scanner, own));
  } while (scanner.accept(','));
  do {
    double* term = scanner.accept("factor") ? &accuracy.factor
                   : scanner.accept("rtol") ? &accuracy.rtol
                   : scanner.accept("atol") ? &accuracy.atol
                                            : nullptr;
    if (term == nullptr) scanner.expected("factor, rtol or atol, and then ': REASON'");
    scanner.expect('=');
    const std::size_t column = scanner.column();
    *term = corpus::real_of(scanner.number());
    if (!std::isfinite(*term) || *term < 0)
      throw corpus::SyntaxError(column, "the number must be finite and not negative");
    scanner.accept(',');
  } while (!scanner.accept(':'));
  if (scanner.at_end()) scanner.expected("a reason");
  return accuracy;
} catch (const corpus::SyntaxError& error) {
  throw std::runtime_error(
      fmt::format("--accuracy {:?}, column {}: {}", text, error.column, error.what()));
}

}  // namespace

std::vector<Accuracy> Accuracy::parse_all(std::span<const std::string> texts, corpus::OwnOps own) {
  std::vector<Accuracy> all;
  for (const std::string& text : texts) all.push_back(parse(text, own));
  return all;
}

void Accuracy::apply(const reference::Op& op, reference::Outputs& outputs) const {
  if (std::ranges::count(ops, &op) == 0) return;
  for (reference::Output& output : outputs) {
    if (output.exact || !is_float(output.dtype)) continue;
    output.estimate = [factor = factor, rtol = rtol, atol = atol, derived = output.estimate](
                          Range range, std::span<double> value, std::span<double> bound) {
      derived(range, value, bound);
      for (std::int64_t i = 0; i < range.count; ++i) {
        if (!std::isfinite(value[i]) || std::isinf(bound[i])) continue;
        bound[i] = factor * bound[i] + rtol * std::abs(value[i]) + atol;
      }
    };
  }
}

}  // namespace lockstep::checker
