// Short chains of ops that optimisers fold, fuse or reorder. Buffers are a graph's constants.
#include "corpus/suites/sweeps.hpp"

namespace lockstep::corpus {
namespace {

// {x} is a matrix, {image} an image and {t} the dtype.
constexpr const char* chains[] = {
    "y = pad({image}, pad=[1,1,1,1]); max_pool2d(y, kernel_size=3, stride=1)",
    "y=pad({image},pad=[1,1,1,1]); avg_pool2d(y,kernel_size=3,padding=1,count_include_pad=false)",
    "y = pad({image}, pad=[1,1,1,1]); avg_pool2d(y, kernel_size=2, count_include_pad=false)",
    "buffer w = {t}[3,2,3,3]; y = pad({image}, pad=[1,0,2,1]); conv2d(y, w)",
    "buffer w = {t}[3,2,2,2]; y = conv2d({image}, w); relu(y)",
    "buffer w = {t}[3,2,2,2]; buffer b = {t}[3,1,1]; y = conv2d({image}, w); add(y, b)",
    "y = relu({image}); max_pool2d(y, kernel_size=2)",
    "buffer w = {t}[6,5]; buffer b = {t}[5]; y = matmul({x}, w); z = add(y, b); gelu(z)",
    "y = transpose({x}); matmul(y, {t}[4,3])",
    "y = transpose({image}, axes=[0,2,3,1]); z = relu(y); transpose(z, axes=[0,3,2,1])",
    "y = transpose({image}, axes=[0,2,3,1]); sum(y, axis=1)",
    "y = reshape({x}, shape=[2,12]); reshape(y, shape=[-1,3])",
    "y = cast({x}, dtype=f16); cast(y, dtype=f32)",
    "y = cast({x}, dtype=bool); cast(y, dtype={t})",
    "y = relu({x}); clamp(y, min=-1, max=6)",
    "y = clamp({x}, min=2, max=3); clamp(y, min=-1, max=1)",
    "y = neg({x}); z = neg(y); abs(z)",
    "y = sqrt({x}); reciprocal(y)",
    "y = softmax({x}); log(y)",
    "y = neg({x}); z = sigmoid(y); multiply(y, z)",
    "y = abs({x}); subtract(y, y)",
    "y = abs({x}); divide(y, y)",
    "buffer zero = {t}[](fill=zeros); y = multiply({x}, zero); neg(y)",
    "buffer zero = {t}[2,1,1](fill=zeros); y = add({x}, zero); neg(y)",
    "buffer one = {t}[](fill=ones); y = divide(one, {x}); multiply(y, {t}[4,6])",
    "y = less({x}, {t}[6]); z = logical_not(y); where(z, {t}[4,6], {t}[6])",
    "y = slice({x}, starts=1, stops=6, axes=1, steps=2); slice(y, starts=1, stops=9, axes=1)",
    "y = concat({x}, {t}[4,2], axis=1); split(y, count=2, axis=1)",
    "a, b = split({x}, count=2, axis=1); concat(b, a, axis=1)",
    "y = flip({x}, axis=1); roll(y, shift=1, axis=1)",
    "y = sum({image}, axis=2); mean(y, axis=-1)",
    "buffer w = {t}[6]; y = add({x}, {t}[4,6]); layer_norm(y, w)",
    "y = nonzero({x}); split(y, count=2, axis=1)",
    "rows, columns = nonzero({x}, as_tuple=true)",
    "buffer unread = {t}[3]; relu({x})",
    "buffer unread = i64[2]; buffer w = {t}[5,6]; linear({x}, w)",
};

}  // namespace

void generate_chains(const TextSink& sink) {
  for (const char* chain : chains) {
    for (const auto& [dtype, fill] : {std::pair("f32", "random"),
                                      {"f32", "special"},
                                      {"f32", "constant(-1)"},
                                      {"f16", "random"}}) {
      sink(fmt::format(fmt::runtime(chain), fmt::arg("t", dtype),
                       fmt::arg("x", fmt::format("{}[4,6](fill={})", dtype, fill)),
                       fmt::arg("image", fmt::format("{}[1,2,4,4](fill={})", dtype, fill))));
    }
  }
}

}  // namespace lockstep::corpus
