#include "ptx/syntax/variable.hpp"

#include <gtest/gtest.h>

namespace kerndock::ptx::test {
namespace {

TEST(Variable, HasItsNameInTheSourceWhateverDigitsItsSymbolHolds) {
  const std::pair<std::string_view, std::string_view> names[] = {
      {"plain", "plain"},
      {"_ZZ1cE2s9", "s9"},
      {"_ZZ1kvE4x2_y", "x2_y"},
      {"_ZZ1kILi12EEvPiE5tile1_0", "tile1"},
      {"_ZN1a5tableINS_1SEEE", "table"},
      {"_ZN42_INTERNAL_d8392fed_11_elements_cu_29c5bdb244_GLOBAL__N__d8392fed_11_elements_cu_"
       "29c5bdb216offset_on_deviceE",
       "offset_on_device"},
      {"__nv_static_18__23b177fa_4_v_cu_c_count", "count"},
      {"__nv_static_18__23b177fa_4_v_cu_c__ZN29_GLOBAL__N__23b177fa_4_v_cu_c2in4deepE", "deep"},
      {"__nv_static_99_cut", "__nv_static_99_cut"},
      {"_Z9", "_Z9"}};
  for (const auto& [symbol, name] : names) EXPECT_EQ(source_name(symbol), name) << symbol;
}

}  // namespace
}  // namespace kerndock::ptx::test
