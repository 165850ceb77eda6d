#pragma once

#include <random>
#include <string>
#include <string_view>

// Each changes an input a little, perhaps with a part of `donor`, which is another input or the
// same one. Changes to single bytes seldom get past a syntax.
namespace kerndock::fuzz {

using Random = std::mt19937;

std::string mutate_bytes(std::string_view input, std::string_view donor, Random& random);
std::string mutate_words(std::string_view input, std::string_view donor, Random& random);
std::string mutate_json(std::string_view input, std::string_view donor, Random& random);

/// These change the header, and keep its length true.
std::string mutate_npy(std::string_view input, std::string_view donor, Random& random);
std::string mutate_safetensors(std::string_view input, std::string_view donor, Random& random);

}  // namespace kerndock::fuzz
