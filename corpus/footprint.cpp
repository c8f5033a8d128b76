#include "corpus/footprint.hpp"

#include <map>

#include "corpus/inputs/fill.hpp"
#include "corpus/inputs/layout.hpp"

namespace lockstep::corpus {
namespace {

using reference::Tensor;

// One right answer.
Tensor tensor_of(const reference::Output& output) {
  if (output.exact) return *output.exact;
  return Tensor::from_ranges(output.dtype, output.shape, [=](Range range, std::span<Word> out) {
    std::vector<double> value(range.count);
    std::vector<double> bound(range.count);
    output.estimate(range, value, bound);
    from_reals(output.dtype, value, out);
  });
}

// A loss reads that many pairs, although no tensor has them.
std::int64_t broadcast_count(std::span<const Tensor> inputs) {
  std::optional<Shape> shape = Shape{};
  for (const Tensor& input : inputs) {
    if (shape) shape = broadcast_shapes(*shape, input.shape());
  }
  return shape && is_within_limits(*shape) ? element_count(*shape) : 0;
}

}  // namespace

std::int64_t bytes_of(const TensorSpec& tensor) {
  const std::int64_t elements = tensor.layout == layout_kinds().data()
                                    ? element_count(tensor.shape)
                                    : StorageOrder(memory_view(tensor)).extent();
  return elements * size_of(tensor.dtype);
}

std::int64_t bytes_of(const reference::Outputs& outputs) {
  std::int64_t bytes = 0;
  for (const reference::Output& output : outputs)
    bytes += element_count(output.shape) * size_of(output.dtype);
  return bytes;
}

Footprint Footprint::of(const Case& test_case) {
  Footprint result;
  std::map<std::string, Tensor> named;
  std::int64_t kept = 0;
  for (const Buffer& buffer : test_case.buffers) {
    named.emplace(buffer.name, generate(buffer.tensor));
    kept += bytes_of(buffer.tensor);
  }
  for (const Step& step : test_case.steps) {
    std::vector<Tensor> inputs;
    std::int64_t live = kept;
    for (const Argument& argument : step.arguments) {
      const auto* spec = std::get_if<TensorSpec>(&argument);
      if (spec != nullptr) {
        live += bytes_of(*spec);
        result.largest_generated = std::max(result.largest_generated, element_count(spec->shape));
      }
      inputs.push_back(spec != nullptr ? generate(*spec)
                                       : named.at(std::get<std::string>(argument)));
      result.largest = std::max(result.largest, inputs.back().count());
    }
    if (step.op->traits.broadcasts)
      result.largest = std::max(result.largest, broadcast_count(inputs));
    result.bytes = std::max(result.bytes, live);
    reference::Outputs outputs;
    try {
      outputs = reference::Call(*step.op, std::move(inputs), step.attributes).expect();
    } catch (const reference::InvalidCall&) {
      result.is_valid = false;
    } catch (const reference::BeyondLimits&) {
      break;
    }
    if (!step.names.empty() && step.names.size() != outputs.size()) result.is_valid = false;
    if (!result.is_valid) break;
    result.bytes = std::max(result.bytes, live + bytes_of(outputs));
    if (!step.names.empty()) kept += bytes_of(outputs);
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      result.largest = std::max(result.largest, element_count(outputs[i].shape));
      if (!step.names.empty()) named.insert_or_assign(step.names[i], tensor_of(outputs[i]));
    }
  }
  return result;
}

}  // namespace lockstep::corpus
