// Answers worked out without the reference, so that a mistake shared by reference and kernel would
// show.
#include <cmath>

#include "reference/support/rules.hpp"
#include "support/cases.hpp"
#include "support/catch.hpp"

namespace lockstep::test {

TEST_CASE("Each op gives the answer that its definition does") {
  struct Example {
    const char* text;
    Dtype dtype;
    Shape shape;
    Reals values;
  };
  using enum Dtype;
  const std::vector<Example> examples{
      {"nonzero(f32[2,3](values=[0,1,-0.0,nan,0,1e-45]))", i64, {3, 2}, {0, 1, 1, 0, 1, 2}},
      {"nonzero(i8[](fill=ones))", i64, {1, 0}, {}},
      {"nonzero(u8[2,2,2](fill=hits(1,6)), as_tuple=true)", i64, {2}, {0, 1}},
      {"masked_select(i32[2,3](fill=iota), bool[3](values=[1,0,1]))", i32, {4}, {0, 2, 3, 5}},
      {"where(bool[2,1](values=[1,0]), i8[2](values=[1,2]), f16[](values=[0.5]))",
       f16,
       {2, 2},
       {1, 2, 0.5, 0.5}},
      {"split(i32[2,4](fill=iota), sections=[-1,1], axis=1)", i32, {2, 3}, {0, 1, 2, 4, 5, 6}},
      {"split(i32[6](fill=iota), count=3)", i32, {2}, {0, 1}},
      {"tile(i32[2](fill=iota), reps=[2,2])", i32, {2, 4}, {0, 1, 0, 1, 0, 1, 0, 1}},
      {"tile(i32[2,1](fill=iota), reps=[2])", i32, {2, 2}, {0, 0, 1, 1}},
      {"slice(i32[10](fill=iota), starts=[-2], stops=[-100], steps=[-3])", i32, {3}, {8, 5, 2}},
      {"slice(i32[2,3](fill=iota), starts=[1], stops=[9], axes=[-1])", i32, {2, 2}, {1, 2, 4, 5}},
      {"slice_assign(i8[5](fill=zeros), i8[2](values=[7,9]), starts=[3], stops=[0], steps=[-2])",
       i8,
       {5},
       {0, 9, 0, 7, 0}},
      {"reshape(i32[2,3](fill=iota, layout=transposed), shape=[-1,2])",
       i32,
       {3, 2},
       {0, 1, 2, 3, 4, 5}},
      {"full(shape=[2], value=-7.9, dtype=i16)", i16, {2}, {-7, -7}},
      {"cast(f32[3](values=[-1.9,2.5,-0.5]), dtype=i8)", i8, {3}, {-1, 2, 0}},
      {"cast(f64[3](values=[1e-300,-0.0,nan]), dtype=bool)", boolean, {3}, {1, 0, 1}},
      {"add(u8[1](values=[200]), u8[1](values=[100]))", u8, {1}, {44}},
      {"add(bool[2](values=[1,0]), bool[2](values=[1,0]))", boolean, {2}, {1, 0}},
      {"subtract(u8[1](values=[1]), i8[1](values=[-128]))", i16, {1}, {129}},
      {"multiply(f16[2](values=[1.5,-2]), bf16[](values=[3]))", f32, {2}, {4.5, -6}},
      {"sum(i8[2,2](fill=constant(100)), axis=0, keepdims=true)", i64, {1, 2}, {200, 200}},
      {"sum(f16[3000,2](fill=ones), axis=0)", f16, {2}, {3000, 3000}},
      {"sum(f64[3](values=[1e30,1,-1e30]))", f64, {}, {1}},
      {"sum(f32[0,2], axis=0)", f32, {2}, {0, 0}},
      {"mean(f32[2,2,2](fill=iota), axis=[0,2])", f32, {2}, {2.5, 4.5}},
      {"l1_loss(f16[2,1](values=[1,5]), f32[2](values=[2,3]))", f32, {}, {2}},
      {"l1_loss(f32[2](values=[1,5]), f32[2](values=[2,3]), reduction=none)", f32, {2}, {1, 2}},
      {"rrelu(f32[2](values=[-8,3]), lower=0.25, upper=0.5)", f32, {2}, {-3, 3}},
      {"abs(i8[2](values=[-128,-3]))", i8, {2}, {-128, 3}},
      {"neg(u8[1](values=[1]))", u8, {1}, {255}},
      {"sign(f32[3](values=[-0.1,0,9]))", f32, {3}, {-1, 0, 1}},
      {"square(i8[1](values=[12]))", i8, {1}, {-112}},
      {"reciprocal(i32[1](values=[-4]))", f32, {1}, {-0.25}},
      {"round(f32[4](values=[0.5,1.5,2.5,-2.6]))", f32, {4}, {0, 2, 2, -3}},
      {"floor(f32[2](values=[-1.5,1.5]))", f32, {2}, {-2, 1}},
      {"ceil(f32[2](values=[-1.5,1.5]))", f32, {2}, {-1, 2}},
      {"trunc(f32[2](values=[-1.5,1.5]))", f32, {2}, {-1, 1}},
      {"nan_to_num(f16[3](values=[nan,inf,-inf]), neginf=-9)", f16, {3}, {0, 65504, -9}},
      {"logit(f32[1](values=[0.5]))", f32, {1}, {0}},
      {"isfinite(f32[3](values=[1,inf,nan]))", boolean, {3}, {1, 0, 0}},
      {"bitwise_not(bool[2](values=[0,1]))", boolean, {2}, {1, 0}},
      {"relu6(f32[3](values=[-1,2,7]))", f32, {3}, {0, 2, 6}},
      {"hardtanh(f32[3](values=[-3,0.5,3]), max=2)", f32, {3}, {-1, 0.5, 2}},
      {"hardswish(f64[3](values=[-4,0,4]))", f64, {3}, {0, 0, 4}},
      {"prelu(f32[1,2,2](fill=constant(-4)), f32[2](values=[0.5,2]))",
       f32,
       {1, 2, 2},
       {-2, -2, -8, -8}},
      {"softplus(f32[1](values=[11]), beta=2)", f32, {1}, {11}},
      {"subtract(1, f16[2](values=[3,0.5]))", f16, {2}, {-2, 0.5}},
      {"multiply(i8[1](values=[3]), 0.5)", f32, {1}, {1.5}},
      {"floor_divide(i32[2](values=[-7,7]), i32[2](values=[2,-2]))", i32, {2}, {-4, -4}},
      {"remainder(f32[2](values=[-7,7]), f32[2](values=[2,-2]))", f32, {2}, {1, -1}},
      {"pow(i32[2](values=[-2,0]), i32[2](values=[5,0]))", i32, {2}, {-32, 1}},
      {"fmax(f32[2](values=[nan,1]), f32[2](values=[2,nan]))", f32, {2}, {2, 1}},
      {"copysign(f32[1](values=[3]), f32[1](values=[-0.0]))", f32, {1}, {-3}},
      {"hypot(f32[1](values=[3]), 4)", f32, {1}, {5}},
      {"isclose(f32[2](values=[1,2]), f32[2](values=[2,1]), rtol=0.6, atol=0)",
       boolean,
       {2},
       {1, 0}},
      {"not_equal(f32[1](values=[nan]), nan)", boolean, {1}, {1}},
      {"logical_xor(f32[2](values=[0.5,0]), i8[2](values=[2,2]))", boolean, {2}, {0, 1}},
      {"shift_right(i8[1](values=[-7]), 1)", i8, {1}, {-4}},
      {"clamp(i32[2](values=[0,9]), min=5, max=2)", i32, {2}, {2, 2}},
      {"lerp(f32[1](values=[2]), 10, 0.25)", f32, {1}, {4}},
      {"masked_fill(i8[2,2](fill=iota), bool[2](values=[0,1]), value=9)", i8, {2, 2}, {0, 9, 2, 9}},
      {"masked_scatter(i8[3](fill=zeros), bool[3](values=[1,0,1]), i8[3](values=[7,8,9]))",
       i8,
       {3},
       {7, 0, 8}},
      {"count_nonzero(f32[2,2](values=[nan,-0.0,1,1]), axis=1)", i64, {2}, {1, 2}},
      {"unique(i8[2,2](values=[3,-1,3,0]))", i8, {3}, {-1, 0, 3}},
      {"bincount(u8[3](values=[2,0,2]), minlength=4)", i64, {4}, {1, 0, 2, 0}},
      {"searchsorted(i8[3](values=[1,2,2]), i8[2](values=[2,0]), right=true)", i64, {2}, {3, 0}},
      {"prod(i8[3](values=[100,-2,3]))", i64, {}, {-600}},
      {"argmax(f32[2,2](values=[1,5,5,0], layout=transposed))", i64, {}, {1}},
      {"argmin(f32[3](values=[0,nan,nan]))", i64, {}, {1}},
      {"all(f32[2,0], axis=1)", boolean, {2}, {1, 1}},
      {"var(f32[4](values=[1,3,5,7]))", f32, {}, {5}},
      {"std(f32[3](values=[1,3,5]), correction=1)", f32, {}, {2}},
      {"logsumexp(f32[2](values=[-inf,3]))", f32, {}, {3}},
      {"vector_norm(f32[2](values=[3,-4]))", f32, {}, {5}},
      {"vector_norm(f32[2](values=[4,-9]), ord=0.5)", f32, {}, {25}},
      {"vector_norm(f32[2](values=[3,-4]), ord=-inf)", f32, {}, {3}},
      {"median(i8[4](values=[4,1,3,2]))", i8, {}, {2}},
      {"cumsum(bool[2,2](fill=ones), axis=0)", i64, {2, 2}, {1, 1, 2, 2}},
      {"cumprod(f32[3](values=[2,-3,0.5]), axis=0)", f32, {3}, {2, -6, -3}},
      {"cummax(i8[3](values=[1,3,2]), axis=0)", i8, {3}, {1, 3, 3}},
      {"argsort(f32[4](values=[2,nan,2,1]), descending=true)", i64, {4}, {1, 0, 2, 3}},
      {"topk(i8[4](values=[4,1,3,2]), k=2, largest=false)", i8, {2}, {1, 2}},
      {"arange(start=5, stop=0, step=-2)", i64, {3}, {5, 3, 1}},
      {"linspace(start=1, stop=2, count=3)", f32, {3}, {1, 1.5, 2}},
      {"eye(rows=2, columns=3, k=1, dtype=i8)", i8, {2, 3}, {0, 1, 0, 0, 0, 1}},
      {"stack(i8[2](values=[1,2]), i8[2](values=[3,4]), axis=1)", i8, {2, 2}, {1, 3, 2, 4}},
      {"repeat_interleave(i8[2,1](fill=iota), repeats=2)", i8, {4}, {0, 0, 1, 1}},
      {"flip(i8[2,2](fill=iota), axis=0)", i8, {2, 2}, {2, 3, 0, 1}},
      {"roll(i8[2,2](fill=iota), shift=1)", i8, {2, 2}, {3, 0, 1, 2}},
      {"pad(i8[3](fill=iota), pad=[2,1], mode=reflect)", i8, {6}, {2, 1, 0, 1, 2, 1}},
      {"diagonal(i8[2,3](fill=iota), offset=1)", i8, {2}, {1, 5}},
      {"take_along_axis(i8[2,2](fill=iota), i64[2,1](values=[-1,0]), axis=1)", i8, {2, 1}, {1, 2}},
      {"index_add(i8[2](fill=ones), i64[3](values=[1,1,0]), i8[3](values=[2,3,4]), axis=0)",
       i8,
       {2},
       {5, 6}},
      {"one_hot(i64[2](values=[2,0]), classes=3)", i64, {2, 3}, {0, 0, 1, 1, 0, 0}},
      {"embedding(i8[2,2](fill=iota), i64[1,1](values=[1]))", i8, {1, 1, 2}, {2, 3}},
      {"linear(f32[2](values=[1,2]), f32[2,2](values=[1,2,3,4]), f32[2](values=[10,20]))",
       f32,
       {2},
       {15, 31}},
      {"conv1d(f32[1,1,4](fill=iota), f32[1,1,2](values=[1,10]), dilation=2)",
       f32,
       {1, 1, 2},
       {20, 31}},
      {"max_pool2d(f32[1,1,1,4](values=[9,1,2,3]), kernel_size=[1,2], stride=1, padding=[0,1], "
       "dilation=2)",
       f32,
       {1, 1, 1, 4},
       {1, 9, 3, 2}},
      {"avg_pool2d(f32[1,1,2,2](fill=iota), kernel_size=2, divisor_override=3)",
       f32,
       {1, 1, 1, 1},
       {2}},
      {"adaptive_avg_pool2d(f32[1,1,1,3](values=[0,2,6]), output_size=[1,2])",
       f32,
       {1, 1, 1, 2},
       {1, 4}},
      {"interpolate(f32[1,1,1,2](values=[0,4]), size=[1,4], mode=bilinear)",
       f32,
       {1, 1, 1, 4},
       {0, 1, 3, 4}},
      {"rms_norm(f32[4](values=[4,0,0,0]), f32[4](fill=constant(3)), eps=0)",
       f32,
       {4},
       {6, 0, 0, 0}},
      {"attention(f32[2,1,1](fill=zeros), f32[1,3,1], f32[1,3,1](values=[1,2,4]), "
       "f32[2,1,3](values=[0,0,-inf,-inf,0,0]))",
       f32,
       {2, 1, 1},
       {1.5, 3}},
      {"mse_loss(f32[2](values=[1,5]), f32[2](values=[2,2]))", f32, {}, {5}},
      {"smooth_l1_loss(f32[2](values=[1,5]), 0, beta=2, reduction=none)", f32, {2}, {0.25, 4}},
      {"binary_cross_entropy(f32[2](values=[0,1]), 1, reduction=none)", f32, {2}, {100, 0}},
      {"cross_entropy(f32[2,2](values=[0,-1000,0,-1000]), i64[2](values=[1,0]), "
       "f32[2](values=[3,1]))",
       f32,
       {},
       {250}},
      {"cross_entropy(f32[2](values=[0,-1000]), i64[](values=[0]), label_smoothing=0.5)",
       f32,
       {},
       {250}},
  };
  for (const Example& example : examples) {
    INFO(example.text);
    const reference::Output output = expect(example.text).at(0);
    CHECK(output.dtype == example.dtype);
    CHECK(output.shape == example.shape);
    CHECK(values_of(output) == example.values);
  }
  CHECK(std::isnan(values_of(expect("mean(f32[0])").at(0)).at(0)));
}

TEST_CASE("Invalid calls are told apart, with their reason") {
  for (const auto& [text, reason] : std::vector<std::pair<std::string, std::string>>{
           {"add(f32[2], f32[3])", "do not broadcast"},
           {"subtract(bool[2], f32[2])", "does not take bool"},
           {"mean(i32[2])", "does not take i32"},
           {"sum(f32[2,2], axis=[1,-1])", "named twice"},
           {"sum(f32[], axis=0)", "out of range"},
           {"split(i64[168,2], sections=[84])", "add up to 84, not 168"},
           {"split(f32[5], count=2)", "does not divide"},
           {"split(f32[5], sections=[-1,-1])", "only one"},
           {"reshape(f32[0], shape=[0,-1])", "any size"},
           {"full(shape=[1], value=256, dtype=u8)", "does not fit"},
           {"where(f32[1], f32[1], f32[1])", "for condition"},
           {"nonzero(f32[], as_tuple=true)", "at least one axis"},
           {"slice(f32[3], starts=[0], stops=[1], steps=[0])", "step is 0"}}) {
    INFO(text);
    CHECK_THROWS_AS(expect(text), reference::InvalidCall);
    CHECK_THROWS_WITH(expect(text), has(reason));
  }
  CHECK_THROWS_AS(expect("tile(f32[1000000], reps=[1000000000000])"), reference::BeyondLimits);
}

TEST_CASE("Promotion is symmetric, and floats win over integers") {
  for (const DtypeInfo& a : dtypes) {
    for (const DtypeInfo& b : dtypes)
      CHECK(reference::promote(a.dtype, b.dtype) == reference::promote(b.dtype, a.dtype));
    CHECK(reference::promote(a.dtype, Dtype::boolean) == a.dtype);
  }
  CHECK(reference::promote(Dtype::i64, Dtype::f16) == Dtype::f16);
}

TEST_CASE("A reference yields any range of a huge output without making the rest") {
  const auto last = [](const char* text) {
    const reference::Tensor output = expect(text).at(0).exact.value();
    Word word = 0;
    output.read(output.count() - 1, {&word, 1});
    return word;
  };
  CHECK(last("add(i64[1000000,1](fill=iota), i64[1000000](fill=iota))") == 1999998);
  CHECK(last("tile(i64[7](fill=iota), reps=[100000000000])") == 6);
  CHECK(last("sum(i64[100000000000,2](fill=iota), axis=1)") == 399999999997);
}

}  // namespace lockstep::test
