#pragma once

#include <sys/types.h>

#include <deque>
#include <nlohmann/json_fwd.hpp>
#include <optional>

#include "checker/framework/shared_memory.hpp"
#include "checker/framework/spec.hpp"

namespace lockstep::checker {

// An interpreter that runs frameworks/worker.py. It ends with this object or this process.
class Python {
 public:
  // `rows` is a JSON object of ops and expressions.
  Python(const FrameworkSpec& spec, const nlohmann::json& rows, const SharedMemory& inputs,
         const SharedMemory& results);
  ~Python();
  Python(const Python&) = delete;
  Python& operator=(const Python&) = delete;

  // Adds a call of a method of frameworks/server.py, with arguments in JSON.
  void queue(std::string_view method, std::string_view arguments = "");

  // To the oldest call: the text that the method gave, or else a JSON list. That list's first
  // element says how it went, and is "ended" if the framework took its process down. Throws if the
  // interpreter is gone.
  std::string next_reply();

 private:
  void send_pending();
  std::optional<std::string> take_reply();
  void listen();
  [[noreturn]] void report_end();

  FrameworkSpec spec_;
  int socket_;
  SharedMemory replies_;
  std::int64_t taken_ = 0;  // bytes of them
  pid_t pid_;
  std::deque<std::string> pending_;
  std::int64_t sent_ = 0;
  std::int64_t answered_ = 0;
  std::int64_t last_heard_ = 0;
  std::string incoming_;
};

}  // namespace lockstep::checker
