#pragma once

#include <lockstep/target.h>

#include <memory>
#include <nlohmann/json_fwd.hpp>

#include "checker/device/device_choice.hpp"
#include "checker/device/device_tensor.hpp"
#include "checker/framework/shared_memory.hpp"
#include "checker/framework/spec.hpp"
#include "core/provenance.hpp"
#include "corpus/program.hpp"

namespace lockstep::checker {

class Python;

// A framework in a Python process of its own. A process can have only one at a time.
class Framework {
 public:
  // What it says of its build.
  struct Facts {
    std::string version;
    std::string commit;
    std::string cuda;  // empty for a build without it
    std::string architectures;
    std::string python;
    std::string mode;
    std::vector<std::string> modes;
    std::vector<std::string> libraries;
    std::vector<std::string> ops;
  };

  // Throws NotInstalled, or if it does not load.
  explicit Framework(const FrameworkSpec& spec);
  ~Framework();

  // Throws if the build cannot run there, or would silently run elsewhere.
  Provenance use_device(const DeviceChoice& choice);

  // Host memory that the framework sees too.
  [[nodiscard]] static Runtime runtime();

  // Whether it gets a case whole, so that it can optimise across steps.
  [[nodiscard]] bool fuses() const { return facts.mode != "eager"; }

  // Calls go over together when the first is collected, since each process runs a row of small
  // ones much faster than it takes turns with the other.
  void submit(const corpus::Program& program, std::span<const DeviceTensor> inputs,
              std::int64_t output_bytes);

  // Hands the outputs of the oldest call to `call`. A finding settles the case: it is skipped, or
  // the process ended.
  struct Outcome {
    LockstepStatus status;
    std::optional<Finding> finding;
    bool is_sound = true;
  };
  Outcome collect(const LockstepCall& call);

  // Python source that makes the same call with nothing of Lockstep's.
  std::string script(const corpus::Program& program, std::span<const DeviceTensor> inputs);

  Facts facts;
  std::vector<std::string> declarations;

 private:
  [[nodiscard]] Outcome failure(const nlohmann::json& reply, const LockstepCall& call) const;
  [[nodiscard]] std::string request(const corpus::Program& program,
                                    std::span<const DeviceTensor> inputs) const;

  std::string name_;
  SharedMemory results_;
  std::unique_ptr<Python> python_;
  std::optional<int> gpu_;
};

}  // namespace lockstep::checker
