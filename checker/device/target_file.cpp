#include "checker/device/target_file.hpp"

#include <elf.h>
#include <fmt/format.h>

#include <cstring>

#include "checker/system/files.hpp"
#include "core/hash.hpp"
#include "simulator/binary/fatbin.hpp"

namespace lockstep::checker {
namespace {

class ElfFile {
 public:
  explicit ElfFile(const std::filesystem::path& path) : path_(path), bytes_(read_file(path)) {
    if (!bytes_.starts_with(ELFMAG)) reject();
  }

  [[nodiscard]] std::string_view bytes() const { return bytes_; }

  // Empty if there is none of that name.
  [[nodiscard]] std::string_view section(std::string_view name) const {
    const auto header = read<Elf64_Ehdr>(0);
    const auto section_header = [&](std::uint64_t number) {
      return read<Elf64_Shdr>(header.e_shoff + number * sizeof(Elf64_Shdr));
    };
    for (std::uint64_t number = 0; number < header.e_shnum; ++number) {
      const Elf64_Shdr entry = section_header(number);
      const std::uint64_t name_offset = section_header(header.e_shstrndx).sh_offset + entry.sh_name;
      if (slice(name_offset, 1).begin() == name) return slice(entry.sh_offset, entry.sh_size);
    }
    return {};
  }

 private:
  [[noreturn]] void reject() const {
    throw std::runtime_error(fmt::format("{} is not a shared library", path_.string()));
  }

  [[nodiscard]] std::string_view slice(std::uint64_t offset, std::uint64_t size) const {
    if (offset > bytes_.size() || size > bytes_.size() - offset) reject();
    return bytes().substr(offset, size);
  }

  template <class T>
  [[nodiscard]] T read(std::uint64_t offset) const {
    T value;
    std::memcpy(&value, slice(offset, sizeof value).begin(), sizeof value);
    return value;
  }

  std::filesystem::path path_;
  std::string bytes_;
};

}  // namespace

TargetFile TargetFile::inspect(const std::filesystem::path& path) {
  if (!std::filesystem::is_regular_file(path))
    throw std::runtime_error("there is no target " + path.string());
  const ElfFile file(path);
  const std::vector<sim::Image> images = sim::read_images(file.section(".nv_fatbin"));
  TargetFile result{std::filesystem::absolute(path), std::filesystem::last_write_time(path),
                    hash_text(hash(file.bytes())), sim::architecture_list(images)};
  for (const sim::Image& image : images) {
    if (image.is_ptx && (result.oldest_ptx == 0 || image.architecture < result.oldest_ptx))
      result.oldest_ptx = image.architecture;
  }
  return result;
}

}  // namespace lockstep::checker
