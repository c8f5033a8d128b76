#include "reference/tensor.hpp"

namespace lockstep::reference {

Tensor::Tensor(Dtype dtype, Shape shape, Source source)
    : dtype_(dtype),
      shape_(std::move(shape)),
      source_(std::make_shared<Source>(std::move(source))) {}

Tensor Tensor::from_ranges(Dtype dtype, Shape shape, RangeSource source) {
  return {dtype, std::move(shape),
          [source = std::move(source)](std::int64_t first, std::int64_t step, std::span<Word> out) {
            if (step == 1) return source({first, std::ssize(out)}, out);
            for (std::int64_t i = 0; i < std::ssize(out); ++i) {
              source({first + i * step, 1}, out.subspan(i, 1));
            }
          }};
}

Tensor Tensor::from_bytes(Dtype dtype, Shape shape,
                          const std::shared_ptr<const std::byte[]>& bytes) {
  Tensor result(dtype, std::move(shape),
                [=](std::int64_t first, std::int64_t step, std::span<Word> out) {
                  unpack(dtype, bytes.get() + first * size_of(dtype), step, out);
                });
  result.bytes_ = bytes.get();
  return result;
}

Tensor Tensor::from_words(Dtype dtype, Shape shape, std::vector<Word> words) {
  return from_ranges(dtype, std::move(shape),
                     [words = std::move(words)](Range range, std::span<Word> out) {
                       std::copy_n(words.begin() + range.first, range.count, out.begin());
                     });
}

Tensor Tensor::viewed(const View& view) const {
  if (view.is_row_major()) return reshaped(view.shape);
  return from_ranges(dtype_, view.shape,
                     [source = source_, runs = view.collapsed()](Range range, std::span<Word> out) {
                       runs.for_each_run(
                           range, [&](std::int64_t done, std::int64_t place, std::int64_t count) {
                             (*source)(place, runs.strides.back(), out.subspan(done, count));
                           });
                     });
}

Tensor Tensor::reshaped(Shape shape) const {
  Tensor result = *this;
  result.shape_ = std::move(shape);
  return result;
}

Tensor Tensor::broadcast_to(const Shape& shape) const {
  return shape == shape_ ? *this : viewed(View::row_major(shape_).broadcast_to(shape));
}

Tensor Tensor::converted(Dtype dtype) const {
  if (dtype == dtype_) return *this;
  return {dtype, shape_,
          [source = source_, from = dtype_, dtype](std::int64_t first, std::int64_t step,
                                                   std::span<Word> out) {
            (*source)(first, step, out);
            convert(from, dtype, out);
          }};
}

Tensor Tensor::stored() const {
  const auto bytes = std::make_shared_for_overwrite<std::byte[]>(count() * size_of(dtype_));
  alignas(64) std::array<Word, block_size / 2> words;
  for_each_chunk({0, count()}, std::ssize(words), [&](Range range) {
    const std::span chunk(words.data(), range.count);
    read(range.first, chunk);
    pack(dtype_, chunk, &bytes[range.first * size_of(dtype_)]);
  });
  return from_bytes(dtype_, shape_, bytes);
}

}  // namespace lockstep::reference
