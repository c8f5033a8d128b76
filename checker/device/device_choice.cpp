#include "checker/device/device_choice.hpp"

#include <charconv>
#include <stdexcept>

namespace lockstep::checker {
namespace {

bool read_number_after(std::string_view prefix, std::string_view text, int& number) {
  if (!text.starts_with(prefix)) return false;
  const auto [end, error] = std::from_chars(text.begin() + prefix.size(), text.end(), number);
  return error == std::errc() && end == text.end() && number >= 0;
}

}  // namespace

DeviceChoice DeviceChoice::parse(const std::string& text) {
  DeviceChoice choice;
  if (text == "gpu" || read_number_after("gpu:", text, choice.ordinal)) {
    choice.kind = Kind::gpu;
    choice.names_gpu = text != "gpu";
  } else if (text == "sim" ||
             (read_number_after("sim:sm_", text, choice.architecture) && choice.architecture > 0)) {
    choice.kind = Kind::simulator;
  } else if (text == "cpu") {
    choice.kind = Kind::cpu;
  } else if (text != "auto") {
    throw std::runtime_error("unknown device '" + text +
                             "': choose auto, gpu[:N], sim[:sm_XX] or cpu");
  }
  return choice;
}

}  // namespace lockstep::checker
