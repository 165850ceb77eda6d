#pragma once

#include <cstdint>
#include <string>

// The numbers that flags take. Each may have a fraction or an exponent, and then a unit.
namespace kerndock::cli {

double read_seconds(const std::string& text);
double read_percent(const std::string& text);
uint64_t read_count(const std::string& text);
uint64_t read_bytes(const std::string& text);

}  // namespace kerndock::cli
