#pragma once

#include <vector>

#include "core/provenance.hpp"

namespace lockstep::checker {

// Why a framework's build cannot work on its GPU and driver, and what to install instead.
std::vector<std::string> mismatches_of(const Provenance& provenance, const std::string& package);

}  // namespace lockstep::checker
