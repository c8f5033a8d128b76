#include "checker/run/worker_process.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <system_error>

namespace lockstep::checker {
namespace {

void check(bool succeeded) {
  if (!succeeded) throw std::system_error(errno, std::generic_category(), "cannot start a worker");
}

// An exception must end the worker here, not unwind into its copy of the coordinator.
[[noreturn]] void become_worker(pid_t coordinator, const WorkerSetup& setup, Channel& channel,
                                Activity& activity) noexcept {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != coordinator) _exit(0);
  // The coordinator decides when to stop; a worker that died of Ctrl-C would look like a crash.
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) std::signal(signal, SIG_IGN);
  // The coordinator's writer must keep up with all the workers.
  setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + 4);
  // Crashes are routine here, and what a target prints is not part of the report.
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  setvbuf(stdout, nullptr, _IONBF, 0);
  serve(setup, channel, activity);
  _exit(0);
}

}  // namespace

WorkerProcess::WorkerProcess(const WorkerSetup& setup) {
  void* page =
      mmap(nullptr, sizeof(Activity), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  check(page != MAP_FAILED);
  activity_ = new (page) Activity();

  std::array<int, 2> sockets{};
  check(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets.data()) == 0);
  channel_ = std::make_unique<Channel>(sockets[0]);
  Channel far_end(sockets[1]);
  fcntl(sockets[0], F_SETFL, O_NONBLOCK);

  std::fflush(nullptr);
  const pid_t coordinator = getpid();
  pid_ = fork();
  check(pid_ >= 0);
  if (pid_ == 0) become_worker(coordinator, setup, far_end, *activity_);
}

WorkerProcess::~WorkerProcess() {
  stop();
  munmap(activity_, sizeof(Activity));
}

int WorkerProcess::stop() {
  int status = 0;
  if (pid_ == 0) return status;
  kill(pid_, SIGKILL);
  while (waitpid(pid_, &status, 0) < 0 && errno == EINTR) {
  }
  pid_ = 0;
  return status;
}

}  // namespace lockstep::checker
