#include "checker/project/config.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <ranges>

#include "checker/device/device_choice.hpp"
#include "checker/project/sources.hpp"
#include "checker/project/toml_table.hpp"
#include "checker/report/text.hpp"
#include "checker/system/installation.hpp"

namespace lockstep::checker {
namespace {

namespace fs = std::filesystem;

bool is_version(const std::string& text) {
  return !text.empty() && text[0] != '.' &&
         text.find_first_not_of("0123456789.") == std::string::npos;
}

// Names become parts of folder and cell names.
std::vector<std::pair<std::string, TomlTable>> named(const TomlTable& root, std::string_view key) {
  auto tables = root.named_tables(key);
  for (const auto& [name, table] : tables) {
    const auto is_plain = [](unsigned char c) {
      return std::isalnum(c) != 0 || c == '.' || c == '-' || c == '_';
    };
    if (name.empty() || name[0] == '.' || !std::ranges::all_of(name, is_plain)) {
      table.fail(
          {}, fmt::format("the name '{}' may have only letters, digits, '.', '-' and '_'", name));
    }
  }
  return tables;
}

// A bare name is left for PATH.
std::string compiler_path(const std::string& given, const fs::path& folder) {
  return given.find('/') == std::string::npos ? given : (folder / given).string();
}

FrameworkSpec read_framework(const TomlTable& table, const fs::path& folder) {
  table.allow_only({"framework", "python", "mode", "imports", "ops"});
  std::optional<FrameworkSpec> spec = FrameworkSpec::parse(table.text("framework"));
  if (!spec) table.fail("framework", "the frameworks are torch, paddle, onnxruntime and numpy");
  if (!table.text("python").empty()) spec->python = compiler_path(table.text("python"), folder);
  if (!table.text("mode").empty()) spec->mode = lower_case(table.text("mode"));
  spec->imports = table.texts("imports");
  spec->folder = folder;
  for (const TomlTable& row : table.listed_tables("ops")) {
    row.allow_only({"op", "call"});
    spec->rows.push_back({row.required_text("op"), row.required_text("call")});
  }
  return *spec;
}

Project read_project(const std::string& name, const TomlTable& table, const fs::path& folder) {
  if (!table.text("framework").empty())
    return {.name = name, .folder = folder, .framework = read_framework(table, folder)};
  if (const auto files = table.texts("sources"); !files.empty()) {
    table.allow_only({"sources", "includes", "flags"});
    return {name, folder, "", "target.so", {files, table.texts("includes"), table.texts("flags")}};
  }
  table.allow_only({"build", "library", "sources", "framework"});
  Project project{name, folder, table.required_text("build"),
                  fs::path(table.required_text("library")).lexically_normal()};
  if (project.library.is_absolute() || *project.library.begin() == "..") {
    table.fail("library",
               "library is a path within $LOCKSTEP_BUILD_DIR, so that builds cannot mix");
  }
  return project;
}

ToolchainSpec read_toolchain(const std::string& name, const TomlTable& table,
                             const fs::path& folder) {
  if (!table.text("python").empty() || !table.texts("pip").empty()) {
    table.allow_only({"python", "pip"});
    ToolchainSpec spec{.name = name,
                       .python = compiler_path(table.text("python"), folder),
                       .pip = table.texts("pip")};
    for (std::string& package : spec.pip) {
      if (package.ends_with(".whl")) package = folder / package;
    }
    return spec;
  }
  table.allow_only({"conda", "nvcc", "host_compiler", "python", "pip"});
  ToolchainSpec spec{name, table.text("conda"), compiler_path(table.text("nvcc"), folder),
                     compiler_path(table.text("host_compiler"), folder)};
  if (spec.conda.empty() == spec.nvcc.empty())
    table.fail({}, "a toolchain has either conda or nvcc, or for a framework python or pip");
  if (!spec.conda.empty() && !is_version(spec.conda))
    table.fail("conda", "conda is a CUDA version, such as \"12.9\"");
  return spec;
}

void read_matrix(const TomlTable& table, Config& config) {
  table.allow_only({"target", "devices"});
  if (const std::string target = table.text("target"); !target.empty())
    config.matrix_target = target;
  if (const auto devices = table.texts("devices"); !devices.empty()) config.devices = devices;
  for (std::string& device : config.devices) {
    device = lower_case(device);
    try {
      if (DeviceChoice::parse(device).kind == DeviceChoice::Kind::automatic) {
        throw std::runtime_error("a cell needs a definite device, not auto");
      }
      if (std::ranges::count(config.devices, device) > 1)
        throw std::runtime_error(device + " is listed twice");
    } catch (const std::runtime_error& error) {
      table.fail("devices", error.what());
    }
  }
}

template <class Entry>
Entry look_up(const Config& config, const std::vector<Entry>& entries, const std::string& name,
              const char* what) {
  const auto found = std::ranges::find(entries, name, &Entry::name);
  if (found != entries.end()) return *found;
  const std::string names =
      fmt::to_string(fmt::join(entries | std::views::transform(&Entry::name), ", "));
  throw std::runtime_error(fmt::format("there is no {} {} in {}{}", what, name,
                                       config.path.string(),
                                       names.empty() ? "" : ", which has " + names));
}

}  // namespace

bool Sources::is_source(const fs::path& file) {
  constexpr std::array endings{".cu", ".cpp", ".cc", ".cxx"};
  return std::ranges::count(endings, file.extension()) > 0;
}

bool Sources::uses_cuda() const {
  return std::ranges::any_of(files, [](const std::string& file) { return file.ends_with(".cu"); });
}

Config Config::read(const fs::path& path) {
  Config config{path.empty() ? "lockstep.toml" : path};
  if (path.empty() && !fs::exists(config.path)) return config;
  const TomlTable root = TomlTable::read(config.path);
  const fs::path folder = fs::absolute(config.path).parent_path();
  root.allow_only({"targets", "toolchains", "flags", "matrix"});
  for (const auto& [name, table] : named(root, "targets"))
    config.projects.push_back(read_project(name, table, folder));
  for (const auto& [name, table] : named(root, "toolchains"))
    config.toolchains.push_back(read_toolchain(name, table, folder));
  for (const auto& [name, table] : named(root, "flags")) {
    table.allow_only({"nvcc", "toolchains"});
    config.flag_sets.push_back(
        {name, fmt::to_string(fmt::join(table.texts("nvcc"), " ")), table.texts("toolchains")});
    for (const std::string& toolchain : config.flag_sets.back().toolchains) {
      if (std::ranges::count(config.toolchains, toolchain, &ToolchainSpec::name) > 0) continue;
      table.fail("toolchains", "there is no toolchain " + toolchain);
    }
  }
  if (const auto matrix = root.table("matrix")) read_matrix(*matrix, config);
  return config;
}

Project Config::project(const std::string& name) const {
  if (const std::optional<FrameworkSpec> framework = FrameworkSpec::parse(name))
    return {.name = name, .folder = fs::current_path(), .framework = framework};
  if (const std::optional<Sources> sources = parse_sources(name))
    return {name, fs::current_path(), "", "target.so", *sources};
  if (name != "builtin") {
    Project found = look_up(*this, projects, name.substr(0, name.find(',')), "target");
    if (found.framework) found.framework->apply_options(name);
    if (!found.framework && found.name != name)
      throw std::runtime_error("only a framework takes options after its name");
    found.name = name;
    return found;
  }
  return {name, fs::canonical(library_folder() / "source/kernels"),
          fmt::format("make -j{}", usable_cores()), "builtin.so"};
}

ToolchainSpec Config::toolchain(const std::string& name) const {
  if (name.empty()) return {};
  if (is_version(name) && std::ranges::count(toolchains, name, &ToolchainSpec::name) == 0)
    return {name, name};
  if (name.ends_with(".whl")) return {.name = name, .pip = {fs::absolute(name)}};
  if (name.find('/') != std::string::npos) return {.name = name, .python = name};
  return look_up(*this, toolchains, name, "toolchain");
}

FlagSet Config::flag_set(const std::string& name) const {
  return name.empty() ? FlagSet() : look_up(*this, flag_sets, name, "flag set");
}

}  // namespace lockstep::checker
