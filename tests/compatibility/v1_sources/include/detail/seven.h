constexpr float amount = 7;
