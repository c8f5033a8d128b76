#include "corpus/editing/tensors.hpp"

#include <algorithm>

#include "corpus/inputs/layout.hpp"
#include "corpus/language/scanner.hpp"

namespace lockstep::corpus {
namespace {

// In a shorter tensor, the values are easier to read than the places of its ones.
constexpr std::size_t shortest_marked = 9;

Number number_of(Dtype dtype, Word word) {
  return is_float(dtype) ? Scanner(element_text(dtype, word)).number() : Number(word);
}

}  // namespace

std::vector<TensorSpec*> tensors_of(Case& test_case) {
  std::vector<TensorSpec*> all;
  for (Buffer& buffer : test_case.buffers) all.push_back(&buffer.tensor);
  for (Step& step : test_case.steps) {
    for (Argument& argument : step.arguments) {
      if (auto* tensor = std::get_if<TensorSpec>(&argument)) all.push_back(tensor);
    }
  }
  return all;
}

std::vector<TensorSpec> specs_of(const Step& step) {
  std::vector<TensorSpec> specs;
  for (const Argument& argument : step.arguments) specs.push_back(std::get<TensorSpec>(argument));
  return specs;
}

void set_fill(TensorSpec& tensor, std::string_view name, std::vector<Number> arguments) {
  tensor.fill = &*std::ranges::find(fill_kinds(), name, &FillKind::name);
  tensor.fill_arguments = std::move(arguments);
  tensor.file.reset();
}

reference::Tensor stored_values(const TensorSpec& tensor) {
  TensorSpec stored = tensor;
  stored.shape = stored_shape(tensor);
  return generate(stored);
}

std::vector<Word> all_words(const reference::Tensor& tensor) {
  std::vector<Word> words(tensor.count());
  for_each_chunk({0, tensor.count()}, reference::block_size, [&](Range range) {
    tensor.read(range.first, std::span(words).subspan(range.first, range.count));
  });
  return words;
}

void set_values(TensorSpec& tensor, std::span<const Word> words) {
  const Word one = from_real(tensor.dtype, 1);
  const auto zeros = std::ranges::count(words, 0);
  const auto ones = std::ranges::count(words, one);
  if (zeros == std::ssize(words)) return set_fill(tensor, "zeros");
  if (ones == std::ssize(words)) return set_fill(tensor, "ones");
  if (std::ranges::count(words, words.front()) == std::ssize(words))
    return set_fill(tensor, "constant", {number_of(tensor.dtype, words.front())});

  std::vector<Number> arguments;
  if (zeros + ones == std::ssize(words) && words.size() >= shortest_marked) {
    for (std::int64_t i = 0; i < std::ssize(words); ++i) {
      if ((words[i] == one) == (ones <= zeros)) arguments.emplace_back(i);
    }
    return set_fill(tensor, ones <= zeros ? "hits" : "holes", std::move(arguments));
  }
  for (const Word word : words) arguments.push_back(number_of(tensor.dtype, word));
  tensor.fill = &listed_values();
  tensor.fill_arguments = std::move(arguments);
  tensor.file.reset();
}

void set_layout(TensorSpec& tensor, const LayoutKind& layout) {
  const TensorSpec old = tensor;
  tensor.layout = &layout;
  tensor.layout_argument = 0;
  const Shape stored = stored_shape(tensor);
  if (stored == stored_shape(old) || element_count(stored) > most_listed) return;
  set_values(tensor, all_words(generate(old).viewed({stored, row_major_strides(old.shape)})));
}

bool holds_indices(const Step& step, std::size_t position) {
  const auto* tensor = std::get_if<TensorSpec>(&step.arguments[position]);
  return step.op->operand(position).role == reference::Operand::Role::index ||
         (tensor != nullptr && has_index_range(*tensor));
}

bool has_index_range(const TensorSpec& tensor) {
  return tensor.fill->arguments == FillKind::Arguments::interval &&
         (tensor.dtype == Dtype::i32 || tensor.dtype == Dtype::i64);
}

TensorSpec plain_tensor(Dtype dtype, const Shape& shape) {
  return {dtype, shape, &fill_kinds().front(), {}, 0, &layout_kinds().front()};
}

}  // namespace lockstep::corpus
