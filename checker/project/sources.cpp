#include "checker/project/sources.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <sstream>
#include <utility>

#include "checker/system/files.hpp"
#include "checker/system/installation.hpp"
#include "checker/system/process.hpp"
#include "core/hash.hpp"

namespace lockstep::checker {
namespace {

namespace fs = std::filesystem;

// The files that a compiler's rule for make lists.
std::vector<fs::path> dependencies(const std::string& rule) {
  std::vector<fs::path> paths;
  std::istringstream words(rule.substr(rule.find(": ") + 1));
  std::string path;
  for (std::string word; words >> word;) {
    if (word == "\\") continue;
    for (std::size_t i = 0; i < word.size(); ++i) {
      const bool is_escape = word.compare(i, 2, "$$") == 0 || word.compare(i, 2, "\\#") == 0;
      path += word[is_escape ? ++i : i];
    }
    if (path.ends_with('\\')) {
      path.back() = ' ';
    } else {
      paths.emplace_back(std::exchange(path, {}));
    }
  }
  return paths;
}

// A step whose output is kept until its command or the contents of its inputs change.
class CachedStep {
 public:
  CachedStep(fs::path folder, CommandLine command, const fs::path& output)
      : folder_(std::move(folder)),
        command_(std::move(command)),
        output_(output),
        stamp_(output.string() + ".stamp") {}

  template <class ListInputs>
  void run(const std::string& what, const ListInputs& list_inputs) const {
    if (fs::exists(stamp_) && fs::exists(output_) &&
        fingerprint(list_inputs(), fs::file_time_type::max()) == read_file(stamp_))
      return;
    write_file(stamp_, "unfinished");
    const fs::file_time_type start = fs::last_write_time(stamp_);
    fmt::print(stderr, "{}\n", what);
    run_build_step("the build", folder_, command_, output_.string() + ".log");
    if (const auto text = fingerprint(list_inputs(), start)) write_file(stamp_, *text);
  }

 private:
  // Nothing if an input is gone, or changed while it was being compiled.
  [[nodiscard]] std::optional<std::string> fingerprint(const std::vector<fs::path>& inputs,
                                                       fs::file_time_type latest) const {
    std::string all = fmt::to_string(fmt::join(command_, "\n"));
    for (const fs::path& input : inputs) {
      const fs::path path = folder_ / input;
      if (!fs::is_regular_file(path) || fs::last_write_time(path) > latest) return std::nullopt;
      all += hash_text(hash(read_file(path)));
    }
    return hash_text(hash(all));
  }

  fs::path folder_;
  CommandLine command_;
  fs::path output_;
  fs::path stamp_;
};

bool has_option(const CommandLine& flags, std::initializer_list<const char*> starts) {
  return std::ranges::any_of(flags, [&](const std::string& flag) {
    return std::ranges::any_of(starts, [&](const char* start) { return flag.starts_with(start); });
  });
}

CommandLine compiler_command(const Sources& sources, const Compilers& compilers,
                             const CommandLine& flags) {
  CommandLine command;
  if (sources.uses_cuda()) {
    command = {compilers.nvcc, "-Xcompiler=-fPIC", "-lineinfo"};
    if (!compilers.host_compiler.empty() && !has_option(flags, {"-ccbin", "--compiler-bindir"}))
      command.push_back("-ccbin=" + compilers.host_compiler);
    if (!has_option(flags, {"-arch", "--gpu-architecture", "-gencode", "--generate-code"}))
      command.emplace_back("-arch=compute_75");
  } else {
    command = {compilers.host_compiler, "-fPIC", "-g1"};
  }
  if (!has_option(flags, {"-O", "--optimize"})) command.emplace_back("-O2");
  for (const std::string& folder : sources.includes) command.push_back("-I" + folder);
  command.push_back("-I" + (library_folder() / "include").string());
  return command;
}

// On a GPU the library must find the runtime that it was linked with.
CommandLine runtime_options(const Compilers& compilers) {
  CommandLine options{"-cudart=shared"};
  const fs::path root = fs::path(compilers.nvcc).parent_path().parent_path();
  for (const char* name : {"lib64", "lib"}) {
    if (root.is_absolute() && fs::exists(root / name / "libcudart.so"))
      options.push_back("-Xlinker=-rpath=" + (root / name).string());
  }
  return options;
}

CommandLine joined(std::initializer_list<CommandLine> parts) {
  CommandLine all;
  for (const CommandLine& part : parts) all.insert(all.end(), part.begin(), part.end());
  return all;
}

}  // namespace

std::optional<Sources> parse_sources(const std::string& target) {
  Sources sources;
  std::string* value = &sources.files.emplace_back();
  std::istringstream parts(target);
  bool is_first = true;
  for (std::string part; std::getline(parts, part, ','); is_first = false) {
    const std::string key = part.substr(0, part.find('=') + 1);
    auto* list = key == "source="    ? &sources.files
                 : key == "include=" ? &sources.includes
                 : key == "flag="    ? &sources.flags
                                     : nullptr;
    if (list != nullptr) {
      value = &list->emplace_back(part.substr(key.size()));
    } else if (Sources::is_source(*value) && value == &sources.files.back()) {
      throw std::runtime_error(
          fmt::format("--target has '{}' where source=, include= or flag= belongs", part));
    } else {
      *value += (is_first ? "" : ",") + part;  // flags have commas of their own
    }
  }
  if (!Sources::is_source(sources.files.front())) return std::nullopt;
  return sources;
}

void compile(const Project& project, const Compilers& compilers, const FlagSet& flag_set,
             const fs::path& folder) {
  const Sources& sources = project.sources;
  CommandLine flags = sources.flags;
  std::istringstream words(flag_set.flags);
  for (std::string word; words >> word;) flags.push_back(word);
  const CommandLine compiler = compiler_command(sources, compilers, flags);

  CommandLine inputs;
  for (const std::string& file : sources.files) {
    // A name must not pass for an option.
    const std::string path = fs::path(".") / file;
    if (!Sources::is_source(file)) {
      inputs.push_back(path);
      continue;
    }
    const std::string object = folder / fmt::format("{}.o", inputs.size());
    CachedStep(project.folder,
               joined({compiler, flags, {"-MD", "-MF", object + ".d", "-c", path, "-o", object}}),
               object)
        .run("Compiling " + file, [&] {
          return fs::exists(object + ".d") ? dependencies(read_file(object + ".d"))
                                           : std::vector<fs::path>();
        });
    inputs.push_back(object);
  }
  const fs::path library = folder / project.library;
  CachedStep(project.folder,
             joined({compiler,
                     sources.uses_cuda() ? runtime_options(compilers) : CommandLine(),
                     {"-shared", "-o", library},
                     inputs,
                     flags}),
             library)
      .run("Linking", [&] { return std::vector<fs::path>(inputs.begin(), inputs.end()); });
}

}  // namespace lockstep::checker
