#include "corpus/case.hpp"

#include "core/hash.hpp"

namespace lockstep::corpus {

std::vector<Dtype> Step::stated_dtypes() const {
  std::vector<Dtype> stated;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const auto* tensor = std::get_if<TensorSpec>(&arguments[i]);
    if (tensor != nullptr && op->operand(i).role == reference::Operand::Role::data) {
      stated.push_back(tensor->dtype);
    }
  }
  for (const reference::Value& attribute : attributes) {
    if (const auto* dtype = std::get_if<Dtype>(&attribute)) stated.push_back(*dtype);
  }
  return stated;
}

std::int64_t Case::element_count() const {
  std::int64_t total = 0;
  for (const Buffer& buffer : buffers) total += lockstep::element_count(buffer.tensor.shape);
  for (const Step& step : steps) {
    for (const Argument& argument : step.arguments) {
      const auto* tensor = std::get_if<TensorSpec>(&argument);
      if (tensor != nullptr) total += lockstep::element_count(tensor->shape);
    }
  }
  return total;
}

std::uint64_t case_id(std::string_view text) { return hash(text); }

}  // namespace lockstep::corpus
