#pragma once

#include <map>

#include "checker/device/target.hpp"
#include "checker/judge/accuracy.hpp"
#include "checker/judge/invocation.hpp"
#include "core/hash.hpp"

namespace lockstep::checker {

// Learns what a judge is about to do, in case the process does not survive it.
class Witness {
 public:
  virtual ~Witness() = default;
  virtual void starts_step(const Result& so_far) = 0;
  virtual void enters_target(std::int64_t elements) = 0;
  virtual void leaves_target() = 0;
};

// Runs cases on a target and on the reference, and compares them.
class Judge {
 public:
  Judge(const Target& target, std::int64_t chunk, std::span<const Accuracy> accuracies,
        Witness& witness)
      : target_(target), chunk_(chunk), accuracies_(accuracies), witness_(witness) {}

  // Judges each step on the inputs that the target really gave it, up to the first wrong one.
  // The caller sets the result's case ID and time.
  Result judge(const corpus::Case& test_case);

  // The first result that does not pass, or else the first, which is unstable if an op that should
  // be deterministic gave other outputs later.
  Result judge_repeatedly(const corpus::Case& test_case, std::int64_t times);

  // Once this is false, no further case can run in this process.
  [[nodiscard]] bool is_sound() const { return is_sound_; }

 private:
  struct Operand {
    DeviceTensor device;
    reference::Tensor values;
  };

  void judge_step(const corpus::Step& step, Hasher& digest);
  void judge_fused(const corpus::Program& program, Hasher& digest);
  void judge_call(Invocation& call, const corpus::Program& program, std::size_t declared,
                  const std::optional<std::string>& why_invalid, Hasher& digest);
  [[nodiscard]] std::vector<corpus::TensorSpec> input_specs(const corpus::Step& step) const;
  std::optional<std::size_t> find_declared(const corpus::Step& step);
  void skip(std::string_view what);
  Operand prepare(const corpus::Argument& argument);
  void judge_status(const Invocation& call, LockstepStatus status,
                    const std::optional<std::string>& why_invalid);
  void judge_outputs(const Invocation& call, const reference::Outputs& expected, Hasher& digest);
  void name_outputs(const corpus::Step& step, const Invocation& call);
  void add(std::vector<Finding> findings);

  const Target& target_;
  std::int64_t chunk_;
  std::span<const Accuracy> accuracies_;
  Witness& witness_;
  bool is_sound_ = true;

  // Of the case in hand.
  Result result_;
  std::optional<Dtype> dtype_;
  std::map<std::string, Operand> named_;
};

}  // namespace lockstep::checker
