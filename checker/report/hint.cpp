#include "checker/report/hint.hpp"

#include <algorithm>

namespace lockstep::checker {

std::string hint_for(const Group& group) {
  // A few cases have much in common by chance.
  constexpr std::size_t fewest_cases = 5;
  constexpr double largest_inaccuracy = 1e4;
  if (group.items.size() < fewest_cases || !is_divergence(group.result().verdict())) return "";
  const auto all = [&](const auto& test) {
    return std::ranges::all_of(group.items, test, &Group::Item::entry);
  };
  const auto mentions = [](const std::string& text, std::initializer_list<const char*> words) {
    return std::ranges::any_of(
        words, [&](const char* word) { return text.find(word) != std::string::npos; });
  };
  if (all([&](const db::Entry& entry) {
        return mentions(entry.case_text, {"[0]", "[0,", ",0]", ",0,"});
      }))
    return "Only empty inputs fail. If they are not supported, declare a size such as n >= 1.";
  if (all([&](const db::Entry& entry) { return mentions(entry.case_text, {"layout="}); }))
    return "Only inputs that are not contiguous or not aligned fail. If they are not supported, "
           "declare layouts and alignment.";
  if (group.result().verdict() != Verdict::value) return "";
  if (all([](const db::Entry& entry) { return entry.result.worst_error < largest_inaccuracy; }))
    return "All errors are small. If the kernel uses fast math or half arithmetic on purpose, "
           "state its --accuracy.";
  if (all([&](const db::Entry& entry) {
        return mentions(entry.result.findings.front().message, {"nan", "inf"});
      }))
    return "Only NaN or infinity goes wrong. If inputs never have them, add `finite` to the "
           "declaration.";
  return "";
}

}  // namespace lockstep::checker
