#include "checker/framework/python.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <cstring>
#include <nlohmann/json.hpp>
#include <utility>

#include "checker/system/installation.hpp"

namespace lockstep::checker {
namespace {

constexpr int cannot_execute = 127;

// After this, replies are read as they come, so that a hang is blamed on the right call.
constexpr int most_milliseconds_for_bell = 10;

}  // namespace

Python::Python(const FrameworkSpec& spec, const nlohmann::json& rows, const SharedMemory& inputs,
               const SharedMemory& results)
    : spec_(spec) {
  std::array<int, 2> sockets{};
  std::array<int, 2> pipe{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets.data()) != 0 ||
      pipe2(pipe.data(), O_CLOEXEC) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot start Python");
  const nlohmann::json settings{{"framework", spec.name},
                                {"mode", spec.mode},
                                {"rows", rows},
                                {"imports", spec.imports},
                                {"folder", spec.folder}};
  const std::array shared{sockets[1], pipe[1], inputs.descriptor(), results.descriptor()};
  std::vector<std::string> words{spec.python, "-B", library_folder() / "frameworks/worker.py",
                                 settings.dump()};
  for (const int descriptor : shared) words.push_back(std::to_string(descriptor));
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);

  pid_ = fork();
  if (pid_ == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (const int descriptor : shared) fcntl(descriptor, F_SETFD, 0);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    // Small blocks would otherwise come from a cache that the worker's M_PERTURB does not fill.
    setenv("GLIBC_TUNABLES", "glibc.malloc.tcache_count=0", 0);
    execvp(arguments[0], arguments.data());
    _exit(cannot_execute);
  }
  close(sockets[1]);
  close(pipe[1]);
  socket_ = sockets[0];
  replies_ = pipe[0];
  if (pid_ < 0) throw std::system_error(errno, std::generic_category(), "cannot start Python");
}

Python::~Python() {
  close(socket_);
  close(replies_);
  if (pid_ > 0 && kill(pid_, SIGKILL) == 0) waitpid(pid_, nullptr, 0);
}

std::string Python::read_line() {
  std::size_t searched = 0;
  while (incoming_.find('\n', searched) == std::string::npos) {
    searched = incoming_.size();
    std::array<char, 1 << 14> bytes;
    const ssize_t count = read(replies_, bytes.data(), bytes.size());
    if (count > 0) incoming_.append(bytes.data(), count);
    if (count > 0 || (count < 0 && errno == EINTR)) continue;
    int status = 0;
    waitpid(std::exchange(pid_, 0), &status, 0);
    if (WIFEXITED(status) && WEXITSTATUS(status) == cannot_execute)
      throw std::runtime_error(fmt::format("cannot run {}: name an interpreter with {},python=PATH",
                                           spec_.python, spec_.name));
    throw std::runtime_error(
        fmt::format("{} ended while it had {} in hand: {}", spec_.python, spec_.name,
                    WIFSIGNALED(status) ? strsignal(WTERMSIG(status))
                                        : fmt::format("exit status {}", WEXITSTATUS(status))));
  }
  std::string line = incoming_.substr(0, incoming_.find('\n', searched));
  incoming_.erase(0, line.size() + 1);
  return line;
}

void Python::queue(std::string_view method, std::string_view arguments) {
  pending_.push_back(fmt::format("\"{}\"{}{}", method, arguments.empty() ? "" : ",", arguments));
}

void Python::send_pending() {
  std::string line;
  for (const std::string& request : pending_)
    fmt::format_to(std::back_inserter(line), "{}[{},{}]", line.empty() ? '[' : ',', ++sent_,
                   request);
  line += "]\n";
  std::array<char, 64> rings;
  recv(socket_, rings.data(), rings.size(), MSG_DONTWAIT);
  send(socket_, line.data(), line.size(), MSG_NOSIGNAL);
  // Waking for each reply would cost more than a small call, so a bell rings after the last.
  pollfd bell{socket_, POLLIN};
  poll(&bell, 1, most_milliseconds_for_bell);
}

nlohmann::json Python::next_reply() {
  if (answered_ == sent_) send_pending();
  pending_.pop_front();
  ++answered_;
  for (;;) {
    nlohmann::json reply = nlohmann::json::parse(read_line());
    if (reply[1] == "absent" || reply[1] == "unloadable") {
      const std::string message = fmt::format("{} cannot load {}: {}", spec_.python, spec_.name,
                                              reply[2].get<std::string>());
      if (reply[1] == "absent") throw NotInstalled(message);
      throw std::runtime_error(message);
    }
    // A process that ends takes the rest of its line along, which is then sent again.
    if (reply[0].is_null()) answered_ = sent_;
    // An earlier request may be answered late, if its process had ended just before it.
    if (reply[0].is_null() || reply[0] == answered_) return reply;
  }
}

}  // namespace lockstep::checker
