#include "corpus/inputs/npy.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "core/hash.hpp"

namespace lockstep::corpus {
namespace {

constexpr std::string_view magic = "\x93NUMPY";

// Each process holds the tensor whole.
constexpr std::size_t max_bytes = std::size_t{4} << 30;

// NumPy's letters for the dtype, the usual one first.
std::string_view kinds_of(Dtype dtype) {
  return dtype == Dtype::bf16      ? "uV"
         : is_float(dtype)         ? "f"
         : dtype == Dtype::boolean ? "b"
         : dtype == Dtype::u8      ? "u"
                                   : "i";
}

std::string tuple_text(const Shape& shape) {
  return fmt::format("({}{})", fmt::join(shape, ","), shape.size() == 1 ? "," : "");
}

bool names_dtype(const std::string& header, Dtype dtype) {
  return std::ranges::any_of(kinds_of(dtype), [&](char kind) {
    return std::ranges::any_of(std::string_view("<|"), [&](char order) {
      return header.find(fmt::format("'descr':'{}{}{}'", order, kind, size_of(dtype))) !=
             std::string::npos;
    });
  });
}

reference::Tensor from_column_major(const reference::Tensor& stored) {
  View view = View::row_major({stored.shape().rbegin(), stored.shape().rend()});
  std::ranges::reverse(view.shape);
  std::ranges::reverse(view.strides);
  return stored.viewed(view);
}

}  // namespace

NpyFile read_npy(const std::string& path, Dtype dtype, const Shape& shape) {
  const auto require = [&](bool holds, const std::string& problem) {
    if (!holds) throw std::runtime_error(fmt::format("{} {}", path, problem));
  };
  std::ifstream file(path, std::ios::binary);
  require(file && std::filesystem::is_regular_file(path), "cannot be read");

  // The magic, a version, and the header's length, which NumPy keeps to 2 bytes for plain dtypes.
  std::string header(10, '\0');
  file.read(header.data(), std::ssize(header));
  require(header.starts_with(magic) && header[6] == 1, "is not a .npy file of version 1");
  header.resize(static_cast<unsigned char>(header[8]) +
                256 * static_cast<unsigned char>(header[9]));
  file.read(header.data(), std::ssize(header));
  const std::size_t start = 10 + header.size();
  std::erase_if(header, [](char c) { return c == ' ' || c == '\n'; });
  const std::string sizes = "'shape':" + tuple_text(shape);
  require(names_dtype(header, dtype) && header.find(sizes) != std::string::npos,
          fmt::format("does not hold a little-endian {}{}: its header is {:?}", name(dtype),
                      bracketed(shape), header.substr(0, 200)));

  const std::size_t size = element_count(shape) * size_of(dtype);
  require(size <= max_bytes, "is larger than 4 GiB");
  require(std::filesystem::file_size(path) == start + size,
          "is cut short, or has bytes after its tensor");
  const auto bytes = std::make_shared_for_overwrite<std::byte[]>(size);
  require(
      file.read(reinterpret_cast<char*>(bytes.get()), static_cast<std::streamsize>(size)).good(),
      "cannot be read");

  const bool is_column_major = header.find("'fortran_order':True") != std::string::npos;
  Hasher hasher;
  hasher.add(std::as_bytes(std::span(&is_column_major, 1)));
  hasher.add({bytes.get(), size});
  const auto stored = reference::Tensor::from_bytes(dtype, shape, bytes);
  return {path, static_cast<std::int64_t>(hasher.value() >> 1),
          is_column_major ? from_column_major(stored) : stored};
}

void write_npy(const std::string& path, const reference::Tensor& tensor) {
  const Dtype dtype = tensor.dtype();
  std::string header =
      fmt::format("{{'descr': '<{}{}', 'fortran_order': False, 'shape': {}}}",
                  kinds_of(dtype).front(), size_of(dtype), tuple_text(tensor.shape()));
  // The elements start at a multiple of 64 bytes.
  header += std::string(63 - (10 + header.size()) % 64, ' ') + '\n';
  std::ofstream file(path, std::ios::binary);
  file << magic << '\1' << '\0' << static_cast<char>(header.size() % 256)
       << static_cast<char>(header.size() / 256) << header;
  std::array<Word, reference::block_size> words;
  std::array<std::byte, sizeof words> bytes;
  for_each_chunk({0, tensor.count()}, reference::block_size, [&](Range range) {
    if (!file) return;
    const std::span chunk(words.data(), range.count);
    tensor.read(range.first, chunk);
    pack(dtype, chunk, bytes.data());
    file.write(reinterpret_cast<const char*>(bytes.data()), range.count * size_of(dtype));
  });
  if (!file.flush())
    throw std::system_error(errno, std::generic_category(), "cannot write " + path);
}

}  // namespace lockstep::corpus
