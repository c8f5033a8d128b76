#pragma once

#include "checker/project/config.hpp"

namespace lockstep::checker {

// The framework in the toolchain's interpreter. Versions and wheels are first installed in an
// environment of their own in the user's cache. Throws BuildFailure.
FrameworkSpec in_environment(FrameworkSpec framework, const ToolchainSpec& toolchain);

}  // namespace lockstep::checker
