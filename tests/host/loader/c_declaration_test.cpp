#include "loader/libraries/c_declaration.hpp"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "support/errors.hpp"

namespace kerndock::loader {
namespace {

using kerndock::test::fails_with;

/// Writes a declaration as it has been understood, such as "int32 f(const float32*, uint32)".
std::string understood(std::string_view text) {
  const CFunction function = parse_c_declaration(text);
  std::string list;
  for (const CppType& type : function.signature.types) {
    list += fmt::format("{}{}{}{}", list.empty() ? "" : ", ", type.points_to_const ? "const " : "",
                        type.scalar ? name_of(*type.scalar) : "any", type.is_pointer ? "*" : "");
  }
  return fmt::format("{} {}({})", function.result ? name_of(*function.result) : "void",
                     function.name(), list);
}

TEST(CDeclaration, IsReadAsItStandsInAHeader) {
  for (const char* text : {
           "int f(const float* a, unsigned n)",
           "int f(float const *, unsigned int);",
           "[[nodiscard]] int f(const float* a, [[maybe_unused]] unsigned n)",
           "extern \"C\" __declspec(dllexport) int __stdcall f(const float a[], uint32_t n = 4);",
           "MY_API cudaError_t\r\n  f(const float* __restrict__ const a /* in, (host) */,  // "
           "rows\n std::uint32_t half) {",
           "__attribute__((visibility(\"default\"))) enum Status f(const float& a, const unsigned "
           "n) noexcept",
       }) {
    EXPECT_EQ(understood(text), "int32 f(const float32*, uint32)") << text;
  }
}

TEST(CDeclaration, KnowsTheIntegersOfSeveralWords) {
  EXPECT_EQ(
      understood("unsigned long long f(short int, unsigned char, long long int, signed, size_t)"),
      "uint64 f(int16, uint8, int64, int32, uint64)");
}

TEST(CDeclaration, LetsAPointerToAnUnknownTypeTakeAnyBuffer) {
  EXPECT_EQ(understood("void f(void* p, const struct Point* q, char* text, float* const r, void** "
                       "handle, cudaStream_t s)"),
            "void f(any*, const any*, any*, float32*, uint64*, any*)");
  EXPECT_EQ(understood("void f(void)"), "void f()");
}

TEST(CDeclaration, PassesOverTheExtentsOfAnArray) {
  EXPECT_EQ(understood("void f(const float m[3 * 3], int rows[N][sizeof(long)], float* lists[2])"),
            "void f(const float32*, int32*, uint64*)");
}

TEST(CDeclaration, TakesNoTypeForAPlainNumberThatOnlyResemblesOne) {
  for (const char* type :
       {"double _Complex", "float complex", "unsigned __int128", "BOOL", "LONG", "ULONG"}) {
    EXPECT_THAT([&] { understood(fmt::format("void f({} x)", type)); }, fails_with(type));
    EXPECT_THAT([&] { understood(fmt::format("{} f()", type)); }, fails_with(type));
    EXPECT_EQ(understood(fmt::format("void f({}* x)", type)), "void f(any*)");
  }
  EXPECT_THAT([] { understood("void f(double _Complex)"); }, fails_with("no plain number"));
  EXPECT_EQ(understood("void f(bool complex)"), "void f(bool)");
}

TEST(CDeclaration, NamesWhatItCannotCall) {
  const auto refuses = [](const std::string& text, const std::string& cause) {
    EXPECT_THAT([&] { parse_c_declaration(text); }, fails_with(cause)) << text;
  };
  refuses("f", "expected a C declaration");
  refuses("f(int)", "result is missing");
  refuses("int f(int", "\")\" is missing");
  refuses("int f(int,)", "empty");
  refuses("int f(real x)", "typedef");
  refuses("int f(Point single)", "typedef");
  refuses("int f(float3 x)", "by value");
  refuses("int f(long double x)", "long double x");
  refuses("int f(const char*, ...)", "...");
  refuses("int f(void (*callback)(int))", "callback");
  refuses("const char* f()", "write void");
  refuses("int f(); int g();", "one declaration");
  refuses("int f(" + std::string(20000, ' ') + ")", "16384 bytes");
}

}  // namespace
}  // namespace kerndock::loader
