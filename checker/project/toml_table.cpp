#include "checker/project/toml_table.hpp"

#include <fmt/ranges.h>
#include <strings.h>
#include <toml++/toml.h>

#include <algorithm>
#include <sstream>

#include "checker/system/files.hpp"

namespace lockstep::checker {
namespace {

constexpr std::size_t max_file_mebibytes = 16;

// Also what bounds the depth of dotted keys, which the parser follows by recursion.
constexpr std::size_t max_dots_in_line = 1024;

void check_dots(std::string_view text, const std::filesystem::path& path) {
  std::size_t line = 1;
  for (std::size_t dots = 0; const char c : text) {
    line += c == '\n' ? 1 : 0;
    dots = c == '\n' ? 0 : dots + (c == '.' ? 1 : 0);
    if (dots > max_dots_in_line) {
      throw std::runtime_error(fmt::format("{}:{}:1: a line may have at most {} dots",
                                           path.string(), line, max_dots_in_line));
    }
  }
}

bool same_key(std::string_view a, std::string_view b) {
  return a.size() == b.size() && strncasecmp(a.begin(), b.begin(), a.size()) == 0;
}

std::string place_of(const toml::source_region& source) {
  return fmt::format("{}:{}:{}", source.path ? *source.path : "", source.begin.line,
                     source.begin.column);
}

[[noreturn]] void fail_at(const toml::source_region& source, std::string_view cause) {
  throw std::runtime_error(fmt::format("{}: {}", place_of(source), cause));
}

std::string text_of(const toml::node& node, std::string_view key) {
  if (!node.is_string()) fail_at(node.source(), fmt::format("{} must be text in quotes", key));
  return node.as_string()->get();
}

}  // namespace

struct TomlTable::Node {
  std::shared_ptr<const toml::table> root;
  const toml::table& table;

  [[nodiscard]] const toml::node* find(std::string_view key) const {
    const toml::node* found = nullptr;
    for (const auto& [name, value] : table) {
      if (!same_key(name, key)) continue;
      if (found != nullptr) fail_at(name.source(), fmt::format("{} is given twice", key));
      found = &value;
    }
    return found;
  }

  [[nodiscard]] TomlTable child(const toml::node& node, std::string_view form) const {
    if (!node.is_table()) fail_at(node.source(), fmt::format("expected a table: {}", form));
    return TomlTable(std::make_shared<Node>(Node{root, *node.as_table()}));
  }
};

TomlTable TomlTable::read(const std::filesystem::path& path) {
  const std::string text = read_file(path, max_file_mebibytes);
  check_dots(text, path);
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) {
    throw std::runtime_error(
        fmt::format("{}:1:1: the file is UTF-16: save it as UTF-8", path.string()));
  }
  try {
    const auto root = std::make_shared<toml::table>(toml::parse(text, path.string()));
    return TomlTable(std::make_shared<Node>(Node{root, *root}));
  } catch (const toml::parse_error& error) {
    fail_at(error.source(), error.description());
  }
}

void TomlTable::allow_only(const std::vector<std::string_view>& keys) const {
  for (const auto& entry : node_->table) {
    const toml::key& name = entry.first;
    if (std::ranges::any_of(keys, [&](auto key) { return same_key(name, key); })) continue;
    const bool may_be_version =
        name.str().find_first_not_of("0123456789") == std::string_view::npos;
    fail_at(name.source(),
            fmt::format("unknown key '{}': {}", name.str(),
                        may_be_version ? "a name with a dot needs quotes"
                                       : fmt::format("choose from {}", fmt::join(keys, ", "))));
  }
}

std::string TomlTable::text(std::string_view key) const {
  const toml::node* node = node_->find(key);
  return node != nullptr ? text_of(*node, key) : "";
}

std::string TomlTable::required_text(std::string_view key) const {
  std::string value = text(key);
  if (value.find_first_not_of(" \t\r\n") == std::string::npos)
    fail(key, fmt::format("{} is missing", key));
  return value;
}

TomlTable::Texts TomlTable::texts(std::string_view key) const {
  const toml::node* node = node_->find(key);
  if (node == nullptr) return {};
  if (!node->is_array()) return {text_of(*node, key)};
  Texts values;
  for (const toml::node& element : *node->as_array()) values.push_back(text_of(element, key));
  if (values.empty()) fail(key, fmt::format("{} is an empty list", key));
  return values;
}

std::optional<TomlTable> TomlTable::table(std::string_view key) const {
  const toml::node* node = node_->find(key);
  if (node == nullptr) return std::nullopt;
  return node_->child(*node, fmt::format("[{}]", key));
}

std::vector<std::pair<std::string, TomlTable>> TomlTable::named_tables(std::string_view key) const {
  std::vector<std::pair<std::string, TomlTable>> tables;
  const std::optional<TomlTable> parent = table(key);
  if (!parent) return tables;
  for (const auto& [name, value] : parent->node_->table) {
    tables.emplace_back(name, node_->child(value, fmt::format("[{}.{}]", key, name.str())));
  }
  std::ranges::sort(tables, [](const auto& a, const auto& b) {
    return a.second.node_->table.source().begin < b.second.node_->table.source().begin;
  });
  return tables;
}

std::vector<TomlTable> TomlTable::listed_tables(std::string_view key) const {
  std::vector<TomlTable> tables;
  const toml::node* node = node_->find(key);
  if (node == nullptr) return tables;
  const std::string form = fmt::format("[[{}]]", key);
  if (!node->is_array()) fail(key, "expected a list of tables: " + form);
  for (const toml::node& element : *node->as_array()) tables.push_back(node_->child(element, form));
  return tables;
}

std::string TomlTable::place(std::string_view key) const {
  const toml::node* node = node_->find(key);
  return place_of(node != nullptr ? node->source() : node_->table.source());
}

void TomlTable::fail(std::string_view key, const std::string& cause) const {
  throw std::runtime_error(fmt::format("{}: {}", place(key), cause));
}

std::string toml_text(std::string_view text) {
  std::ostringstream out;
  out << toml::toml_formatter(toml::value<std::string>(text),
                              toml::format_flags::allow_unicode_strings);
  return out.str();
}

}  // namespace lockstep::checker
