#include "corpus/scale.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <map>
#include <ranges>

#include "corpus/footprint.hpp"

namespace lockstep::corpus {
namespace {

constexpr std::string_view digits = "0123456789";

// Where each whole number stands that is an item of a list, by its value.
std::map<std::int64_t, std::vector<std::size_t>> find_sizes(const std::string& line) {
  std::map<std::int64_t, std::vector<std::size_t>> sizes;
  for (std::size_t at = 0; (at = line.find_first_of("[(,=", at)) != std::string::npos;) {
    const std::size_t start = line.find_first_not_of(' ', ++at);
    const std::size_t end = line.find_first_not_of(digits, start);
    std::int64_t size = 0;
    if (end != std::string::npos && std::string_view(",]) ").find(line[end]) != std::string::npos &&
        std::from_chars(&line[start], &line[end], size).ec == std::errc() && size <= max_elements)
      sizes[size].push_back(start);
  }
  return sizes;
}

// Every choice among a few places. Among many, each one, each pair, and all.
std::vector<std::vector<std::size_t>> choices_of(const std::vector<std::size_t>& places) {
  std::vector<std::vector<std::size_t>> choices;
  const std::size_t count = std::min<std::size_t>(places.size(), 12);
  for (unsigned set = 1; set < 1U << count; ++set) {
    if (count > 7 && std::popcount(set) > 2) continue;
    std::vector<std::size_t>& choice = choices.emplace_back();
    for (std::size_t i = 0; i < count; ++i) {
      if ((set >> i & 1) != 0) choice.push_back(places[i]);
    }
  }
  if (count > 7) choices.push_back(places);
  return choices;
}

std::optional<Footprint> measure(const std::string& line, const ReadCase& read) {
  const std::optional<Case> parsed = read(line);
  const Footprint footprint = parsed ? Footprint::of(*parsed) : Footprint{.is_valid = false};
  return footprint.is_valid ? std::optional(footprint) : std::nullopt;
}

}  // namespace

std::string Scalable::with_size(std::int64_t size) const {
  std::string text = line_;
  for (const std::size_t place : std::views::reverse(places_))
    text.replace(place, text.find_first_not_of(digits, place) - place, std::to_string(size));
  return text;
}

// Measuring a huge case may read all of it, so two modest sizes predict the rest. Only growth in
// proportion to the size is taken.
std::optional<double> Scalable::grow_to(std::int64_t elements, const ReadCase& read) {
  const std::optional<Footprint> original = measure(line_, read);
  const std::int64_t low =
      std::max<std::int64_t>(size_, 1) * (original && original->largest < 1 << 20 ? 64 : 1);
  const std::optional<Footprint> first = measure(with_size(low), read);
  if (!first) return std::nullopt;
  std::optional<Footprint> next;
  for (const std::int64_t step :
       {std::int64_t{1}, std::int64_t{2}, std::int64_t{3}, std::int64_t{4}, std::int64_t{8},
        std::int64_t{16}, std::int64_t{32}, size_}) {
    step_ = step;
    next = measure(with_size(low + step), read);
    if (next) break;
  }
  const std::optional<Footprint> far = measure(with_size(low + 2 * step_), read);
  if (!next || !far) return std::nullopt;
  // An output whose size depends on the data grows unevenly, and then an input must be big itself.
  const bool is_even = far->largest - next->largest == next->largest - first->largest;
  const auto count = is_even ? &Footprint::largest : &Footprint::largest_generated;
  const std::int64_t gain = (*next).*count - (*first).*count;
  if (gain <= 0 || (*far).*count - (*next).*count != gain) return std::nullopt;
  const std::int64_t lacking = elements - (*first).*count;
  const std::int64_t steps = lacking > 0 ? (lacking + gain - 1) / gain : lacking / gain;
  size_ = low + steps * step_;
  return static_cast<double>(first->bytes) +
         static_cast<double>(steps) * static_cast<double>(next->bytes - first->bytes);
}

std::optional<Scalable> Scalable::find(const std::string& line, std::int64_t elements,
                                       const ReadCase& read) {
  std::multimap<double, Scalable> by_bytes;
  for (const auto& [size, places] : find_sizes(line)) {
    for (std::vector<std::size_t>& choice : choices_of(places)) {
      Scalable scalable(line, std::move(choice), size);
      if (const auto bytes = scalable.grow_to(elements, read)) by_bytes.emplace(*bytes, scalable);
    }
  }
  for (const auto& [bytes, scalable] : by_bytes) {
    const std::optional<Footprint> real = measure(scalable.text(), read);
    if (real && real->largest >= elements) return scalable;
  }
  return std::nullopt;
}

}  // namespace lockstep::corpus
