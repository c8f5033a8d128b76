#pragma once

#include <string>

// Databases and reports get shared, and build logs and error messages quote what they should not.
namespace lockstep::checker {

// With the user and password cut from each URL.
std::string without_credentials(std::string text);

// The same, and with `$NAME` for the value of an environment variable. A value stays if it is a
// path, or too short to tell from other text and under a name that suggests no secret.
std::string without_secrets(std::string text);

}  // namespace lockstep::checker
