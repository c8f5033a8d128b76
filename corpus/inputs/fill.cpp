#include "corpus/inputs/fill.hpp"

#include <algorithm>
#include <bit>
#include <lockstep/vectors.hpp>
#include <utility>

#include "core/hash.hpp"
#include "corpus/inputs/edge_values.hpp"
#include "corpus/inputs/layout.hpp"
#include "corpus/inputs/npy.hpp"

namespace lockstep::corpus {
namespace {

using Source = reference::Tensor::Source;

// `element(index)` gives a word of the dtype `from`, which is then converted.
template <class Element>
Source by_index(Dtype from, Dtype to, const Element& element) {
  return [=](std::int64_t first, std::int64_t step, std::span<Word> out) {
    with_widest_vectors([&element, first, step, out] {
      // On the stack, where the compiler can see that no store changes it.
      std::conditional_t<std::is_trivially_copyable_v<Element>, const Element, const Element&>
          rule = element;
      for (std::int64_t index = first; Word& word : out)
        word = rule(std::exchange(index, index + step));
    });
    convert(from, to, out);
  };
}

// `element(bits)` gets 64 random bits.
template <class Element>
Source by_chance(const TensorSpec& tensor, Dtype from, const Element& element) {
  return by_index(from, tensor.dtype, [=, key = random_bits(0, tensor.seed)](std::int64_t index) {
    return element(random_bits(key, index));
  });
}

// The same with 32 bits, for elements that need no more. The two halves of the index are kept
// apart, so that all arithmetic is on 32-bit lanes.
template <class Element>
Source by_narrow_chance(const TensorSpec& tensor, Element element) {
  return [=, key = random_bits(0, tensor.seed)](std::int64_t first, std::int64_t step,
                                                std::span<Word> out) {
    while (!out.empty()) {
      const bool is_one_stretch = (first ^ (first + (std::ssize(out) - 1) * step)) >> 32 == 0;
      const std::span stretch = out.first(is_one_stretch ? out.size() : 1);
      const auto high = static_cast<std::uint32_t>((first ^ key) >> 32);
      with_widest_vectors([=] {
        auto low = static_cast<std::uint32_t>(first + key) * 0x9e3779b1;
        for (Word& word : stretch) {
          std::uint32_t bits = (low ^ (low >> 16) ^ high) * 0x7feb352d;
          bits = (bits ^ (bits >> 15)) * 0x846ca68b;
          word = element(bits ^ (bits >> 16));
          low += static_cast<std::uint32_t>(step) * 0x9e3779b1;
        }
      });
      first += std::ssize(stretch) * step;
      out = out.subspan(stretch.size());
    }
  };
}

// One where `is_set(index)`, and zero elsewhere.
template <class IsSet>
Source pattern(const TensorSpec& tensor, const IsSet& is_set) {
  return by_index(tensor.dtype, tensor.dtype,
                  [=, one = from_real(tensor.dtype, 1)](std::int64_t index) {
                    return is_set(index) ? one : 0;
                  });
}

Word word_of(const Number& number, Dtype dtype) {
  const auto* integer = std::get_if<std::int64_t>(&number);
  if (integer == nullptr) return from_real(dtype, std::get<double>(number));
  Word word = *integer;
  convert(Dtype::i64, dtype, {&word, 1});
  return word;
}

std::int64_t integer_argument(const TensorSpec& tensor, std::size_t position) {
  return std::get<std::int64_t>(tensor.fill_arguments[position]);
}

Source random_floats(const TensorSpec& tensor) {
  const int fraction_bits = info(tensor.dtype).precision - 1;
  const int sign_position = size_of(tensor.dtype) * 8 - 1;
  const unsigned lowest_exponent = info(tensor.dtype).max_exponent - 4;
  const auto element = [=]<class Bits>(Bits bits) {
    const Bits word = ((bits & 1) << sign_position) |
                      ((lowest_exponent + ((bits >> 1) & 7)) << fraction_bits) |
                      (bits >> (sizeof(Bits) * 8 - fraction_bits));
    return static_cast<Word>((bits & 0x70) == 0 ? Bits{0} : word);
  };
  return tensor.dtype == Dtype::f64 ? by_chance(tensor, tensor.dtype, element)
                                    : by_narrow_chance(tensor, element);
}

Source random(const TensorSpec& tensor) {
  if (is_float(tensor.dtype)) return random_floats(tensor);
  if (tensor.dtype == Dtype::boolean) {
    return by_narrow_chance(tensor, [](std::uint32_t bits) { return Word{bits >> 31}; });
  }
  const std::uint64_t width = size_of(tensor.dtype) * std::uint64_t{8};
  return by_chance(tensor, Dtype::i64, [=](std::uint64_t bits) {
    const Word value = static_cast<Word>(bits) >> (64 - width + (bits & (width - 1)));
    return (bits & 0x1c0) == 0 ? 0 : value;
  });
}

Source any_bits(const TensorSpec& tensor) {
  if (tensor.dtype == Dtype::boolean) return random(tensor);
  const int shift = 64 - size_of(tensor.dtype) * 8;
  return by_chance(tensor, is_float(tensor.dtype) ? tensor.dtype : Dtype::i64,
                   [=](std::uint64_t bits) { return static_cast<Word>(bits >> shift); });
}

Source patterns(const TensorSpec& tensor) {
  const Word mask = tensor.dtype == Dtype::boolean
                        ? 1
                        : static_cast<Word>(~0ULL >> (64 - size_of(tensor.dtype) * 8));
  return by_index(is_float(tensor.dtype) ? tensor.dtype : Dtype::i64, tensor.dtype,
                  [=](Word index) { return index & mask; });
}

Source constant(const TensorSpec& tensor, const Number& number) {
  return by_index(tensor.dtype, tensor.dtype,
                  [word = word_of(number, tensor.dtype)](std::int64_t /*index*/) { return word; });
}

Source integers(const TensorSpec& tensor) {
  const std::int64_t low = integer_argument(tensor, 0);
  const auto choices = static_cast<std::uint64_t>(integer_argument(tensor, 1) - low + 1);
  return by_chance(tensor, Dtype::i64, [=](std::uint64_t bits) {
    return low + static_cast<Word>((__uint128_t{bits} * choices) >> 64);
  });
}

Source uniform(const TensorSpec& tensor, double low) {
  return by_chance(tensor, Dtype::f64, [=](std::uint64_t bits) {
    return std::bit_cast<Word>(static_cast<double>(bits >> 11) * 0x1p-53 + low);
  });
}

// Without library functions, whose last bits differ between machines.
Source normal(const TensorSpec& tensor) {
  return by_chance(tensor, Dtype::f64, [](std::uint64_t bits) {
    std::uint64_t total = 0;
    for (int term = 0; term < 12; ++term) total += random_bits(bits, term) >> 16;
    return std::bit_cast<Word>(static_cast<double>(total) * 0x1p-48 - 6);
  });
}

Source mask(const TensorSpec& tensor) {
  const double share = real_of(tensor.fill_arguments[0]);
  return pattern(tensor, [key = random_bits(0, tensor.seed),
                          limit = static_cast<std::int64_t>(share * 0x1p53)](std::int64_t index) {
    return static_cast<std::int64_t>(random_bits(key, index) >> 11) < limit;
  });
}

template <bool listed_are_set>
Source marks(const TensorSpec& tensor) {
  const std::int64_t count = element_count(stored_shape(tensor));
  std::vector<std::int64_t> listed;
  listed.reserve(tensor.fill_arguments.size());
  for (const Number& index : tensor.fill_arguments) {
    listed.push_back((std::get<std::int64_t>(index) + count) % count);
  }
  std::ranges::sort(listed);
  return [=, one = from_real(tensor.dtype, 1)](std::int64_t first, std::int64_t step,
                                               std::span<Word> out) {
    if (out.empty()) return;
    const std::int64_t last = first + (std::ssize(out) - 1) * step;
    std::ranges::fill(out, listed_are_set ? 0 : one);
    for (auto mark = std::ranges::lower_bound(listed, std::min(first, last));
         mark != listed.end() && *mark <= std::max(first, last); ++mark) {
      if (step == 0) {
        std::ranges::fill(out, listed_are_set ? one : 0);
      } else if ((*mark - first) % step == 0) {
        out[(*mark - first) / step] = listed_are_set ? one : 0;
      }
    }
  };
}

template <std::vector<Word> (*values)(Dtype)>
Source drawn_from(const TensorSpec& tensor) {
  return by_chance(tensor, tensor.dtype, [words = values(tensor.dtype)](std::uint64_t bits) {
    return words[((bits >> 32) * words.size()) >> 32];
  });
}

Source listed(const TensorSpec& tensor) {
  std::vector<Word> words;
  words.reserve(tensor.fill_arguments.size());
  for (const Number& number : tensor.fill_arguments) words.push_back(word_of(number, tensor.dtype));
  return by_index(tensor.dtype, tensor.dtype, [=](std::int64_t index) { return words[index]; });
}

using Arguments = FillKind::Arguments;

constexpr FillKind kinds[] = {
    {"random", "random", "floats of magnitude 1/16 to 16, integers of every size; one in 8 is zero",
     Arguments::none, true, random},
    {"bits", "bits", "random bits, so every exponent, and NaNs with payloads", Arguments::none,
     true, any_bits},
    {"special", "special", "drawn from zeros, limits, infinities, NaNs and subnormals",
     Arguments::none, true, drawn_from<special_values>},
    {"vanishing", "vanishing", "half zeros, half values that are zero once narrowed",
     Arguments::none, true, drawn_from<vanishing_values>},
    {"halfway", "halfway", "at and beside the midpoints of narrower floats", Arguments::none, true,
     drawn_from<halfway_values>},
    {"integers", "integers(LOW,HIGH)", "uniform whole numbers, both ends included",
     Arguments::interval, true, integers},
    {"mask", "mask(P)", "one with probability P, else zero", Arguments::share, true, mask},
    {"hidden", "hidden", "an additive mask: -inf with probability 1/4, else zero", Arguments::none,
     true, drawn_from<additive_mask>},
    {"unit", "unit", "uniform in [0, 1), cast", Arguments::none, true,
     [](const TensorSpec& tensor) { return uniform(tensor, 0); }},
    {"centred", "centred", "uniform in [-0.5, 0.5), cast", Arguments::none, true,
     [](const TensorSpec& tensor) { return uniform(tensor, -0.5); }},
    {"normal", "normal", "nearly standard normal: 12 uniform numbers added up", Arguments::none,
     true, normal},
    {"signs", "signs", "1 or -1", Arguments::none, true, drawn_from<signs>},
    {"offset", "offset", "a few neighbouring integers far from 0, where moments cancel",
     Arguments::none, true, drawn_from<offset_values>},
    {"zeros", "zeros", "all zero", Arguments::none, false,
     [](const TensorSpec& tensor) { return constant(tensor, 0); }},
    {"ones", "ones", "all one", Arguments::none, false,
     [](const TensorSpec& tensor) { return constant(tensor, 1); }},
    {"constant", "constant(V)", "all V", Arguments::element, false,
     [](const TensorSpec& tensor) { return constant(tensor, tensor.fill_arguments[0]); }},
    {"iota", "iota", "each element's row-major index, cast", Arguments::none, false,
     [](const TensorSpec& tensor) {
       return by_index(Dtype::i64, tensor.dtype, [](Word index) { return index; });
     }},
    {"patterns", "patterns", "each element's index as its bits, so that 65,536 are all of f16",
     Arguments::none, false, patterns},
    {"runs", "runs(N)", "N ones, N zeros and so on; runs(1) alternates", Arguments::length, false,
     [](const TensorSpec& tensor) {
       return pattern(tensor, [length = integer_argument(tensor, 0)](std::int64_t index) {
         return index / length % 2 == 0;
       });
     }},
    {"hits", "hits(I,...)", "ones at these row-major indices, which may count from the end",
     Arguments::indices, false, marks<true>},
    {"holes", "holes(I,...)", "zeros at these indices, and ones elsewhere", Arguments::indices,
     false, marks<false>},
};

constexpr FillKind values{"values", "values=[...]", "", Arguments::elements, false, listed};

}  // namespace

std::span<const FillKind> fill_kinds() { return kinds; }

const FillKind& listed_values() { return values; }

reference::Tensor generate(const TensorSpec& tensor) {
  if (tensor.file) return tensor.file->values.broadcast_to(tensor.shape);
  reference::Tensor stored(tensor.dtype, stored_shape(tensor), tensor.fill->source(tensor));
  if (stored.shape() == tensor.shape) return stored;
  return stored.broadcast_to(tensor.shape);
}

}  // namespace lockstep::corpus
