#include "checker/judge/compare.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "checker/judge/picture.hpp"
#include "core/parallel.hpp"

namespace lockstep::checker {
namespace {

using reference::Output;

constexpr double infinity = std::numeric_limits<double>::infinity();

template <class T>
auto uninitialised(std::int64_t count) {
  return std::make_unique_for_overwrite<T[]>(count);
}

// A distance as a share of the bound and half a last place.
struct ErrorScale {
  double unit;
  double normal;

  double operator()(double distance, double value, double bound) const {
    const double half_place = unit * floor_power(std::max(std::abs(value), normal));
    return distance / (bound + std::max(half_place, smallest_subnormal(Dtype::f64)));
  }
};

class Comparer {
 public:
  Comparer(const Output& expected, std::int64_t chunk)
      : expected_(expected),
        dtype_(expected.dtype),
        error_scale_{unit_roundoff(dtype_), smallest_normal(dtype_)},
        wanted_(uninitialised<Word>(chunk)),
        value_(uninitialised<double>(expected.exact ? 0 : chunk)),
        bound_(uninitialised<double>(expected.exact ? 0 : chunk)) {}

  // Any NaN that is as right as another becomes the same one, for the digest.
  void check(Range range, std::span<Word> actual) {
    const std::span wanted(wanted_.get(), range.count);
    if (expected_.property) expected_.property->observe(range, actual);
    if (expected_.exact) {
      expected_.exact->read(range.first, wanted);
      if (expected_.undefined) excuse_undefined(range, wanted, actual);
    } else {
      estimate(range, wanted);
    }
    if (std::ranges::equal(wanted, actual) && !has_nan_) return;
    if (has_bounds_ && is_float(dtype_) && !accept_plain(wanted, actual) && !has_nan_) return;

    for (std::int64_t i = 0; i < range.count; ++i) {
      if (expected_.exact) {
        if (actual[i] != wanted[i]) note_wrong(range.first + i, wanted[i], 0, actual[i], infinity);
      } else if (actual[i] != wanted[i] || std::isnan(value_[i])) {
        check_estimate(range.first + i, value_[i], bound_[i], wanted[i], actual[i]);
      }
    }
  }

  [[nodiscard]] bool has_changed_a_nan() const { return has_changed_a_nan_; }

  // Takes in what was found in later elements.
  void add(const Comparer& later) {
    result_.worst_error = std::max(result_.worst_error, later.result_.worst_error);
    result_.is_exact = result_.is_exact && later.result_.is_exact;
    if (!later.picture_) return;
    if (picture_) {
      picture_->add(*later.picture_);
    } else {
      picture_ = later.picture_;
      first_wrong_ = later.first_wrong_;
    }
    wrong_count_ += later.wrong_count_;
  }

  Comparison finish(const std::string& name) {
    if (wrong_count_ > 0) {
      result_.findings.push_back({Verdict::value, "wrong value",
                                  fmt::format("{}{}; {} of {} elements wrong", name, first_wrong_,
                                              wrong_count_, element_count(expected_.shape)),
                                  picture_->text()});
    } else if (const auto violation =
                   expected_.property ? expected_.property->violation() : std::nullopt) {
      result_.findings.push_back({Verdict::value, "broken property", name + ": " + *violation});
    }
    return std::move(result_);
  }

 private:
  void excuse_undefined(Range range, std::span<Word> wanted, std::span<const Word> actual) {
    std::vector<Word> is_undefined(range.count);
    expected_.undefined->read(range.first, is_undefined);
    for (std::int64_t i = 0; i < range.count; ++i) {
      if (is_undefined[i] == 0) continue;
      wanted[i] = actual[i];
      result_.is_exact = false;
    }
  }

  void estimate(Range range, std::span<Word> rounded) {
    const std::span value(value_.get(), range.count);
    const std::span bound(bound_.get(), range.count);
    std::ranges::fill(bound, 0);
    expected_.estimate(range, value, bound);
    from_reals(dtype_, value, rounded);
    // Counting has vector code, where a search has not.
    has_nan_ = std::ranges::count_if(value, [](double real) { return std::isnan(real); }) > 0;
    has_bounds_ = std::ranges::count(bound, 0.0) != range.count;
    result_.is_exact = result_.is_exact && !has_bounds_;
  }

  // The common case of check_estimate, as vector code: a finite number other than zero that is
  // within a bound becomes the wanted one. Gives whether any other element still differs.
  bool accept_plain(std::span<Word> wanted, std::span<const Word> actual) {
    const std::size_t count = actual.size();
    const double* const value = value_.get();
    const double* const bound = bound_.get();
    spare_.resize(3 * count);
    const std::span real = std::span(spare_).first(count);
    const std::span ends = std::span(spare_).subspan(count);
    to_reals(dtype_, actual, real);
    for (std::size_t i = 0; i < count; ++i) {
      ends[i] = value[i] - bound[i];
      ends[count + i] = value[i] + bound[i];
    }
    round_reals(dtype_, ends);

    const ErrorScale share = error_scale_;
    Word worst = 0;  // the bits of a double that is not negative order as it does
    Word differences = 0;
#pragma GCC ivdep
    for (std::size_t i = 0; i < count; ++i) {
      const double distance = std::abs(real[i] - value[i]);
      const bool is_plain = (real[i] >= ends[i]) & (real[i] <= ends[count + i]) & (real[i] != 0) &
                            (bound[i] > 0) & (distance + bound[i] < infinity) &
                            (actual[i] != wanted[i]);
      const Word mask = -Word{is_plain};
      worst = std::max(worst, std::bit_cast<Word>(share(distance, value[i], bound[i])) & mask);
      wanted[i] ^= (wanted[i] ^ actual[i]) & mask;
      differences |= wanted[i] ^ actual[i];
    }
    note_right(std::bit_cast<double>(worst));
    return differences != 0;
  }

  // Rounding across a power of two, or to infinity, can pass 1 and still be right.
  void note_right(double error) {
    result_.worst_error = std::max(result_.worst_error, std::min(error, 1.0));
  }

  void check_estimate(std::int64_t index, double value, double bound, Word wanted, Word& actual) {
    const double real = to_real(dtype_, actual);
    if (std::isnan(real)) {
      actual = from_real(dtype_, std::numeric_limits<double>::quiet_NaN());
      has_changed_a_nan_ = true;
    }
    if (bound == infinity || (std::isnan(value) && std::isnan(real))) return;

    const double distance = std::abs(real - value);
    const double error = std::isfinite(distance) && is_float(dtype_)
                             ? error_scale_(distance, value, bound)
                             : infinity;
    const bool is_within =
        is_float(dtype_) && real >= rounded(value - bound) && real <= rounded(value + bound);
    // With no bound, other bits for an equal number can only be the other zero.
    if (!is_within || (bound == 0 && !expected_.zero_sign_is_free)) {
      note_wrong(index, wanted, bound, actual, is_within ? infinity : std::max(error, 1.0));
    } else if (real != to_real(dtype_, wanted)) {
      note_right(error);
    }
  }

  [[nodiscard]] double rounded(double real) const {
    return to_real(dtype_, from_real(dtype_, real));
  }

  void note_wrong(std::int64_t index, Word wanted, double bound, Word actual, double error) {
    result_.worst_error = std::max(result_.worst_error, error);
    if (!picture_) picture_.emplace(expected_.shape);
    picture_->mark(index);
    if (wrong_count_++ > 0) return;
    std::string wanted_text = element_text(dtype_, wanted);
    std::string actual_text = element_text(dtype_, actual);
    if (wanted_text == actual_text) {
      wanted_text += fmt::format(" ({:#x})", wanted);
      actual_text += fmt::format(" ({:#x})", actual);
    }
    if (bound > 0)
      wanted_text +=
          fmt::format(" within {:.3g}{}", bound, size_of(dtype_) == 2 ? " before rounding" : "");
    first_wrong_ =
        fmt::format(" at {}: expected {}, got {}", bracketed(unravel(index, expected_.shape)),
                    wanted_text, actual_text);
  }

  const Output& expected_;
  Dtype dtype_;
  ErrorScale error_scale_;
  std::unique_ptr<Word[]> wanted_;
  std::unique_ptr<double[]> value_;
  std::unique_ptr<double[]> bound_;
  std::vector<double> spare_;
  bool has_nan_ = false;
  bool has_changed_a_nan_ = false;
  bool has_bounds_ = false;
  Comparison result_;
  std::int64_t wrong_count_ = 0;
  std::string first_wrong_;
  std::optional<Picture> picture_;
};

}  // namespace

Comparison compare(const Output& expected, const reference::Tensor& actual, const std::string& name,
                   std::int64_t chunk, Hasher& digest) {
  const Dtype dtype = actual.dtype();
  digest.add(std::as_bytes(std::span(lockstep::name(dtype))));
  digest.add(std::as_bytes(std::span(actual.shape())));

  Comparer whole(expected, 0);
  const auto check = [&](Range piece) -> InOrder {
    const std::int64_t size = size_of(dtype);
    const auto comparer = std::make_shared<Comparer>(expected, std::min(chunk, piece.count));
    const auto words = uninitialised<Word>(std::min(chunk, piece.count));
    // The digest reads the output where it lies, for as long as that can be done.
    const std::byte* const given =
        actual.bytes() != nullptr ? actual.bytes() + piece.first * size : nullptr;
    const auto copy = std::make_shared_for_overwrite<std::byte[]>(piece.count * size);
    std::int64_t unchanged = 0;
    for_each_chunk(piece, chunk, [&](Range range) {
      const std::span part(words.get(), range.count);
      actual.read(range.first, part);
      comparer->check(range, part);
      if (given != nullptr && !comparer->has_changed_a_nan()) {
        unchanged += range.count * size;
      } else {
        pack(dtype, part, &copy[(range.first - piece.first) * size]);
      }
    });
    return [=, &whole, &digest] {
      whole.add(*comparer);
      digest.add(std::span(given, unchanged));
      digest.add(std::span(copy.get(), piece.count * size).subspan(unchanged));
    };
  };
  if (expected.property) {  // which must see the elements in order
    for_each_chunk({0, actual.count()}, piece_size, [&](Range piece) { check(piece)(); });
  } else {
    for_each_piece({0, actual.count()}, check);
  }
  return whole.finish(name);
}

}  // namespace lockstep::checker
