// Rules for attributes, dtypes and the values of inputs.
#include "corpus/paddle/rules/rule.hpp"
#include "reference/support/rules.hpp"

namespace lockstep::corpus::paddle {
namespace {

double real(const Value& value) { return real_of(value.number()); }

// The dtype that Paddle gives a Python number, or the widest among a list's.
Dtype natural_dtype(const Builder& builder, const Value& value) {
  if (value.is_tensor()) return builder.dtype(value);
  if (value.is(Value::Kind::flag)) return Dtype::boolean;
  if (!value.is_list()) return value.is_whole() ? Dtype::i64 : Dtype::f32;
  Dtype widest = Dtype::boolean;
  for (const Value& item : value.items) {
    if (!item.is_none()) widest = reference::promote(widest, natural_dtype(builder, item));
  }
  return widest;
}

// To(x, dtype): a tensor or a number in that dtype, or in its own for None.
Value to(Builder& builder, const Values& a) {
  const Dtype dtype = a[1].is_none() ? natural_dtype(builder, a[0]) : a[1].dtype();
  return a[0].is_number() ? builder.scalar(dtype, a[0]) : builder.cast(a[0], dtype);
}

// Narrowed(total, dtype): our totals of integers are i64, where Paddle's have the dtype asked for.
Value narrowed(Builder& builder, const Values& a) {
  if (a[1].is_none() || is_float(a[1].dtype()) || a[1].dtype() == Dtype::i64) return a[0];
  return builder.cast(a[0], a[1].dtype());
}

// Chosen(attribute, low, high): tensors in the attribute get values from that range.
Value chosen(Builder& builder, const Values& a) {
  if (!a[0].is_tensor() && !a[0].is_list()) return a[0];
  const Integers all = builder.choose(
      a[0], [&](std::size_t /*position*/) { return builder.draw(a[1].integer(), a[2].integer()); });
  Value result = a[0].is_tensor() && all.size() == 1 ? Value::of(all.front()) : Value::of(all);
  result.origin = a[0].origin;
  return result;
}

// Axes(x, axis): to Paddle an empty list means all axes, and a tensor without any has axis 0 or -1.
Value axes(Builder& builder, const Values& a) {
  if (a[1].is_none() || a[1].elements().empty()) return {};
  const Integers given = a[1].integers();
  return builder.rank(a[0]) == 0 && (given == Integers{0} || given == Integers{-1}) ? Value()
                                                                                    : a[1];
}

// Fill(kind, tensors...)
Value fill(Builder& builder, const Values& a) {
  for (const Value& x : std::span(a).subspan(1)) builder.fill(x, a[0].text);
  return {};
}

// Between(low, high, tensors...): whole numbers in that range.
Value between(Builder& builder, const Values& a) {
  for (const Value& x : std::span(a).subspan(2))
    builder.fill_integers(x, a[0].integer(), a[1].integer());
  return {};
}

// Reduced(x, reduction), for a loss.
Value reduced(Builder& builder, const Values& a) {
  const std::string how = a[1].word();
  a[1].require(how == "none" || how == "mean" || how == "sum");
  return how == "none" ? a[0] : builder.call(how, {a[0]});
}

// Folded(op, tensors): the first two combined, then the third, and so on.
Value folded(Builder& builder, const Values& a) {
  const std::span<const Value> all = a[1].elements();
  a[1].require(!all.empty());
  Value total = all.front();
  for (const Value& next : all.subspan(1)) total = builder.call(a[0].text, {total, next});
  return total;
}

}  // namespace

Rules value_rules() {
  return {
      {"To", to},
      {"Narrowed", narrowed},
      {"Chosen", chosen},
      {"Fill", fill},
      {"Between", between},
      {"Reduced", reduced},
      {"Folded", folded},
      {"DtypeOf", [](Builder& b, const Values& a) { return Value::of(natural_dtype(b, a[0])); }},
      {"Or", [](Builder&, const Values& a) { return a[0].is_none() ? a[1] : a[0]; }},
      {"Minus", [](Builder&, const Values& a) { return Value::of_real(real(a[0]) - real(a[1])); }},
      {"Axes", axes},
      // Indices(index, count): the index, with values below the count.
      {"Indices",
       [](Builder& b, const Values& a) {
         a[0].require(!is_float(b.dtype(a[0])));
         b.fill_integers(a[0], 0, std::max<std::int64_t>(a[1].integer(), 1) - 1);
         return a[0];
       }},
      // Equal(a, b, argument): skips the line for that argument unless they are.
      {"Equal",
       [](Builder&, const Values& a) {
         a[2].require(a[0].equals(a[1]));
         return Value();
       }},
  };
}

}  // namespace lockstep::corpus::paddle
