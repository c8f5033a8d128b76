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

void transfer(auto& codec, std::string& text) { codec.move(text); }

void transfer(auto& codec, Finding& finding) {
  move_all(codec, finding.kind, finding.cause, finding.message, finding.picture);
}

void transfer(auto& codec, PlannedCase& planned) {
  move_all(codec, planned.id, planned.text, planned.elements, planned.source);
}

void transfer(auto& codec, db::Entry& entry);

template <class Item>
void transfer(auto& codec, std::vector<Item>& list) {
  auto count = static_cast<std::uint32_t>(list.size());
  codec.move(count);
  list.resize(count);
  for (Item& item : list) transfer(codec, item);
}

void transfer(auto& codec, Result& result) {
  move_all(codec, result.case_id, result.step, result.op, result.dtype, result.is_invalid_call,
           result.worst_error, result.digest, result.is_exact, result.microseconds);
  transfer(codec, result.findings);
}

void transfer(auto& codec, db::Entry& entry) {
  move_all(codec, entry.case_text, entry.elements, entry.source);
  transfer(codec, entry.result);
}

void transfer(auto& codec, Slice& slice) {
  transfer(codec, slice.cases);
  transfer(codec, slice.settled);
}

void transfer(auto& codec, Greeting& greeting) {
  auto& [build, toolchain, device] = greeting.provenance;
  move_all(codec, greeting.failure, greeting.lack, greeting.optimises, build.binary_hash,
           build.commit, build.dirty, toolchain.cuda_compiler, toolchain.host_compiler,
           toolchain.flags, toolchain.architectures, device.name, device.model, device.architecture,
           device.driver, greeting.uses_cuda);
  for (std::vector<std::string>* list :
       {&greeting.declarations, &greeting.libraries, &greeting.modes, &greeting.gpus})
    transfer(codec, *list);
}

void transfer(auto& codec, Answer& answer) {
  move_all(codec, answer.is_last, answer.needed_bytes);
  transfer(codec, answer.result);
}

std::string write(auto& message) {
  Writer writer;
  writer.bytes.reserve(128);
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
std::string encode(Slice slice) { return write(slice); }
void decode(std::string_view bytes, Slice& slice) { read(bytes, slice); }
void decode(std::string_view bytes, Greeting& greeting) { read(bytes, greeting); }
void decode(std::string_view bytes, Answer& answer) { read(bytes, answer); }

}  // namespace lockstep::checker
