#include "checker/run/worker.hpp"

#include <malloc.h>

#include <chrono>

#include "checker/device/driver.hpp"
#include "checker/judge/judge.hpp"
#include "corpus/language/parser.hpp"

namespace lockstep::checker {
namespace {

class ActivityWitness : public Witness {
 public:
  explicit ActivityWitness(Activity& activity) : activity_(activity) {}

  void starts_step(const Result& so_far) override {
    activity_.step = so_far.step;
    copy(so_far.op, activity_.op);
    copy(so_far.dtype, activity_.dtype);
  }

  void enters_target(std::int64_t elements) override {
    activity_.elements = elements;
    ++activity_.crossings;
  }

  void leaves_target() override { ++activity_.crossings; }

 private:
  static void copy(const std::string& text, std::span<char> field) {
    field[text.copy(field.data(), field.size() - 1)] = '\0';
  }

  Activity& activity_;
};

void send(Channel& channel, const std::string& message) {
  channel.queue(message);
  channel.flush();
}

Greeting greeting_of(const Target& target) {
  Greeting greeting{.provenance = target.provenance,
                    .declarations = target.declarations,
                    .uses_cuda = target.uses_cuda};
  if (target.framework) {
    greeting.libraries = target.framework->facts.libraries;
    greeting.modes = target.framework->facts.modes;
    greeting.optimises = target.framework->fuses();
  }
  return greeting;
}

// Each case frees what the next allocates again. Handing it back to the system in between would
// cost more in page faults than the case itself.
void keep_freed_memory() {
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 128 << 20);
}

}  // namespace

void serve(const WorkerSetup& setup, Channel& channel, Activity& activity) {
  keep_freed_memory();
  ActivityWitness witness(activity);
  std::optional<Target> target;
  witness.enters_target(0);
  try {
    target = std::visit([&](const auto& source) { return Target::load(source, setup.device); },
                        setup.target);
  } catch (const NoGpu& error) {
    return send(channel, encode(Greeting{error.what(), Greeting::Lack::gpu}));
  } catch (const NotInstalled& error) {
    return send(channel, encode(Greeting{error.what(), Greeting::Lack::framework}));
  } catch (const std::exception& error) {
    return send(channel, encode(Greeting{error.what()}));
  }
  witness.leaves_target();
  send(channel, encode(greeting_of(*target)));

  // No case comes unless the coordinator could parse the accuracies too.
  if (!channel.fill()) return;
  const corpus::OwnOps own = target->catalog.own_ops();
  const std::vector<Accuracy> accuracies = Accuracy::parse_all(setup.accuracies, own);
  Judge judge(*target, setup.chunk, accuracies, witness);
  do {
    while (const auto text = channel.take()) {
      const auto start = std::chrono::steady_clock::now();
      Result result = judge.judge_repeatedly(corpus::parse_case(*text, 0, own), setup.repeat);
      result.microseconds =
          (std::chrono::steady_clock::now() - start) / std::chrono::microseconds(1);
      send(channel, encode(Answer{std::move(result), !judge.is_sound()}));
      if (!judge.is_sound()) return;
    }
  } while (channel.fill());
}

}  // namespace lockstep::checker
