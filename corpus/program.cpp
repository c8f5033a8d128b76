#include "corpus/program.hpp"

#include <map>
#include <set>

#include "reference/support/carry.hpp"

namespace lockstep::corpus {

std::vector<Argument> Program::inputs() const {
  std::vector<Argument> all;
  std::set<std::string> known;
  for (const Buffer& buffer : buffers) {
    all.emplace_back(buffer.name);
    known.insert(buffer.name);
  }
  for (const Step& step : steps) {
    for (const Argument& argument : step.arguments) {
      const auto* name = std::get_if<std::string>(&argument);
      if (name == nullptr || !known.contains(*name)) all.push_back(argument);
    }
    known.insert(step.names.begin(), step.names.end());
  }
  return all;
}

std::vector<std::string> Program::unread_names() const {
  std::vector<std::string> unread;
  for (const Step& step : steps) {
    for (const Argument& argument : step.arguments) {
      if (const auto* name = std::get_if<std::string>(&argument)) std::erase(unread, *name);
    }
    for (const std::string& name : step.names) {
      std::erase(unread, name);
      unread.push_back(name);
    }
  }
  return unread;
}

reference::Outputs Program::expect(std::span<const reference::Tensor> inputs) const {
  std::map<std::string, reference::Output> named;
  auto next = inputs.begin();
  for (const Buffer& buffer : buffers) named.emplace(buffer.name, reference::exactly(*next++));
  reference::Outputs last;
  for (const Step& step : steps) {
    reference::Outputs operands;
    for (const Argument& argument : step.arguments) {
      const auto* name = std::get_if<std::string>(&argument);
      operands.push_back(name != nullptr && named.contains(*name) ? named.at(*name)
                                                                  : reference::exactly(*next++));
    }
    last = reference::carry(*step.op, operands, step.attributes);
    if (step.names.empty()) continue;
    reference::require(step.names.size() == last.size(), "{} has {} outputs here", step.op->name,
                       last.size());
    for (std::size_t i = 0; i < last.size(); ++i) named.insert_or_assign(step.names[i], last[i]);
    last.clear();
  }
  reference::Outputs results;
  for (const std::string& name : unread_names()) results.push_back(named.at(name));
  results.insert(results.end(), last.begin(), last.end());
  for (const reference::Tensor& buffer : inputs.first(buffers.size()))
    results.push_back(reference::exactly(buffer));
  return results;
}

}  // namespace lockstep::corpus
