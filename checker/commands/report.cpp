#include <fmt/format.h>

#include <algorithm>

#include "checker/commands/shared_options.hpp"
#include "checker/report/formats.hpp"
#include "checker/report/line_lists.hpp"
#include "checker/report/text.hpp"
#include "checker/system/files.hpp"

namespace lockstep::checker {
namespace {

class ReportCommand : public Command {
 public:
  ReportCommand()
      : Command("report", "Write a run as Markdown, JUnit XML, JSON or an HTML page",
                "  lockstep report --output report.html --output junit.xml\n"
                "  lockstep report --format markdown --baseline main.db\n"
                "  lockstep report --lists results") {}

  void declare(Options& options) override {
    std::vector<std::string> names;
    for (const ReportFormat& format : report_formats) names.emplace_back(format.name);
    declare_run_name(options, run_);
    options.choice("--format", format_, names, "Else by each file's ending, or markdown");
    options.texts("-o,--output", outputs_, "FILE", "A file to write; else standard output");
    options.text("--lists", lists_, "FOLDER",
                 "Write a file of the original lines for each verdict");
    policy_.declare(options);
  }

  int execute() override {
    const bool prints = outputs_.empty() && (lists_.empty() || !format_.empty());
    if (prints && !lists_.empty())
      throw std::runtime_error("with --lists, --format needs --output");
    Policy policy = policy_.load(database_path);
    policy.lists_skips = prints || !outputs_.empty();
    const Review review(RunSet::find(database_path, run_), std::move(policy));
    if (!lists_.empty()) write_line_lists(review.set, lists_);
    if (prints) fmt::print("{}", format_for(".md").write(review));
    for (const std::filesystem::path output : outputs_) {
      if (exists(output) && equivalent(output, review.set.path)) {
        throw std::runtime_error(output.string() + " is the database itself");
      }
      write_file(output, format_for(output.extension()).write(review));
    }
    for (const std::string& gap : review.gaps)
      fmt::print(stderr, "{}\n", printable(gap.substr(0, gap.find('\n'))));
    return review.gaps.empty() ? 0 : could_not_check;
  }

 private:
  [[nodiscard]] const ReportFormat& format_for(const std::string& extension) const {
    const auto* found = format_.empty()
                            ? std::ranges::find(report_formats, extension, &ReportFormat::extension)
                            : std::ranges::find(report_formats, format_, &ReportFormat::name);
    if (found == report_formats.end()) {
      throw std::runtime_error(
          fmt::format("the ending '{}' names no format: give --format", extension));
    }
    return *found;
  }

  std::string run_;
  std::string format_;
  std::string lists_;
  std::vector<std::string> outputs_;
  PolicyOptions policy_;
};

}  // namespace

std::unique_ptr<Command> report_command() { return std::make_unique<ReportCommand>(); }

}  // namespace lockstep::checker
