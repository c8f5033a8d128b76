#include "checker/report/driver.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "checker/judge/accuracy.hpp"
#include "checker/report/text.hpp"
#include "checker/report/wording.hpp"
#include "checker/shrink/recorded.hpp"
#include "checker/system/files.hpp"
#include "corpus/editing/tensors.hpp"
#include "corpus/inputs/layout.hpp"
#include "corpus/inputs/npy.hpp"
#include "corpus/language/parser.hpp"
#include "corpus/suites/preview.hpp"

namespace lockstep::checker {
namespace {

namespace fs = std::filesystem;
using reference::Output;
using reference::Tensor;

// Only plain ASCII stands for itself, and no `?`, which could start a trigraph.
std::string string_literal(std::string_view text) {
  std::string literal = "\"";
  for (const unsigned char byte : text) {
    const bool is_plain = byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\' && byte != '?';
    literal += is_plain ? std::string(1, static_cast<char>(byte)) : fmt::format("\\{:03o}", byte);
  }
  return literal + '"';
}

std::string dtype_source(std::optional<Dtype> dtype) {
  if (!dtype) return "{}";
  const DLDataTypeCode code = info(*dtype).code;
  return fmt::format("{{{}, {}, 1}}",
                     code == kDLBool     ? "kDLBool"
                     : code == kDLBfloat ? "kDLBfloat"
                     : code == kDLFloat  ? "kDLFloat"
                     : code == kDLInt    ? "kDLInt"
                                         : "kDLUInt",
                     8 * size_of(*dtype));
}

// The lowest integer has no literal of its own.
std::string integer_source(std::int64_t integer) {
  return integer == INT64_MIN ? "INT64_MIN" : fmt::to_string(integer);
}

std::string list_source(std::span<const std::int64_t> list) {
  std::vector<std::string> parts;
  for (const std::int64_t integer : list) parts.push_back(integer_source(integer));
  return fmt::format("{{{}}}", fmt::join(parts, ", "));
}

std::string real_source(double real) {
  if (std::isnan(real)) return "NAN";
  if (std::isinf(real)) return real > 0 ? "HUGE_VAL" : "-HUGE_VAL";
  return fmt::format("{:#}", real);
}

// The fields of a LockstepAttribute after its name.
struct AttributeSource {
  std::string list_name;

  std::string operator()(std::monostate /*none*/) const { return "LOCKSTEP_NONE"; }
  std::string operator()(bool flag) const { return fmt::format("LOCKSTEP_BOOL, {{}}, {:d}", flag); }
  std::string operator()(Dtype dtype) const { return "LOCKSTEP_DTYPE, " + dtype_source(dtype); }
  std::string operator()(double real) const { return "LOCKSTEP_REAL, {}, 0, " + real_source(real); }
  std::string operator()(std::int64_t integer) const {
    return fmt::format("LOCKSTEP_INTEGER, {{}}, {}, {}", integer_source(integer),
                       real_source(static_cast<double>(integer)));
  }
  std::string operator()(const reference::Integers& /*list*/) const {
    return fmt::format("LOCKSTEP_INTEGERS, {{}}, 0, 0, {0}.data(), {0}.size()", list_name);
  }
  std::string operator()(const std::string& word) const {
    return "LOCKSTEP_TEXT, {}, 0, 0, nullptr, 0, " + string_literal(word);
  }
};

std::string attributes_source(const corpus::Step& step) {
  std::string source;
  for (std::size_t i = 0; i < step.attributes.size(); ++i) {
    const std::string list_name = fmt::format("list_{}", i);
    if (const auto* list = std::get_if<reference::Integers>(&step.attributes[i]))
      source += fmt::format("  const Sizes {}{};\n", list_name, list_source(*list));
    source += fmt::format("  call.attributes.push_back({{{}, {}}});\n",
                          string_literal(step.op->parameters[i].name),
                          std::visit(AttributeSource{list_name}, step.attributes[i]));
  }
  return source;
}

// One end of the values that are right for each element; NaN where only its own bits are.
Tensor limit_of(const Output& output, double side) {
  return Tensor::from_ranges(Dtype::f64, output.shape, [=](Range range, std::span<Word> out) {
    std::vector<double> value(range.count);
    std::vector<double> bound(range.count);
    if (output.exact) {
      output.undefined->read(range.first, out);
    } else {
      output.estimate(range, value, bound);
    }
    for (std::int64_t i = 0; i < range.count; ++i) {
      double limit = NAN;
      if (output.exact ? out[i] != 0 : bound[i] == HUGE_VAL) {
        limit = side * HUGE_VAL;
      } else if (!output.exact && is_float(output.dtype) &&
                 (bound[i] > 0 || output.zero_sign_is_free)) {
        limit = to_real(output.dtype, from_real(output.dtype, value[i] + side * bound[i]));
      }
      out[i] = std::bit_cast<Word>(limit);
    }
  });
}

std::string write_output(const fs::path& folder, const Output& output, std::size_t position) {
  const auto write = [&](const char* kind, const Tensor& tensor) {
    corpus::write_npy(folder / fmt::format("{}_{}.npy", kind, position), tensor);
  };
  write("expected", corpus::true_values(output));
  const bool has_range = !output.exact || output.undefined;
  if (has_range) {
    write("lowest", limit_of(output, -1));
    write("highest", limit_of(output, 1));
  }
  return fmt::format(
      "{}  call.outputs.push_back({{{}, {}, {}, {}}});\n",
      output.property
          ? "  // Lockstep also judges this output as a whole, which the driver does not.\n"
          : "",
      dtype_source(output.dtype), list_source(output.shape), has_range, !output.exact);
}

std::string write_input(const fs::path& folder, const corpus::TensorSpec& spec,
                        const Tensor& values, std::size_t position) {
  corpus::write_npy(folder / fmt::format("input_{}.npy", position), values);
  const View view = corpus::memory_view(spec);
  return fmt::format("  call.inputs.push_back({{{}, {}, {}, {}, {}}});\n", dtype_source(spec.dtype),
                     list_source(view.shape), list_source(view.strides), view.offset,
                     corpus::StorageOrder(view).extent());
}

void copy_headers(const fs::path& folder) {
  for (const char* name : {"dlpack/dlpack.h", "lockstep/target.h", "lockstep/call.hpp",
                           "lockstep/lockstep.hpp", "lockstep/replay.hpp"}) {
    fs::create_directories((folder / name).parent_path());
    write_file(folder / name, read_file(library_folder() / "include" / name));
  }
}

// What others wrote goes into string literals only, since a comment can be made to end.
std::string driver_source(const db::Run& run, const db::Entry& entry, const std::string& body) {
  return fmt::format(
      R"(// Written by Lockstep. Compile it in this folder with the target's sources or library, as in
//   nvcc -arch=native -I. driver.cu ../my_kernel.cu -o driver && ./driver
// It exits 0 if the call is right, 1 if it is wrong, and 2 if it could not be checked.
#include <lockstep/replay.hpp>

int main(int argc, char** argv) {{
  using namespace lockstep::replay;
  std::puts({});
  std::puts({});

  Case call{{}};
{}  return run(call, argc, argv);
}}
)",
      string_literal(printable(entry.case_text)),
      string_literal(
          printable(fmt::format("Lockstep found on {}: {}", device_text(run.provenance.device),
                                entry.result.findings.empty() ? "pass" : detail_of(entry.result)))),
      body);
}

}  // namespace

void write_driver(const fs::path& folder, const db::Run& run, const db::Entry& entry,
                  const std::string& config) {
  if (run.provenance.toolchain.is_framework())
    throw std::runtime_error("--driver is for kernels: a framework's case takes --script");
  TargetRequest request{.target = "", .config = config};
  // The declarations are the same where the run's GPU is not at hand.
  RunOptions options{.device = run.provenance.device.name.starts_with("gpu") ? "auto" : ""};
  recall(run, request, options);
  const PreparedTarget prepared = prepare_target(request);
  if (!prepared.source) throw std::runtime_error(prepared.build_error);
  const Target target =
      Target::load(std::get<TargetFile>(*prepared.source), DeviceChoice::parse(options.device));
  const corpus::Catalog& catalog = target.catalog;

  const corpus::Case whole = corpus::parse_case(entry.case_text, 0, catalog.own_ops());
  const std::size_t at = std::clamp<std::size_t>(entry.result.step, 1, whole.steps.size()) - 1;
  const corpus::Step& step = whole.steps[at];
  const auto named = corpus::values_before(whole, at, max_elements);
  if (!named)
    throw std::runtime_error("the reference cannot replay the steps before the wrong one");
  const std::vector<Tensor> inputs = corpus::inputs_of(step, *named);
  std::vector<corpus::TensorSpec> specs;
  for (const corpus::Argument& argument : step.arguments) {
    const auto* spec = std::get_if<corpus::TensorSpec>(&argument);
    const Tensor& values = inputs[specs.size()];
    specs.push_back(spec != nullptr ? *spec : corpus::plain_tensor(values.dtype(), values.shape()));
  }
  const std::span<const std::size_t> positions = catalog.positions_of(*step.op);
  const auto declared = std::ranges::find_if(positions, [&](std::size_t position) {
    return catalog.declarations()[position].exclusion(specs, step.attributes) == nullptr;
  });
  if (declared == positions.end())
    throw std::runtime_error("the target does not declare this call");
  std::optional<reference::Outputs> outputs = corpus::outputs_of(step, *named);
  if (!outputs && entry.result.verdict() == Verdict::skipped)
    throw std::runtime_error("the case was skipped: " + printable(detail_of(entry.result)));

  copy_headers(folder);
  std::string body = fmt::format(
      "  call.declaration = {};\n  call.op = {};\n  call.device = {};\n  call.dtype = {};\n"
      "  call.is_valid = {};\n",
      string_literal(target.declarations[*declared]), string_literal(step.op->name),
      run.provenance.device.name == "cpu" ? "kDLCPU" : "kDLCUDA",
      dtype_source(corpus::leading_dtype(*step.op, specs, step.attributes)), outputs.has_value());
  if (at > 0)
    body += fmt::format("  // Step {}, on what the reference gives for those before.\n", at + 1);
  for (std::size_t i = 0; i < inputs.size(); ++i)
    body += write_input(folder, specs[i], inputs[i], i);
  body += attributes_source(step);
  if (outputs) {
    for (const Accuracy& accuracy :
         Accuracy::parse_all(options.selection.accuracies, catalog.own_ops()))
      accuracy.apply(*step.op, *outputs);
    for (std::size_t i = 0; i < outputs->size(); ++i)
      body += write_output(folder, (*outputs)[i], i);
  }
  write_file(folder / "driver.cu", driver_source(run, entry, body));
}

}  // namespace lockstep::checker
