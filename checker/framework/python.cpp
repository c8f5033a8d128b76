#include "checker/framework/python.hpp"

#include <fcntl.h>
#include <fmt/compile.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <charconv>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <nlohmann/json.hpp>
#include <utility>

#include "checker/system/installation.hpp"

namespace lockstep::checker {
namespace {

constexpr int cannot_execute = 127;

// Replies are also taken before the last has come, so that a hang is blamed on the right call.
constexpr int milliseconds_between_looks = 10;

// The replies' memory starts with the length of the lines that follow.
std::atomic_ref<std::int64_t> length_of(const SharedMemory& replies) {
  return std::atomic_ref(*reinterpret_cast<std::int64_t*>(replies.data()));
}

}  // namespace

Python::Python(const FrameworkSpec& spec, const nlohmann::json& rows, const SharedMemory& inputs,
               const SharedMemory& results)
    : spec_(spec) {
  std::array<int, 2> sockets{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets.data()) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot start Python");
  const nlohmann::json settings{{"framework", spec.name},
                                {"mode", spec.mode},
                                {"rows", rows},
                                {"imports", spec.imports},
                                {"folder", spec.folder}};
  const std::array shared{sockets[1], replies_.descriptor(), inputs.descriptor(),
                          results.descriptor()};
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
  socket_ = sockets[0];
  if (pid_ < 0) throw std::system_error(errno, std::generic_category(), "cannot start Python");
}

Python::~Python() {
  if (pid_ > 0 && kill(pid_, SIGKILL) == 0) waitpid(pid_, nullptr, 0);
  close(socket_);
}

void Python::report_end() {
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

void Python::listen() {
  pollfd socket{socket_, POLLIN};
  if (poll(&socket, 1, milliseconds_between_looks) <= 0) return;
  std::array<char, 1 << 12> bytes;
  const ssize_t count = read(socket_, bytes.data(), bytes.size());
  if (count == 0 || (count < 0 && errno != EINTR)) report_end();
  incoming_.append(bytes.data(), std::max<ssize_t>(count, 0));
  incoming_.erase(0, incoming_.find_first_not_of('\n'));
}

void Python::queue(std::string_view method, std::string_view arguments) {
  pending_.push_back(
      fmt::format(FMT_COMPILE("\"{}\"{}{}"), method, arguments.empty() ? "" : ",", arguments));
}

void Python::send_pending() {
  // Only once the last request has its reply is it sure that no other will be written.
  if (last_heard_ == sent_) length_of(replies_) = taken_ = 0;
  std::string line;
  for (const std::string& request : pending_)
    line.append(line.empty() ? "[[" : ",[")
        .append(std::to_string(++sent_))
        .append(",")
        .append(request) += ']';
  line += "]\n";
  send(socket_, line.data(), line.size(), MSG_NOSIGNAL);
}

// An earlier request may be answered late, if its process had ended just before it.
std::optional<std::string> Python::take_reply() {
  const std::string_view all(reinterpret_cast<const char*>(replies_.data()) + sizeof(std::int64_t),
                             length_of(replies_));
  while (taken_ < std::ssize(all)) {
    const std::string_view line = all.substr(taken_, all.find('\n', taken_) - taken_);
    taken_ += std::ssize(line) + 1;
    const char* const space = std::from_chars(line.begin(), line.end(), last_heard_).ptr;
    if (last_heard_ == answered_) return std::string(space + 1, line.end());
  }
  return std::nullopt;
}

std::string Python::next_reply() {
  if (answered_ == sent_) {
    send_pending();
    listen();
  }
  pending_.pop_front();
  ++answered_;
  for (;; listen()) {
    if (std::optional<std::string> reply = take_reply()) return std::move(*reply);
    if (incoming_.find('\n') != std::string::npos) break;
  }
  std::string notice = incoming_.substr(0, incoming_.find('\n'));
  incoming_.erase(0, incoming_.find_first_not_of('\n', notice.size()));
  if (const nlohmann::json parts = nlohmann::json::parse(notice); parts[0] != "ended") {
    const std::string message =
        fmt::format("{} cannot load {}: {}", spec_.python, spec_.name, parts[1].get<std::string>());
    if (parts[0] == "absent") throw NotInstalled(message);
    throw std::runtime_error(message);
  }
  // A process that ends takes the rest of its line along, which is then sent again.
  answered_ = sent_;
  return notice;
}

}  // namespace lockstep::checker
