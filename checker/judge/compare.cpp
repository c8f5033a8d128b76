#include "checker/judge/compare.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <lockstep/vectors.hpp>

#include "checker/judge/picture.hpp"
#include "core/parallel.hpp"

namespace lockstep::checker {
namespace {

using reference::Output;

constexpr double infinity = std::numeric_limits<double>::infinity();

// A distance as a share of the bound and half a last place.
struct ErrorScale {
  double unit;
  double normal;

  double operator()(double distance, double value, double bound) const {
    const double half_place = unit * floor_power(std::max(std::abs(value), normal));
    return distance / (bound + std::max(half_place, smallest_subnormal(Dtype::f64)));
  }
};

// For one chunk at a time.
class Room {
 public:
  explicit Room(std::int64_t chunk)
      : pitch_((chunk + line_words - 1) / line_words * line_words + line_words),
        words_(std::make_unique_for_overwrite<Word[]>(7 * pitch_ + line_words)) {}

  [[nodiscard]] Word* actual() const { return part<Word>(0); }
  [[nodiscard]] Word* wanted() const { return part<Word>(1); }
  [[nodiscard]] double* value() const { return part<double>(2); }
  [[nodiscard]] double* bound() const { return part<double>(3); }
  [[nodiscard]] double* spare() const { return part<double>(4); }  // three chunks

 private:
  static constexpr std::int64_t line_words = 8;

  // Each starts a cache line, as the widest vectors like.
  template <class T>
  [[nodiscard]] T* part(int number) const {
    const auto lead = -reinterpret_cast<std::uintptr_t>(words_.get()) / sizeof(Word) % line_words;
    return reinterpret_cast<T*>(words_.get() + lead + number * pitch_);
  }

  std::int64_t pitch_;
  std::unique_ptr<Word[]> words_;
};

// An element and what it is held against, after rounding to the dtype.
struct Rounded {
  Word wanted;
  double real;
  double low;
  double high;
};

class Comparer {
 public:
  explicit Comparer(const Output& expected)
      : expected_(expected),
        dtype_(expected.dtype),
        error_scale_{unit_roundoff(dtype_), smallest_normal(dtype_)} {}

  // Any NaN that is as right as another becomes the same one, for the digest.
  void check(Range range, std::span<Word> actual, const Room& room) {
    if (expected_.property) expected_.property->observe(range, actual);
    expected_.exact ? check_exact(range, actual, room) : check_estimates(range, actual, room);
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

  void check_exact(Range range, std::span<const Word> actual, const Room& room) {
    const std::span wanted(room.wanted(), range.count);
    expected_.exact->read(range.first, wanted);
    if (expected_.undefined) excuse_undefined(range, wanted, actual);
    if (std::ranges::equal(wanted, actual)) return;
    for (std::int64_t i = 0; i < range.count; ++i) {
      if (actual[i] != wanted[i]) note_wrong(range.first + i, wanted[i], 0, actual[i], infinity);
    }
  }

  void check_estimates(Range range, std::span<Word> actual, const Room& room) {
    const std::int64_t count = range.count;
    double* const value = room.value();
    double* const bound = room.bound();
    Word* const wanted = room.wanted();
    std::fill_n(bound, count, 0);
    expected_.estimate(range, std::span(value, count), std::span(bound, count));

    // The processor rounds to f32 by itself, which saves that dtype a pass for each rounding.
    const auto in_f32 = [=](std::int64_t i) {
      return Rounded{std::bit_cast<std::uint32_t>(static_cast<float>(value[i])),
                     std::bit_cast<float>(static_cast<std::uint32_t>(actual[i])),
                     static_cast<float>(value[i] - bound[i]),
                     static_cast<float>(value[i] + bound[i])};
    };
    double* const real = room.spare();
    double* const ends = real + count;
    const auto in_passes = [=](std::int64_t i) {
      return Rounded{wanted[i], real[i], ends[i], ends[count + i]};
    };
    if (dtype_ == Dtype::f32) {
      if (are_wanted(actual, room, in_f32) || accept_plain(actual, room, in_f32)) return;
    } else {
      from_reals(dtype_, std::span(value, count), std::span(wanted, count));
      if (are_wanted(actual, room, in_passes)) return;
      to_reals(dtype_, actual, std::span(real, count));
      for (std::int64_t i = 0; i < count; ++i) {
        ends[i] = value[i] - bound[i];
        ends[count + i] = value[i] + bound[i];
      }
      round_reals(dtype_, std::span(ends, 2 * count));
      if (is_float(dtype_) && accept_plain(actual, room, in_passes)) return;
    }
    for (std::int64_t i = 0; i < count; ++i) {
      if (actual[i] != wanted[i] || std::isnan(value[i]))
        check_estimate(range.first + i, value[i], bound[i], wanted[i], actual[i]);
    }
  }

  // Whether each element is its value, correctly rounded, and no NaN.
  template <class At>
  bool are_wanted(std::span<const Word> actual, const Room& room, const At& at) {
    const auto [differences, bounds] =
        with_widest_vectors([=, value = room.value(), bound = room.bound()] {
          std::array<Word, 2> merged{};
          for (std::int64_t i = 0; i < std::ssize(actual); ++i) {
            merged[0] |= (at(i).wanted ^ actual[i]) | Word{std::isnan(value[i])};
            merged[1] |= std::bit_cast<Word>(std::abs(bound[i]));
          }
          return merged;
        });
    result_.is_exact = result_.is_exact && bounds == 0;
    return differences == 0;
  }

  // The common case of check_estimate, as vector code: a finite number other than zero that is
  // within a bound becomes the wanted one. Gives whether that settles all.
  template <class At>
  bool accept_plain(std::span<const Word> actual, const Room& room, const At& at) {
    const auto [error,
                is_settled] = with_widest_vectors([=, value = room.value(), bound = room.bound(),
                                                   wanted = room.wanted(), share = error_scale_] {
      Word worst = 0;  // the bits of a double that is not negative order as it does
      Word differences = 0;
      const std::int64_t count = std::ssize(actual);
#pragma GCC ivdep
      for (std::int64_t i = 0; i < count; ++i) {
        const auto [nearest, real, low, high] = at(i);
        const double distance = std::abs(real - value[i]);
        const bool is_plain = (real >= low) & (real <= high) & (real != 0) & (bound[i] > 0) &
                              (distance + bound[i] < infinity) & (actual[i] != nearest);
        const Word mask = -Word{is_plain};
        worst = std::max(worst, std::bit_cast<Word>(share(distance, value[i], bound[i])) & mask);
        wanted[i] = nearest ^ ((nearest ^ actual[i]) & mask);
        differences |= (wanted[i] ^ actual[i]) | Word{std::isnan(value[i])};
      }
      return std::pair(std::bit_cast<double>(worst), differences == 0);
    });
    note_right(error);
    return is_settled;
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
  bool has_changed_a_nan_ = false;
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

  Comparer whole(expected);
  const auto check = [&](Range piece) -> InOrder {
    const std::int64_t size = size_of(dtype);
    const auto comparer = std::make_shared<Comparer>(expected);
    const Room room(std::min(chunk, piece.count));
    // The digest reads the output where it lies, for as long as that can be done.
    const std::byte* const given =
        actual.bytes() != nullptr ? actual.bytes() + piece.first * size : nullptr;
    std::shared_ptr<std::byte[]> copy;
    std::int64_t unchanged = 0;
    for_each_chunk(piece, chunk, [&](Range range) {
      const std::span part(room.actual(), range.count);
      actual.read(range.first, part);
      comparer->check(range, part, room);
      if (given != nullptr && !comparer->has_changed_a_nan()) {
        unchanged += range.count * size;
      } else {
        if (!copy) copy = std::make_shared_for_overwrite<std::byte[]>(piece.count * size);
        pack(dtype, part, &copy[(range.first - piece.first) * size]);
      }
    });
    return [=, &whole, &digest] {
      whole.add(*comparer);
      digest.add(std::span(given, unchanged));
      if (copy) digest.add(std::span(copy.get(), piece.count * size).subspan(unchanged));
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
