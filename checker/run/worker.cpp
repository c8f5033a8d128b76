#include "checker/run/worker.hpp"

#include <malloc.h>

#include <chrono>
#include <deque>

#include "checker/device/driver.hpp"
#include "checker/judge/judge.hpp"
#include "core/parallel.hpp"
#include "corpus/language/parser.hpp"

namespace lockstep::checker {
namespace {

// Each may hold some 12 MB.
constexpr int most_ahead = 8;

class ActivityWitness : public Witness {
 public:
  explicit ActivityWitness(Activity& activity) : activity_(activity) {}

  void starts_step(const Result& so_far) override {
    set_thread_count(activity_.threads);
    activity_.step = so_far.step;
    copy(so_far.op, activity_.op);
    copy(so_far.dtype, activity_.dtype);
  }

  void enters_target(std::int64_t elements) override {
    activity_.elements = elements;
    ++activity_.crossings;
  }

  void leaves_target() override {
    ++activity_.crossings;
    set_thread_count(activity_.threads);
  }

  [[nodiscard]] int threads() const override { return activity_.threads; }
  std::uint64_t& progress() override { return activity_.progress; }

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

Greeting greeting_of(const Target& target, const DeviceChoice& choice) {
  Greeting greeting{.provenance = target.provenance,
                    .declarations = target.declarations,
                    .uses_cuda = target.uses_cuda};
  if (const DeviceInfo& device = target.provenance.device;
      device.name.starts_with("gpu") && !choice.names_gpu)
    greeting.gpus = gpus_like(device);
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
  mallopt(M_MXFAST, 0);  // since each large allocation would sweep those bins
}

// Sending costs a good part of a small case, so the answers to passing ones wait for each other. If
// the process ends first, those cases run again.
class Outbox {
 public:
  Outbox(Channel& channel, Activity& activity) : channel_(channel), activity_(activity) {}

  void add(Answer answer) {
    const bool may_wait = answer.result.findings.empty() && !answer.is_last;
    channel_.queue(encode(std::move(answer)));
    ++activity_.finished;
    if (!may_wait || Clock::now() - last_sent_ > std::chrono::milliseconds(1)) send();
  }

  void send() {
    channel_.flush();
    last_sent_ = Clock::now();
  }

 private:
  using Clock = std::chrono::steady_clock;

  Channel& channel_;
  Activity& activity_;
  Clock::time_point last_sent_;
};

// A case that the worker has read. It never moves, since a rehearsal may be at work on it.
struct Received {
  corpus::Case test_case;
  std::future<std::optional<Rehearsal>> rehearsal;
};

// Cases that are started and not yet answered. Only a framework gets several at a time.
class Batch {
 public:
  Batch(const Target& target, const WorkerSetup& setup, std::span<const Accuracy> accuracies,
        Witness& witness, Outbox& outbox)
      : repeat_(setup.repeat),
        outbox_(outbox),
        cases_(target.framework && setup.repeat == 1 ? max_cases : 1) {
    while (judges_.size() < cases_.size())
      judges_.emplace_back(target, setup.chunk, accuracies, witness);
  }

  // These give false once the process is unsound.
  bool add(std::unique_ptr<Received> next) {
    // A later step would have to wait behind the other cases' calls.
    const bool goes_alone = next->test_case.steps.size() > 1;
    if (goes_alone && !finish()) return false;
    if (next->test_case.element_count() > max_elements) outbox_.send();
    Judge& judge = judges_[size_];
    elements_ += judge.start(next->test_case,
                             next->rehearsal.valid() ? next->rehearsal.get() : std::nullopt);
    cases_[size_] = std::move(next);
    const bool is_full = ++size_ == cases_.size() || elements_ >= max_elements;
    return (!goes_alone && !is_full && judge.is_sound()) || finish();
  }

  bool finish() {
    for (std::size_t i = 0; i < size_; ++i) {
      Result result = judges_[i].finish_repeatedly(repeat_);
      outbox_.add({std::move(result), !judges_[i].is_sound(), judges_[i].needed_bytes()});
      if (!judges_[i].is_sound()) return false;
    }
    size_ = elements_ = 0;
    return true;
  }

 private:
  static constexpr std::size_t max_cases = 64;
  static constexpr std::int64_t max_elements = 1 << 16;

  std::int64_t repeat_;
  Outbox& outbox_;
  std::vector<std::unique_ptr<Received>> cases_;
  std::deque<Judge> judges_;
  std::size_t size_ = 0;
  std::int64_t elements_ = 0;
};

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
  target->runtime.allowance = &activity.allowance;
  send(channel, encode(greeting_of(*target, setup.device)));

  // No case comes unless the coordinator could parse the accuracies too.
  if (!channel.fill()) return;
  const corpus::OwnOps own = target->catalog.own_ops();
  const std::vector<Accuracy> accuracies = Accuracy::parse_all(setup.accuracies, own);
  Outbox outbox(channel, activity);
  Batch batch(*target, setup, accuracies, witness, outbox);
  // A GPU leaves cores idle, which work on the next cases.
  const bool rehearses = target->runtime.is_gpu();
  std::deque<std::unique_ptr<Received>> upcoming;
  const auto read_ahead = [&] {
    const std::size_t wanted = rehearses ? std::clamp(2 * witness.threads(), 2, most_ahead) : 1;
    for (std::optional<std::string_view> text;
         upcoming.size() < wanted && (text = channel.take());) {
      Received& next =
          *upcoming.emplace_back(std::make_unique<Received>(corpus::parse_case(*text, 0, own)));
      if (rehearses) next.rehearsal = rehearse(next.test_case);
    }
    return !upcoming.empty();
  };
  do {
    for (; read_ahead(); upcoming.pop_front()) {
      if (!batch.add(std::move(upcoming.front()))) return;
    }
    if (!batch.finish()) return;
    outbox.send();
  } while (channel.fill());
}

}  // namespace lockstep::checker
