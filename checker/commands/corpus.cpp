#include <fmt/format.h>

#include <unordered_map>
#include <utility>

#include "checker/commands/commands.hpp"
#include "checker/report/text.hpp"
#include "checker/system/installation.hpp"
#include "checker/system/memory.hpp"
#include "core/hash.hpp"
#include "core/parallel.hpp"
#include "corpus/footprint.hpp"
#include "corpus/language/case_file.hpp"
#include "corpus/scale.hpp"

namespace lockstep::checker {
namespace {

using corpus::CaseLine;

std::optional<corpus::Case> case_of(const std::string& text) {
  CaseLine line = corpus::parse_line(text);
  auto* parsed = std::get_if<corpus::Case>(&line.meaning);
  return parsed != nullptr ? std::optional(std::move(*parsed)) : std::nullopt;
}

class CorpusCommand : public Command {
 public:
  CorpusCommand()
      : Command("corpus", "Lint files of cases, or scale cases past 2^31 elements",
                "  lockstep corpus lint cases.txt\n"
                "  lockstep corpus lint --big --memory 24GB big_cases.txt\n"
                "  lockstep corpus scale 'sum(f16[8,512], axis=0)'\n"
                "  lockstep corpus scale cases.txt > big_cases.txt") {}

  void declare(Options& options) override {
    options.choice("action", action_, {"lint", "scale"}, "What to do");
    options.texts("sources", sources_, "FILE", "Files of cases; for scale, also a case's text");
    options.flag("--big", is_big_, "Also flag cases that are not big, or need too much memory");
    options.bytes("--memory", memory_, "The budget of --big, as in 24GB; by default what is free");
  }

  int execute() override {
    if (sources_.empty()) throw std::runtime_error("name lint or scale, and then a file of cases");
    if (memory_ != 0 && !is_big_) throw std::runtime_error("--memory needs --big");
    if (memory_ == 0) memory_ = free_memory();
    set_thread_count(usable_cores());
    for (const std::string& source : sources_) {
      if (action_ == "scale" && source.ends_with(')') && !std::filesystem::exists(source)) {
        take("the case", corpus::parse_line(source));
        continue;
      }
      corpus::CaseFile file(source);
      while (const std::optional<CaseLine> line = file.next())
        take(fmt::format("{}:{}", source, line->number), *line);
    }
    if (lines_ == 0) throw std::runtime_error("there are no cases");
    if (action_ == "lint") fmt::println("{}, {} flagged", counted(lines_, "line"), flagged_);
    return flagged_ > 0 ? 1 : 0;
  }

 private:
  void take(const std::string& place, const CaseLine& line) {
    ++lines_;
    if (const auto* error = std::get_if<corpus::SyntaxError>(&line.meaning))
      return flag(fmt::format("{}:{}", place, error->column), "malformed: {}", error->what());
    if (action_ == "lint") flag_repeat(place, line);
    const auto* unmapped = std::get_if<corpus::Unmapped>(&line.meaning);
    if (action_ == "lint" && !is_big_) return;
    if (unmapped != nullptr)
      return flag(place, "cannot be measured: {}: {}", unmapped->api, unmapped->reason);
    action_ == "lint" ? flag_size(place, std::get<corpus::Case>(line.meaning)) : scale(place, line);
  }

  // Lines of Paddle's that map to one case may still test different functions.
  void flag_repeat(const std::string& place, const CaseLine& line) {
    std::string text = line.is_paddle ? line.text : std::get<corpus::Case>(line.meaning).text();
    std::erase(text, ' ');
    const auto [first, is_new] = places_.try_emplace(hash(text), place);
    if (!is_new) flag(place, "duplicate of {}", first->second);
  }

  void flag_size(const std::string& place, const corpus::Case& test_case) {
    const auto footprint = corpus::Footprint::of(test_case);
    if (footprint.largest <= corpus::int32_limit) {
      flag(place, "too small: its largest tensor has {} elements, not more than {}",
           footprint.largest, corpus::int32_limit);
    } else if (footprint.bytes > memory_) {
      flag(place, "too large: it needs {}, and the budget is {}", size_text(footprint.bytes),
           size_text(memory_));
    }
  }

  void scale(const std::string& place, const CaseLine& line) {
    const auto scaled = corpus::Scalable::find(line.text, corpus::int32_limit + 1, case_of);
    if (!scaled) return flag(place, "no change of one size makes it big and valid");
    fmt::println("{}", scaled->text());
  }

  template <class... Arguments>
  void flag(const std::string& place, fmt::format_string<Arguments...> format,
            Arguments&&... arguments) {
    if (std::exchange(last_flagged_, lines_) != lines_) ++flagged_;
    fmt::println(action_ == "lint" ? stdout : stderr, "{}: {}", printable(place),
                 printable(fmt::format(format, std::forward<Arguments>(arguments)...)));
  }

  std::string action_;
  std::vector<std::string> sources_;
  bool is_big_ = false;
  std::int64_t memory_ = 0;

  std::unordered_map<std::uint64_t, std::string> places_;
  std::int64_t lines_ = 0;
  std::int64_t flagged_ = 0;
  std::int64_t last_flagged_ = 0;
};

}  // namespace

std::unique_ptr<Command> corpus_command() { return std::make_unique<CorpusCommand>(); }

}  // namespace lockstep::checker
