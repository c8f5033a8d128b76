#pragma once

#include <map>

#include "checker/device/target.hpp"
#include "checker/judge/accuracy.hpp"
#include "checker/judge/invocation.hpp"
#include "checker/judge/rehearsal.hpp"
#include "core/hash.hpp"

namespace lockstep::checker {

// Learns what a judge is about to do, in case the process does not survive it.
class Witness {
 public:
  virtual ~Witness() = default;
  virtual void starts_step(const Result& so_far) = 0;
  virtual void enters_target(std::int64_t elements) = 0;
  virtual void leaves_target() = 0;

  // How many the case may use.
  [[nodiscard]] virtual int threads() const = 0;

  // For the simulator to show that a long call is getting somewhere.
  virtual std::uint64_t& progress() = 0;
};

// Runs cases on a target and on the reference, and compares them.
class Judge {
 public:
  Judge(const Target& target, std::int64_t chunk, std::span<const Accuracy> accuracies,
        Witness& witness)
      : target_(target), chunk_(chunk), accuracies_(accuracies), witness_(witness) {}

  // Prepares the case's first call, which a framework may make at any time from now on. Gives its
  // size in elements. The case must last until `finish`.
  std::int64_t start(const corpus::Case& test_case, std::optional<Rehearsal> rehearsal = {});

  // Judges each step on the inputs that the target really gave it, up to the first wrong one.
  // The caller sets the result's case ID.
  Result finish();

  // The first result that does not pass, or else the first, which is unstable if an op that should
  // be deterministic gave other outputs later.
  Result finish_repeatedly(std::int64_t times);

  // Of the latest case, if it was skipped for lack of them.
  [[nodiscard]] std::int64_t needed_bytes() const { return needed_bytes_; }

  // Once this is false, no further case can run in this process.
  [[nodiscard]] bool is_sound() const { return is_sound_; }

 private:
  struct Operand {
    DeviceTensor device;
    reference::Tensor values;
  };

  // A call's inputs, before they take any of the device's memory.
  struct Inputs {
    std::span<const corpus::Argument> arguments;
    std::vector<reference::Tensor> values;
    std::int64_t bytes = 0;
  };

  void attempt(const std::function<void()>& action);
  void prepare_next_step(std::optional<Rehearsal> rehearsal = {});
  void prepare_fused();
  [[nodiscard]] reference::Tensor values_of(const corpus::Argument& argument) const;
  [[nodiscard]] Inputs plan_inputs(std::span<const corpus::Argument> arguments,
                                   std::vector<reference::Tensor> known_values = {}) const;
  [[nodiscard]] std::vector<DeviceTensor> place(const Inputs& inputs,
                                                const reference::Op* op) const;
  void submit(const corpus::Program& program, const Inputs& inputs,
              std::optional<reference::Outputs> expected);
  void judge_call(Invocation& call, Hasher& digest);
  [[nodiscard]] std::vector<corpus::TensorSpec> input_specs(const corpus::Step& step) const;
  std::optional<std::size_t> find_declared(const corpus::Step& step);
  void skip(std::string_view what);
  void judge_status(const Invocation& call, LockstepStatus status);
  void judge_outputs(const Invocation& call, const reference::Outputs& expected, Hasher& digest);
  void name_outputs(const corpus::Step& step, const Invocation& call);
  void add(std::vector<Finding> findings);

  const Target& target_;
  std::int64_t chunk_;
  std::span<const Accuracy> accuracies_;
  Witness& witness_;
  bool is_sound_ = true;

  // Of the case in hand.
  const corpus::Case* case_ = nullptr;
  Result result_;
  std::optional<Finding> note_;  // of the kind `pass`: a check that was dropped
  std::int64_t needed_bytes_ = 0;
  std::optional<Dtype> dtype_;
  std::map<std::string, Operand> named_;

  // Of the call that is prepared, if any.
  std::optional<Invocation> call_;
  corpus::Program program_;
  std::size_t declared_ = 0;
  std::optional<std::string> why_invalid_;
};

}  // namespace lockstep::checker
