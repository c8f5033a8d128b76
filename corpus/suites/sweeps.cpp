#include "corpus/suites/sweeps.hpp"

#include <algorithm>

#include "corpus/inputs/layout.hpp"
#include "corpus/suites/draft.hpp"
#include "corpus/suites/preview.hpp"

namespace lockstep::corpus {
namespace {

using reference::Op;

// The edges of rank and size, and shapes that public bug reports have named.
const std::vector<Shape>& small_shapes() {
  static const std::vector<Shape> shapes{{0},
                                         {1},
                                         {2},
                                         {3},
                                         {7},
                                         {1, 1},
                                         {2, 2},
                                         {3, 0},
                                         {1, 5},
                                         {5, 1},
                                         {6, 7},
                                         {1, 168},
                                         {33, 31},
                                         {64, 32},
                                         {2, 0, 3},
                                         {0, 0, 0},
                                         {1, 1, 1},
                                         {3, 1, 4},
                                         {8, 16, 4},
                                         {2, 3, 4, 5},
                                         {1, 3, 1, 33},
                                         {2, 3, 2, 3, 2},
                                         {3, 1, 2, 0, 2, 1},
                                         {2, 2, 3, 1, 2, 4},
                                         {2, 1, 2, 2, 3, 2, 2},
                                         {2, 2, 2, 2, 2, 2, 2, 2},
                                         {1, 1, 1, 1, 1, 1, 1, 1},
                                         {3, 1, 2, 1, 2, 3, 1, 2}};
  return shapes;
}

// Past the 65,535 blocks of a grid's y and z.
const std::vector<Shape>& long_axis_shapes() {
  static const std::vector<Shape> shapes{{65537, 2}, {2, 65537}};
  return shapes;
}

// Of many blocks, and past the threads of a whole grid.
const std::vector<Shape>& large_shapes() {
  static const std::vector<Shape> shapes{{8, 1635}, {3, 130, 67}, {1048579}};
  return shapes;
}

bool has_dtype_attribute(const Op& op) {
  using reference::Parameter;
  return std::ranges::count(op.parameters, Parameter::Kind::dtype, &Parameter::kind) > 0;
}

// Or exponentials, which are summed likewise.
bool takes_moments(const Op& op) {
  return !op.operands.empty() &&
         std::ranges::count(op.operands.front().fills, std::string_view("offset")) > 0;
}

// Extreme values may cancel so far that the bound exceeds the result. Such a case is drawn again.
// Only small ones are tried, since a large output is nearly never wholly blind.
template <class Draw>
std::string sighted(const Draw& draw) {
  for (int attempt = 0;; ++attempt) {
    const Draft draft = draw(attempt);
    const bool is_risky = std::ranges::any_of(draft.inputs, [](const Draft::Input& input) {
      return is_float(input.dtype) && (input.fill == "halfway" ||
                                       (input.fill != "random" && element_count(input.shape) <= 8));
    });
    if (!is_risky || attempt == 4 || preview(draft.step()) != Preview::blind) return draft.text();
  }
}

}  // namespace

void sweep_forms(const Op& op, std::span<const Shape> shapes, const TextSink& sink) {
  for (const Shape& shape : shapes) {
    const reference::Forms forms = forms_of(op, shape);
    const std::size_t repeats = std::max<std::size_t>(1, 6 / forms.size());
    for (const reference::Form& form : forms) {
      Chooser chooser(op, shape, form.attributes);
      for (std::size_t i = 0; i < repeats; ++i)
        sink(sighted([&](int /*attempt*/) { return Draft(op, shape, form, chooser); }));
    }
  }
}

void sweep_shapes(const Op& op, const TextSink& sink) {
  sweep_forms(op, small_shapes(), sink);
  for (std::int64_t power = 16; power <= (op.traits.is_costly ? 4096 : 65536); power *= 2) {
    for (const std::int64_t size : {power - 1, power, power + 1}) {
      for (const char* topic : {"one", "two"}) sink(valid_draft(op, {size}, topic).text());
    }
  }
  if (op.traits.is_costly) return sink(valid_draft(op, long_axis_shapes().front(), "").text());

  // Which axis goes to which dimension of the grid depends on the form, and on the path: so each
  // form comes once as drawn, and once as the plain f32 call that has a kernel of its own.
  for (const Shape& shape : long_axis_shapes()) {
    for (const reference::Form& form : forms_of(op, shape)) {
      Chooser chooser(op, shape, form.attributes);
      Draft draft(op, shape, form, chooser);
      sink(draft.text());
      if (op.takes(Dtype::f32)) draft.set_dtype(Dtype::f32);
      for (Draft::Input& input : draft.inputs) input.layout = "contiguous";
      sink(draft.text());
    }
  }
  for (const Shape& shape : large_shapes()) {
    for (const char* topic : {"one", "two"}) sink(valid_draft(op, shape, topic).text());
  }
}

void sweep_layouts(const Op& op, const TextSink& sink) {
  std::vector<std::string> layouts{"broadcast(-1)"};
  for (const LayoutKind& kind : layout_kinds()) layouts.emplace_back(kind.name);
  for (std::size_t operand = 0; operand < op.operands.size(); ++operand) {
    for (const std::string& layout : layouts) {
      for (const Dtype dtype : dtypes_of(op)) {
        const std::string topic = fmt::format("{} {} {}", operand, layout, name(dtype));
        const Shape shape = Chooser(topic).among(std::vector<Shape>{{9, 35}, {4, 6, 16}});
        Draft draft = valid_draft(op, shape, topic);
        draft.set_dtype(dtype);
        for (Draft::Input& input : draft.inputs) input.layout = "contiguous";
        if (operand < draft.inputs.size() && !draft.inputs[operand].shape.empty())
          draft.inputs[operand].layout = layout;
        sink(draft.text());
      }
    }
  }
}

void sweep_values(const Op& op, const TextSink& sink) {
  for (const char* fill : {"special", "vanishing", "halfway", "bits"}) {
    for (const Dtype dtype : dtypes_of(op)) {
      // In a long sum, one NaN would hide all else.
      for (Shape shape : {Shape{3}, Shape{2, 2}, Shape{701, 3}}) {
        sink(sighted([&](int attempt) {
          shape.front() += attempt;
          Draft draft = valid_draft(op, shape, fmt::format("{} {}", fill, name(dtype)));
          draft.set_dtype(dtype);
          for (Draft::Input* input : draft.data_inputs())
            input->fill = input->keeps_fill ? input->fill : fill;
          return draft;
        }));
      }
    }
  }
}

void sweep_extremes(const Op& op, const TextSink& sink) {
  for (const Dtype dtype : dtypes_of(op)) {
    const auto every_form = [&](const Shape& shape, const std::string& fill) {
      for (const reference::Form& form : forms_of(op, shape)) {
        Chooser chooser(op, shape, form.attributes + fill);
        Draft draft(op, shape, form, chooser);
        draft.set_dtype(dtype);
        const std::vector<Draft::Input*> data = draft.data_inputs();
        if (!data.empty() && !data.front()->keeps_fill) data.front()->fill = fill;
        sink(draft.text());
      }
    };
    every_form({3, 0}, "zeros");
    if (takes_moments(op)) every_form({5, 37}, "offset");
    every_form({2, 3}, is_float(dtype) ? "constant(-inf)"
                                       : fmt::format("constant({})", lowest_integer(dtype)));
    every_form({2, 3}, is_float(dtype) ? "constant(inf)"
                                       : fmt::format("constant({})", highest_integer(dtype)));
  }
}

void sweep_dtypes(const Op& op, const TextSink& sink) {
  for (const DtypeInfo& first : dtypes) {
    for (const DtypeInfo& second : dtypes) {
      Draft draft = valid_draft(op, {5, 53}, fmt::format("{} {}", first.name, second.name));
      draft.set_dtype(first.dtype);
      const std::vector<Draft::Input*> data = draft.data_inputs();
      if (data.size() > 1 && op.traits.broadcasts) {
        data.back()->dtype = second.dtype;
        if (first.dtype == second.dtype || (op.takes(first.dtype) && op.takes(second.dtype))) {
          sink(draft.text());
        }
      } else if (!data.empty() && has_dtype_attribute(op)) {
        draft.result_dtype = second.dtype;
        for (const char* fill : {"random", "special", "halfway"}) {
          data.front()->fill = fill;
          sink(draft.text());
        }
      } else if (first.dtype == second.dtype) {
        sink(draft.text());
      }
    }
  }
  for (std::size_t operand = 0; operand < op.operands.size(); ++operand) {
    if (op.operands[operand].role == reference::Operand::Role::data) continue;
    Draft draft = valid_draft(op, {6}, "a mask of floats");
    draft.inputs[operand].dtype = Dtype::f32;
    sink(draft.text());
  }
}

void sweep_broadcasts(const Op& op, const TextSink& sink) {
  if (!op.traits.broadcasts) return;
  const std::vector<std::pair<Shape, Shape>> pairs{
      {{4, 5}, {5}},
      {{4, 5}, {}},
      {{4, 1}, {1, 5}},
      {{300}, {1}},
      {{3, 1, 37}, {6, 1}},
      {{2, 1, 4, 1}, {3, 1, 5}},
      {{8, 1, 16, 16}, {8, 3, 16, 16}},
      {{0, 3}, {1, 3}},
      {{1}, {2, 0}},
      {{2, 1, 2, 1, 2, 1, 2, 1}, {2, 1, 2, 1, 2, 1, 2}},
      // These do not broadcast.
      {{4, 5}, {4}},
      {{2, 3}, {3, 2}},
      {{0}, {2}}};
  for (const auto& [common, odd] : pairs) {
    for (std::size_t operand = 0; operand < op.operands.size(); ++operand) {
      for (int repeat = 0; repeat < 4; ++repeat) {
        Draft draft =
            valid_draft(op, common, fmt::format("{} {} {}", bracketed(odd), operand, repeat));
        draft.inputs[operand].shape = odd;
        sink(draft.text());
      }
    }
  }
}

void sweep_long_sums(const Op& op, const TextSink& sink) {
  // These ops are costly, so they get just one row whose sum is past the largest f16.
  if (takes_moments(op)) {
    const Shape shape{70001};
    Chooser chooser(op, shape, "ones");
    Draft draft(op, shape, forms_of(op, shape).front(), chooser);
    draft.set_dtype(Dtype::f16);
    draft.inputs.front().fill = "ones";
    sink(draft.text());
  }
  if (!op.traits.accumulates || op.traits.is_costly) return;
  for (const Shape& shape : {Shape{3000, 115}, Shape{70001}, Shape{5, 4099}, Shape{1'048'579}}) {
    for (const reference::Form& form : forms_of(op, shape)) {
      Chooser chooser(op, shape, form.attributes);
      // Ones outgrow a narrow accumulator; sparse marks show a lost element in any dtype.
      for (const auto& [dtype, fill] :
           {std::pair(Dtype::f16, "ones"), {Dtype::bf16, "mask(0.002)"}, {Dtype::f32, "signs"}}) {
        Draft draft(op, shape, form, chooser);
        draft.set_dtype(dtype);
        for (Draft::Input& input : draft.inputs) input.fill = "zeros";
        draft.inputs.front().fill = fill;
        sink(draft.text());
      }
    }
  }
}

}  // namespace lockstep::corpus
