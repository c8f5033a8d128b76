#include "checker/run/messages.hpp"

#include <cstring>
#include <stdexcept>
#include <utility>

// Both ends are the same program, so plain values travel as their bytes.
namespace lockstep::checker {
namespace {

template <class T>
concept Plain = std::is_trivially_copyable_v<T>;

struct Writer {
  std::string bytes;

  void move(Plain auto& value) {
    bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
  }
  void move(std::string& text) {
    std::size_t size = text.size();
    move(size);
    bytes += text;
  }
};

struct Reader {
  std::string_view bytes;

  std::string_view take(std::size_t size) {
    if (size > bytes.size()) throw std::runtime_error("a worker sent a damaged message");
    return std::exchange(bytes, bytes.substr(size)).substr(0, size);
  }
  void move(Plain auto& value) { std::memcpy(&value, take(sizeof value).begin(), sizeof value); }
  void move(std::string& text) {
    std::size_t size = 0;
    move(size);
    text = take(size);
  }
};

void move_all(auto& codec, auto&... fields) { (codec.move(fields), ...); }

void transfer(auto& codec, Greeting& greeting) {
  auto& [build, toolchain, device] = greeting.provenance;
  move_all(codec, greeting.failure, greeting.lack, greeting.optimises, build.binary_hash,
           build.commit, build.dirty, toolchain.cuda_compiler, toolchain.host_compiler,
           toolchain.flags, toolchain.architectures, device.name, device.model, device.architecture,
           device.driver, greeting.uses_cuda);
  for (std::vector<std::string>* list :
       {&greeting.declarations, &greeting.libraries, &greeting.modes, &greeting.gpus}) {
    std::size_t count = list->size();
    codec.move(count);
    list->resize(count);
    for (std::string& text : *list) codec.move(text);
  }
}

void transfer(auto& codec, Answer& answer) {
  Result& result = answer.result;
  auto findings = static_cast<std::uint8_t>(result.findings.size());
  move_all(codec, answer.is_last, answer.needed_bytes, result.step, result.op, result.dtype,
           result.is_invalid_call, result.worst_error, result.digest, result.is_exact,
           result.microseconds, findings);
  result.findings.resize(findings);
  for (Finding& finding : result.findings)
    move_all(codec, finding.kind, finding.cause, finding.message, finding.picture);
}

std::string write(auto& message) {
  Writer writer;
  transfer(writer, message);
  return std::move(writer.bytes);
}

void read(std::string_view bytes, auto& message) {
  Reader reader{bytes};
  transfer(reader, message);
}

}  // namespace

std::string encode(Greeting greeting) { return write(greeting); }
std::string encode(Answer answer) { return write(answer); }
void decode(std::string_view bytes, Greeting& greeting) { read(bytes, greeting); }
void decode(std::string_view bytes, Answer& answer) { read(bytes, answer); }

}  // namespace lockstep::checker
