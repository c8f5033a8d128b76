#include <algorithm>
#include <cmath>
#include <set>

#include "checker/shrink/passes.hpp"
#include "corpus/editing/tensors.hpp"

namespace lockstep::checker {
namespace {

using corpus::Case;
using corpus::TensorSpec;

constexpr std::size_t most_constants = 12;
constexpr std::size_t most_pieces = 32;

class ValueShrinker {
 public:
  ValueShrinker(Search& search, std::size_t position) : search_(search), position_(position) {}

  void shrink() {
    edit([&](TensorSpec& it) { it.seed = static_cast<std::int64_t>(position_); });
    const bool is_empty = element_count(tensor().shape) == 0;
    for (const char* fill : {is_empty ? "random" : "zeros", "ones"}) {
      if (edit([&](TensorSpec& it) { corpus::set_fill(it, fill); })) return;
    }
    if (is_empty || make_constant()) return round_values();
    for (const std::int64_t index : {0, -1})
      edit([&](TensorSpec& it) { corpus::set_fill(it, "hits", {index}); });
    if (corpus::stored_values(tensor()).count() > corpus::most_listed) return;
    clear_values();
    round_values();
  }

 private:
  [[nodiscard]] TensorSpec tensor() const {
    Case best = search_.best();
    return *corpus::tensors_of(best)[position_];
  }

  bool edit(const std::function<void(TensorSpec&)>& change) {
    return search_.improves([&](Case& it) { change(*corpus::tensors_of(it)[position_]); });
  }

  bool set(std::span<const Word> words) {
    return edit([&](TensorSpec& it) { corpus::set_values(it, words); });
  }

  // Of one of its first few values.
  bool make_constant() {
    const reference::Tensor values = corpus::stored_values(tensor());
    std::vector<Word> first(std::min<std::size_t>(values.count(), most_constants));
    values.read(0, first);
    return std::ranges::any_of(std::set(first.begin(), first.end()),
                               [&](const Word word) { return set({&word, 1}); });
  }

  // A long list is no simpler than a fill, so zeros gather here until the list is short.
  void clear_values() {
    std::vector<Word> words = corpus::all_words(corpus::stored_values(tensor()));
    set(words);
    std::size_t kept_pieces = 0;
    for (std::size_t piece = (words.size() + 1) / 2; kept_pieces < most_pieces;
         piece = (piece + 1) / 2) {
      kept_pieces = 0;
      for (std::size_t first = 0; first < words.size(); first += piece) {
        std::vector<Word> cleared = words;
        std::fill_n(cleared.begin() + first, std::min(piece, words.size() - first), 0);
        if (cleared == words) continue;
        Case edited = search_.best();
        corpus::set_values(*corpus::tensors_of(edited)[position_], cleared);
        if (search_.observe(edited) != Outcome::fails) {
          ++kept_pieces;
          continue;
        }
        words = std::move(cleared);
        search_.attempt(edited);
      }
      if (piece == 1) return;
    }
  }

  // To 1 or -1, or else to as few digits as will do.
  void round_values() {
    const TensorSpec given = tensor();
    const bool is_constant = given.fill->name == "constant";
    if (given.file || (!is_constant && given.fill != &corpus::listed_values())) return;
    std::vector<Word> words(std::min(given.fill_arguments.size(), most_pieces + 1));
    if (words.size() > most_pieces) return;
    corpus::stored_values(given).read(0, words);
    for (Word& word : words) {
      const Word old = word;
      const double real = to_real(given.dtype, word);
      std::vector<double> plainer{1, -1};
      for (int digits = 0; digits < 4; ++digits)
        plainer.push_back(std::strtod(fmt::format("{:.{}e}", real, digits).c_str(), nullptr));
      if (old != 0 && std::ranges::none_of(plainer, [&](double plain) {
            word = from_real(given.dtype, plain);
            return set(words);
          }))
        word = old;
    }
  }

  Search& search_;
  std::size_t position_;
};

}  // namespace

void shrink_values(Search& search) {
  Case start = search.best();
  for (std::size_t i = 0; i < corpus::tensors_of(start).size(); ++i)
    ValueShrinker(search, i).shrink();
}

}  // namespace lockstep::checker
