#include "corpus/declarations/declaration.hpp"

#include <algorithm>

#include "corpus/inputs/layout.hpp"

namespace lockstep::corpus {
namespace {

using Role = reference::Operand::Role;

template <class T>
bool allows(const std::vector<T>& list, const T& value) {
  return list.empty() || std::ranges::count(list, value) > 0;
}

// The first use of a name settles it.
template <class T>
bool agrees(std::optional<T>& settled, const T& value) {
  if (!settled) settled = value;
  return *settled == value;
}

const char* shape_exclusion(const Declaration& declared, std::span<const OperandPattern> patterns,
                            std::span<const TensorSpec> inputs) {
  std::optional<Shape> leading;
  std::vector<std::optional<std::int64_t>> sizes(declared.sizes.size());
  for (std::size_t i = 0; i < patterns.size(); ++i) {
    const OperandPattern& pattern = patterns[i];
    const Shape& shape = inputs[i].shape;
    if (!pattern.has_shape) continue;
    const std::int64_t extra = std::ssize(shape) - std::ssize(pattern.axes);
    if (extra < 0 || (extra > 0 && !pattern.has_leading_axes)) return "rank";
    if (pattern.has_leading_axes && !agrees(leading, Shape(shape.begin(), shape.begin() + extra)))
      return "shape";
    for (auto length = shape.begin() + extra; const auto& [factor, size] : pattern.axes) {
      const std::int64_t given = *length++;
      if (size ? given % factor != 0 || !agrees(sizes[*size], given / factor) : given != factor)
        return "shape";
      if (size && !declared.sizes[*size].admits(given / factor)) return "size";
    }
  }
  return nullptr;
}

bool admits_dtypes(const Declaration& declared, std::span<const TensorSpec> inputs,
                   std::span<const reference::Value> attributes) {
  std::optional<Dtype> common;
  bool has_data = false;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const Dtype dtype = inputs[i].dtype;
    has_data = has_data || declared.op->operand(i).role == Role::data;
    if (declared.operands && (*declared.operands)[i].dtype.value_or(dtype) != dtype) return false;
    if (!declared.follows_dtypes(i)) continue;
    if (!allows(declared.dtypes, dtype) || !(declared.promotes || agrees(common, dtype)))
      return false;
  }
  const std::optional<Dtype> result = leading_dtype(*declared.op, inputs, attributes);
  return has_data || !result || allows(declared.dtypes, *result);
}

}  // namespace

bool Size::admits(std::int64_t size) const {
  return size % multiple == 0 && size >= lowest && size <= highest && allows(choices, size);
}

std::int64_t Size::from(std::int64_t size) const {
  std::int64_t best =
      std::min((std::max(size, lowest) + multiple - 1) / multiple, highest / multiple) * multiple;
  for (const std::int64_t choice : choices) {
    if (!admits(choice)) continue;
    best = choice;
    if (choice >= size) break;
  }
  return best;
}

bool Declaration::follows_dtypes(std::size_t position) const {
  return op->operand(position).role == Role::data && !(operands && (*operands)[position].dtype);
}

bool Declaration::admits_placement(const TensorSpec& input) const {
  const bool is_row_major = input.layout == &layout_kinds().front() ||
                            input.layout->argument == LayoutKind::Argument::offset;
  if (!allows(layouts, input.layout) && !(is_row_major && allows(layouts, &layout_kinds().front())))
    return false;
  const View view = memory_view(input);
  const auto is_aligned = [&](std::int64_t elements) {
    return elements * size_of(input.dtype) % alignment == 0;
  };
  // Where rows lie apart, each must be aligned.
  return is_aligned(view.offset) &&
         (is_row_major || std::ranges::all_of(view.strides, [&](auto stride) {
            return stride == 1 || is_aligned(stride);
          }));
}

const char* Declaration::exclusion(std::span<const TensorSpec> inputs,
                                   std::span<const reference::Value> attributes) const {
  if (!is_narrow) return nullptr;
  if (operands && operands->size() != inputs.size()) return "operand count";
  if (!admits_dtypes(*this, inputs, attributes)) return "dtype";
  for (std::size_t i = 0; i < fixed.size(); ++i) {
    if (fixed[i] && fixed[i] != attributes[i]) return "attribute";
  }
  if (inputs.empty()) return nullptr;
  if (!allows(ranks, std::ssize(inputs.front().shape))) return "rank";
  if (const char* cause = operands ? shape_exclusion(*this, *operands, inputs) : nullptr)
    return cause;
  if (!elements.admits(element_count(inputs.front().shape))) return "size";
  return std::ranges::all_of(inputs,
                             [&](const TensorSpec& input) { return admits_placement(input); })
             ? nullptr
             : "layout or alignment";
}

std::optional<Dtype> leading_dtype(const reference::Op& op, std::span<const TensorSpec> inputs,
                                   std::span<const reference::Value> attributes) {
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (op.operand(i).role == Role::data) return inputs[i].dtype;
  }
  for (const reference::Value& attribute : attributes) {
    if (const auto* dtype = std::get_if<Dtype>(&attribute)) return *dtype;
  }
  return std::nullopt;
}

}  // namespace lockstep::corpus
