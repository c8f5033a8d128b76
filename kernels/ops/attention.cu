#include "kernels/ops/ops.hpp"
#include "kernels/support/multiply.cuh"

namespace lockstep::kernels {
namespace {

template <class T>
struct Attention {
  const T* q;
  const T* k;
  const T* v;
  const T* mask;
  AnyOutput<T> out;
  Index length;
  Index sources;
  Index depth;
  Index width;
  Index group;  // query heads for each head of keys
  T scale;
  bool is_causal;
  T* scores;  // of one part
  T* weights;
};

// Some whole heads, or some rows of one, from a row that counts on through the heads.
template <class T>
void attend(const Call& call, const Attention<T>& all, Index first, Index heads, Index rows) {
  const Index head = first / all.length;
  const Index sources = all.sources;
  T* scores = all.scores;
  multiply<T, Second::transposed>(
      {heads, rows, sources, all.depth},
      [=] __device__(Index batch) {
        return Factors<T>{all.q + (first + batch * rows) * all.depth,
                          all.k + (head + batch) / all.group * sources * all.depth};
      },
      [=] __device__(Index row, Index s, T total) {
        scores[row * sources + s] = total * all.scale;
      });
  if (all.is_causal || all.mask != nullptr) {
    for_each_in_rows(heads * rows * sources, sources, [=] __device__(Index row) {
      return [=, last = all.is_causal ? (first + row) % all.length : sources](Index s) {
        T& score = scores[row * sources + s];
        const T added = all.mask != nullptr ? all.mask[(first + row) * sources + s] : 0;
        score = s > last ? -HUGE_VALF : score + added;
      };
    });
  }
  const Sizes shape{heads * rows, sources, 1};
  const T* peak = Rows<T>(call, scores, shape).over(Largest<T>()).template as<T>();
  const Rows<T> weights(call, all.weights, shape);
  map_rows(weights.x, scores, sources, [=] __device__(Index row) {
    return [largest = peak[row]](Index /*at*/, auto& pack) {
      for (T& item : pack.items) item = std::exp(item - largest);
    };
  });
  const T* sum = weights.over(Sum<T>()).template as<T>();
  multiply<T, Second::row_major>(
      {heads, rows, all.width, sources},
      [=] __device__(Index batch) {
        return Factors<T>{all.weights + batch * rows * sources,
                          all.v + (head + batch) / all.group * sources * all.width};
      },
      [=] __device__(Index row, Index column, T total) {
        all.out.set((first + row) * all.width + column, total / sum[row]);
      });
}

template <class T>
void attention(const Call& call) {
  const Sizes queries = call.input(0).shape;
  const Sizes keys = call.input(1).shape;
  Sizes shape = call.input(2).shape;
  require(queries.size() >= 2 && keys.size() == queries.size() && shape.size() == keys.size() &&
              keys.back() == queries.back() &&
              std::equal(keys.begin(), keys.end() - 1, shape.begin()),
          "the shapes do not match");
  const bool has_heads = keys.size() > 2 && keys.end()[-3] > 0;
  const Index group = has_heads ? std::max<Index>(queries.end()[-3] / keys.end()[-3], 1) : 1;
  if (has_heads) shape.end()[-3] *= group;
  require(std::equal(queries.begin(), queries.end() - 2, shape.begin()), "the batches differ");
  const Index length = queries.end()[-2];
  const Index sources = keys.end()[-2];
  const Index depth = keys.back();
  const Index width = shape.back();
  require(sources > 0 && depth > 0, "there are no keys");
  shape.end()[-2] = length;
  const auto scale =
      static_cast<T>(call.real_or("scale", 1 / std::sqrt(static_cast<double>(depth))));
  const bool is_causal = call.flag("is_causal");
  const T* q = operand<T>(call, 0);
  const T* k = operand<T>(call, 1);
  const T* v = operand<T>(call, 2);
  const T* mask = nullptr;
  if (call.input_count() > 3) {
    require(call.input(3).dtype == call.input(0).dtype, "the mask has another dtype");
    Sizes scores = shape;
    scores.back() = sources;
    mask = dense_array<T>(call, call.input(3).expand(scores));
  }
  const Tensor out = call.output(call.input(0).dtype, shape);
  if (out.count() == 0) return;

  // The scores are held for a part at a time.
  constexpr Index most_scores = 1 << 22;
  const Index heads = out.count() / width / length;
  const Index rows = std::clamp<Index>(most_scores / sources, 1, length);
  const Index together = std::clamp<Index>(most_scores / sources / length, 1, heads);
  const auto room = [&] {
    return call.scratch(dtype_for<T>, {together, rows, sources}).template as<T>();
  };
  const Attention<T> all{q,     k,     v,     mask,  AnyOutput<T>(out), length, sources,
                         depth, width, group, scale, is_causal,         room(), room()};
  for (Index head = 0; head < heads; head += together) {
    for (Index row = 0; row < length; row += rows) {
      attend(call, all, head * length + row, std::min(together, heads - head),
             std::min(rows, length - row));
    }
  }
}

}  // namespace

Ops attention_ops() { return {{"attention", entry<widened<attention<float>, attention<double>>>}}; }

}  // namespace lockstep::kernels
