#include "checker/device/device_tensor.hpp"

#include "core/parallel.hpp"
#include "corpus/inputs/layout.hpp"

namespace lockstep::checker {

using reference::Tensor;

DeviceTensor upload(const Runtime& runtime, const Tensor& values, View view) {
  const Dtype dtype = values.dtype();
  const std::int64_t size = size_of(dtype);
  if (values.bytes() != nullptr && values.count() > 0 && view.is_row_major()) {
    auto buffer =
        std::make_shared<Buffer>(runtime, values.count() * size, "an input", Buffer::Stored::all);
    buffer->store(0, std::span(values.bytes(), buffer->size()));
    return {dtype, std::move(view), std::move(buffer)};
  }

  const corpus::StorageOrder order(view);
  const View& places = order.places;
  const bool has_gaps = order.extent() > element_count(places.shape);
  const auto buffer =
      std::make_shared<Buffer>(runtime, order.extent() * size, "an input",
                               has_gaps ? Buffer::Stored::some : Buffer::Stored::all);
  if (values.count() == 0) return {dtype, view, buffer};

  const Tensor ordered = values.viewed(order.indices);
  for_each_piece({0, ordered.count()}, [&](Range piece) -> InOrder {
    const std::int64_t first = places.place_of(piece.first);
    const std::int64_t bytes = (places.place_of(piece.first + piece.count - 1) + 1 - first) * size;
    const auto staged = std::make_shared_for_overwrite<std::byte[]>(bytes);
    if (bytes > piece.count * size) std::fill_n(staged.get(), bytes, poison);
    std::array<Word, reference::block_size> words;
    for_each_chunk(piece, reference::block_size, [&](Range block) {
      ordered.read(block.first, std::span(words.data(), block.count));
      places.for_each_run(block, [&](std::int64_t done, std::int64_t place, std::int64_t count) {
        pack(dtype, std::span(&words[done], count), &staged[(place - first) * size],
             places.strides.back());
      });
    });
    return [&buffer, offset = first * size, staged, bytes] {
      buffer->store(offset, std::span(staged.get(), bytes));
    };
  });
  return {dtype, view, buffer};
}

Tensor download(const DeviceTensor& tensor) {
  const Buffer& buffer = *tensor.buffer;
  const std::shared_ptr<std::byte[]> bytes =
      std::make_unique_for_overwrite<std::byte[]>(buffer.size());
  buffer.runtime().download({bytes.get(), buffer.size()}, buffer.data());
  return Tensor::from_bytes(tensor.dtype, tensor.view.shape, bytes);
}

Tensor stream(const DeviceTensor& tensor) {
  if (const std::byte* bytes = tensor.buffer->readable())
    return Tensor::from_bytes(tensor.dtype, tensor.view.shape, {tensor.buffer, bytes});
  static constexpr std::size_t transfer_bytes = 1 << 18;
  struct Window {
    std::size_t start = 0;
    std::vector<std::byte> bytes;
  };
  return Tensor::from_ranges(
      tensor.dtype, tensor.view.shape,
      [tensor, windows = std::make_shared<PerThread<Window>>()](Range range, std::span<Word> out) {
        Window* const window = &windows->get();
        const Buffer& buffer = *tensor.buffer;
        const std::size_t start = range.first * size_of(tensor.dtype);
        const std::size_t bytes = range.count * size_of(tensor.dtype);
        if (start < window->start || start + bytes > window->start + window->bytes.size()) {
          window->start = start;
          window->bytes.resize(std::min(std::max(bytes, transfer_bytes), buffer.size() - start));
          buffer.runtime().download(window->bytes, buffer.data() + start);
        }
        unpack(tensor.dtype, &window->bytes[start - window->start], 1, out);
      });
}

}  // namespace lockstep::checker
