#include "checker/system/process.hpp"

#include <reproc++/drain.hpp>
#include <reproc++/run.hpp>

#include "checker/system/interrupt.hpp"

namespace lockstep::checker {
namespace {

int run_to_end(const CommandLine& command, const reproc::options& options) {
  reproc::process process;
  if (const std::error_code error = process.start(command, options)) {
    throw std::system_error(error, "cannot run " + command.front());
  }
  for (;;) {
    const auto [status, error] = process.wait(reproc::milliseconds(200));
    if (!error) return status;
    if (error != std::errc::timed_out && error != std::errc::interrupted)
      throw std::system_error(error);
    if (was_interrupted() && process.terminate()) throw_if_interrupted();
  }
}

}  // namespace

std::optional<std::string> output_of(const CommandLine& command) {
  reproc::options options;
  options.redirect.err.type = reproc::redirect::discard;
  std::string output;
  const auto [status, error] =
      reproc::run(command, options, reproc::sink::string(output), reproc::sink::null);
  if (error || status != 0) return std::nullopt;
  return output.erase(output.find_last_not_of(" \n") + 1);
}

int run_in(const std::filesystem::path& folder, const CommandLine& command,
           const std::filesystem::path& log) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(
      log.empty() ? nullptr : std::fopen(log.c_str(), "we"), std::fclose);
  if (!log.empty() && !file)
    throw std::system_error(errno, std::generic_category(), "cannot write " + log.string());
  reproc::options options;
  options.working_directory = folder.c_str();
  options.redirect.in.type = reproc::redirect::discard;
  if (file) {
    options.redirect.file = file.get();
  } else {
    options.redirect.out.type = reproc::redirect::discard;
    options.redirect.err.type = reproc::redirect::parent;
  }
  return run_to_end(command, options);
}

int run_attached(const CommandLine& command) {
  reproc::options options;
  options.redirect.parent = true;
  return run_to_end(command, options);
}

}  // namespace lockstep::checker
