#include <numbers>

#include "simulator/instructions/float_modes.hpp"
#include "simulator/instructions/opcodes.hpp"
#include "simulator/instructions/types.hpp"

namespace lockstep::sim {
namespace {

template <class T, std::size_t>
using Repeat = T;

template <class T, class F, std::size_t... k>
LaneFunction float_lanes(std::index_sequence<k...> /*inputs*/) {
  return lanewise<T, Repeat<T, k>...>([](auto... in) { return canonical<T>(F()(in...)); });
}

void decode_with_modes(Decoder& decoder, Type type, LaneFunction lanes, std::size_t arity) {
  const int rounding = take_rounding(decoder);
  const bool flush = decoder.take("ftz");
  if (decoder.operand_count() != arity + 1) decoder.refuse();
  std::vector<Value> inputs;
  for (std::size_t operand = 1; operand <= arity; ++operand) {
    const Value input = decoder.read(operand, type);
    inputs.push_back(flush ? flushed(decoder, type, input) : input);
  }
  Value result = decoder.compute(lanes, inputs, Taint::any, rounding);
  if (flush) result = flushed(decoder, type, result);
  if (decoder.take("sat")) result = saturated(decoder, type, result);
  decoder.write(0, type, result);
}

template <std::size_t arity, class F>
void arithmetic(Decoder& decoder, F /*function*/) {
  const Type type = decoder.take_type();
  const LaneFunction lanes = with_float(decoder, type, []<class T>(T) {
    return float_lanes<T, F>(std::make_index_sequence<arity>());
  });
  decode_with_modes(decoder, type, lanes, arity);
}

// The hardware's tables are not public, so these give the nearest value instead.
template <class F>
void approximate(Decoder& decoder, F function) {
  decoder.take("approx");
  arithmetic<1>(decoder, function);
}

// To 36 bits, for a result in f32. Unlike libm's, it becomes vector code. The series is added in
// pairs, which need not wait for each other.
[[gnu::always_inline]] inline double two_to_the(float exponent) {
  const float above = -200 > exponent ? -200 : exponent;
  const double limited = 200 < above ? 200 : above;
  const double shifted = limited + (0x1.8p52 + 1023);  // its low bits are a biased whole number
  const double x = (limited - (shifted - (0x1.8p52 + 1023))) * std::numbers::ln2;
  const double square = x * x;
  const double fourth = square * square;
  const auto pair = [&](double factorial, int n) {
    return std::fma(x, 1 / (factorial * (n + 1)), 1 / factorial);
  };
  const double low = std::fma(pair(2, 2), square, x + 1);
  const double high = std::fma(pair(40320, 8), fourth, std::fma(pair(720, 6), square, pair(24, 4)));
  return std::fma(high, fourth, low) *
         std::bit_cast<double>(std::bit_cast<std::uint64_t>(shifted) << 52);
}

// A subnormal exponent gives 1 whether or not it is flushed.
void exponential(Decoder& decoder) {
  if (!decoder.take("ftz"))
    return approximate(decoder, [](auto a) { return two_to_the(static_cast<float>(a)); });
  approximate(decoder, [](auto a) {
    return flush_subnormal(static_cast<float>(two_to_the(static_cast<float>(a))));
  });
}

// These touch the sign bit only, even of a NaN.
template <class F>
void sign_change(Decoder& decoder, F function) {
  const Type type = decoder.take_type();
  const auto lanes =
      with_float(decoder, type, [=]<class T>(T) { return lanewise<T, T>(function); });
  decode_with_modes(decoder, type, lanes, 1);
}

void divide(Decoder& decoder) {
  if (decoder.take("approx")) {
    // A product with the reciprocal, which is 0 for divisors beyond 2^126.
    return arithmetic<2>(decoder, [](auto a, auto b) {
      return std::abs(b) > 0x1p126 ? a * flush_subnormal(1 / b) : a / b;
    });
  }
  decoder.take("full");
  arithmetic<2>(decoder, [](auto a, auto b) { return a / b; });
}

template <int sign>
void extreme(Decoder& decoder) {
  if (decoder.take("NaN")) {
    return arithmetic<2>(decoder, [](auto a, auto b) {
      return std::isunordered(a, b) ? a + b : sign * lesser(sign * a, sign * b);
    });
  }
  arithmetic<2>(decoder, [](auto a, auto b) { return sign * lesser(sign * a, sign * b); });
}

// Each `expf` has one, and setting the processor's rounding mode would take longer than the rest.
[[LOCKSTEP_WIDE]] void fuse_downward(Row* out, const Row* file, const Slot* in) {
  for (int half = 0; half < 2; ++half) {
    const auto* a = reinterpret_cast<const __m512*>(file + in[0]) + half;
    const auto* b = reinterpret_cast<const __m512*>(file + in[1]) + half;
    const auto* c = reinterpret_cast<const __m512*>(file + in[2]) + half;
    const __m512 result =
        _mm512_fmadd_round_ps(*a, *b, *c, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC);
    reinterpret_cast<__m512*>(out)[half] = _mm512_mask_mov_ps(
        result, _mm512_cmpunord_ps_mask(result, result), _mm512_set1_ps(canonical(NAN)));
  }
}

void fused(Decoder& decoder) {
  if (has_wide_vectors && decoder.peek_type() == ptx::f32 && decoder.take("rm"))
    return decode_with_modes(decoder, decoder.take_type(), {fuse_downward, false}, 3);
  arithmetic<3>(decoder, [](auto a, auto b, auto c) { return std::fma(a, b, c); });
}

void copy_sign(Decoder& decoder) {
  const Type type = decoder.take_type();
  const LaneFunction lanes = with_float(decoder, type, []<class T>(T) {
    return lanewise<T, T, T>([](T sign, T magnitude) { return std::copysign(magnitude, sign); });
  });
  decoder.assign(type, lanes, {type, type});
}

}  // namespace

Opcodes float_opcodes() {
  return {
      {"add", [](Decoder& d) { arithmetic<2>(d, [](auto a, auto b) { return a + b; }); }},
      {"sub", [](Decoder& d) { arithmetic<2>(d, [](auto a, auto b) { return a - b; }); }},
      {"mul", [](Decoder& d) { arithmetic<2>(d, [](auto a, auto b) { return a * b; }); }},
      {"div", divide},
      {"fma", fused},
      {"mad", fused},
      {"min", extreme<1>},
      {"max", extreme<-1>},
      {"abs", [](Decoder& d) { sign_change(d, [](auto a) { return std::abs(a); }); }},
      {"neg", [](Decoder& d) { sign_change(d, [](auto a) { return -a; }); }},
      {"copysign", copy_sign},
      {"rcp", [](Decoder& d) { approximate(d, [](auto a) { return 1 / a; }); }},
      {"sqrt", [](Decoder& d) { approximate(d, [](auto a) { return std::sqrt(a); }); }},
      {"rsqrt", [](Decoder& d) { approximate(d, [](double a) { return 1 / std::sqrt(a); }); }},
      {"ex2", exponential},
      {"lg2", [](Decoder& d) { approximate(d, [](double a) { return std::log2(a); }); }},
      {"sin", [](Decoder& d) { approximate(d, [](double a) { return std::sin(a); }); }},
      {"cos", [](Decoder& d) { approximate(d, [](double a) { return std::cos(a); }); }},
      {"tanh", [](Decoder& d) { approximate(d, [](double a) { return std::tanh(a); }); }},
  };
}

}  // namespace lockstep::sim
