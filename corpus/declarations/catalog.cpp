#include "corpus/declarations/catalog.hpp"

#include <algorithm>

#include "corpus/declarations/parser.hpp"

namespace lockstep::corpus {

Catalog Catalog::everything() {
  std::vector<std::string> names;
  for (const reference::Op& op : reference::all_ops()) names.emplace_back(op.name);
  Catalog catalog(names, true);
  catalog.use_device(false);
  return catalog;
}

Catalog::Catalog(std::span<const std::string> texts, bool target_uses_cuda) {
  for (const std::string& text : texts) {
    try {
      Declaration& declared = declarations_.emplace_back(parse_declaration(text, own_ops_));
      if (declared.composed) own_ops_.push_back(declared.op);
      if (!declared.is_on_cpu && !declared.is_on_cuda)
        (target_uses_cuda ? declared.is_on_cuda : declared.is_on_cpu) = true;
    } catch (const SyntaxError& error) {
      throw std::runtime_error(fmt::format("the declaration {:?}, column {}: {}",
                                           text.substr(0, 500), error.column, error.what()));
    }
  }
}

std::span<const std::size_t> Catalog::positions_of(const reference::Op& op) const {
  const auto found = positions_.find(&op);
  return found != positions_.end() ? found->second : std::span<const std::size_t>();
}

bool Catalog::serves(bool cpu) const {
  return std::ranges::any_of(declarations_,
                             cpu ? &Declaration::is_on_cpu : &Declaration::is_on_cuda);
}

void Catalog::use_device(bool cpu) {
  positions_.clear();
  for (std::size_t i = 0; i < declarations_.size(); ++i) {
    const Declaration& declared = declarations_[i];
    if (cpu ? declared.is_on_cpu : declared.is_on_cuda) positions_[declared.op].push_back(i);
  }
}

}  // namespace lockstep::corpus
