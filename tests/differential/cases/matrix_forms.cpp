#include "cases/form.hpp"
#include "cases/groups.hpp"
#include "cases/pattern.hpp"
#include "cases/spaces.hpp"
#include "core/text.hpp"

namespace kerndock::differential {
namespace {

struct Shape {
  int m;
  int n;
  int bf16_a_registers;
  int bf16_b_registers;
};

struct Product {
  std::string element;
  std::string c;
  std::string d;
};

/// Where a warp keeps one matrix, and the registers that hold its fragment.
struct Matrix {
  char role;
  std::string element;
  std::string layout;
  int rows;
  int columns;
  int offset;
  int first_register;
  int register_count;

  std::string word() const { return element == "f32" ? element : element + "x2"; }

  std::string fragment() const {
    std::vector<std::string> names(register_count);
    for (int n = 0; n < register_count; ++n) {
      names[n] = fmt::format("%{}{}", element == "f32" ? 'f' : 'r', first_register + n);
    }
    return "{" + join(names) + "}";
  }

  std::string stride(bool padded) const {
    return padded ? fmt::format(", {}", (layout == "row" ? columns : rows) + 8) : "";
  }
};

/// Which lane holds which element of a fragment is unspecified, so whole matrices go in and come
/// out through memory: 2 KiB for each, of which a lane fills or reads 64 bytes. `variant` picks the
/// state space, the padding and the layouts of c and d, so that the cases between them cover all.
Form wmma_form(const Shape& shape, const Product& types, const std::string& layouts,
               size_t variant) {
  const Space& space = common_spaces[variant % 4];
  const bool padded = variant % 3 != 0;
  const bool is_half = types.element == "f16";
  const Matrix a{.role = 'a',
                 .element = types.element,
                 .layout = layouts.substr(0, 3),
                 .rows = shape.m,
                 .columns = 16,
                 .offset = 0,
                 .first_register = 0,
                 .register_count = is_half ? 8 : shape.bf16_a_registers};
  const Matrix b{.role = 'b',
                 .element = types.element,
                 .layout = layouts.substr(4),
                 .rows = 16,
                 .columns = shape.n,
                 .offset = 2048,
                 .first_register = 8,
                 .register_count = is_half ? 8 : shape.bf16_b_registers};
  const Matrix c{.role = 'c',
                 .element = types.c,
                 .layout = variant / 2 % 2 == 0 ? "row" : "col",
                 .rows = shape.m,
                 .columns = shape.n,
                 .offset = 4096,
                 .first_register = 16,
                 .register_count = types.c == "f32" ? 8 : 4};
  const Matrix d{.role = 'd',
                 .element = types.d,
                 .layout = variant % 7 < 4 ? "row" : "col",
                 .rows = shape.m,
                 .columns = shape.n,
                 .offset = 6144,
                 .first_register = 24,
                 .register_count = types.d == "f32" ? 8 : 4};
  const std::string size = fmt::format("m{}n{}k16", shape.m, shape.n);
  const std::string in = space.qualifier();
  const std::string product = fmt::format("wmma.mma.sync.aligned.{}.{}.{}.{}{}", layouts, size,
                                          types.d, is_half ? "" : "bf16.bf16.", types.c);

  std::string text = fmt::format(
      "{} # {}shr.u32 %r0, %thread, 5; mad.wide.u32 %d0, %r0, 8192, %d0; and.b32 %r0, %thread, 31; "
      "mad.wide.u32 %d1, %r0, 64, %d0; ",
      product, space.base());
  for (int at = 0; at < 64; at += 16) {
    for (const Matrix& matrix : {a, b, c}) {
      text += fmt::format("st{}.v4.b32 [%d1+{}], {{<{}/exact*4}}; ", in, matrix.offset + at,
                          matrix.word());
    }
    text += fmt::format("st{}.v4.b32 [%d1+{}], {{0, 0, 0, 0}}; ", in, d.offset + at);
  }
  text += "bar.sync 0; ";
  for (const Matrix& matrix : {a, b, c}) {
    text += fmt::format("wmma.load.{}.sync.aligned.{}.{}{}.{} {}, [%d0+{}]{}; ", matrix.role,
                        matrix.layout, size, in, matrix.element, matrix.fragment(), matrix.offset,
                        matrix.stride(padded));
  }
  text += fmt::format("{} {}, {}, {}, {}; ", product, d.fragment(), a.fragment(), b.fragment(),
                      c.fragment());
  text += fmt::format("wmma.store.d.sync.aligned.{}.{}{}.{} [%d0+{}], {}{}; bar.sync 0", d.layout,
                      size, in, d.element, d.offset, d.fragment(), d.stride(padded));
  for (int at = 0; at < 64; at += 16) {
    text += fmt::format("; ld{}.v4.b32 {{>{}*4}}, [%d1+{}]", in, d.word(), d.offset + at);
  }
  return {text, 64};
}

}  // namespace

Cases matrix_loads() {
  Cases cases = cases_of({{"movmatrix.sync.aligned.m8n8.trans.b16 >b32, <b32/random", 64}});
  for (const Space& space : {Space{"shared"}, Space{"shared", true}}) {
    add_cases(cases, {fmt::format("ldmatrix.sync.aligned.m8n8.x(N=1|2|4)(T=|.trans){0}.b16 # {1}"
                                  "mad.wide.u32 %d1, %thread, 16, %d0; "
                                  "st{0}.v4.b32 [%d1], {{<b32/random*4}}; bar.sync 0; "
                                  "mad.wide.u32 %d1, <u32/permuted, 16, %d0; "
                                  "ldmatrix.sync.aligned.m8n8.x$N$T{0}.b16 {{>b32*$N}}, [%d1]",
                                  space.qualifier(), space.base()),
                      128});
  }
  return cases;
}

Cases mma_products() {
  return cases_of({
      {"mma.sync.aligned.m8n8k4.(row|col).(row|col).f16.f16.f16.f16 "
       "{>f16x2*4}, {<f16x2/exact*2}, {<f16x2/exact*2}, {<f16x2/exact*4}",
       64},
      {"mma.sync.aligned.m8n8k4.(row|col).(row|col).f32.f16.f16.f16 "
       "{>f32*8}, {<f16x2/exact*2}, {<f16x2/exact*2}, {<f16x2/exact*4}",
       64},
      {"mma.sync.aligned.m8n8k4.(row|col).(row|col).f32.f16.f16.f32 "
       "{>f32*8}, {<f16x2/exact*2}, {<f16x2/exact*2}, {<f32/exact*8}",
       64},
      {"mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 "
       "{>f16x2*2}, {<f16x2/exact*2}, {<f16x2/exact}, {<f16x2/exact*2}",
       64},
      {"mma.sync.aligned.m16n8k8.row.col.f32.(T=f16|bf16).$T.f32 "
       "{>f32*4}, {<$Tx2/exact*2}, {<$Tx2/exact}, {<f32/exact*4}",
       64},
      {"mma.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 "
       "{>f16x2*2}, {<f16x2/exact*4}, {<f16x2/exact*2}, {<f16x2/exact*2}",
       64},
      {"mma.sync.aligned.m16n8k16.row.col.f32.(T=f16|bf16).$T.f32 "
       "{>f32*4}, {<$Tx2/exact*4}, {<$Tx2/exact*2}, {<f32/exact*4}",
       64},
      {"mma.sync.aligned.m16n8k4.row.col.f32.tf32.tf32.f32 "
       "{>f32*4}, {<b32/exact19*2}, {<b32/exact19}, {<f32/exact*4}",
       64},
      {"mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 "
       "{>f32*4}, {<b32/exact19*4}, {<b32/exact19*2}, {<f32/exact*4}",
       64},
      {"mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {>f64*2}, {<f64/exact}, {<f64/exact}, "
       "{<f64/exact*2}",
       64},
      {"mma.sync.aligned.m16n8k32.row.col(|.satfinite).s32.(s8|u8).(s8|u8).s32 "
       "{>s32*4}, {<b32/random*4}, {<b32/random*2}, {<s32/extreme*4}",
       64},
      {"mma in place # mov.b32 >f16x2, <f16x2/exact; mov.b32 >f16x2, <f16x2/exact; "
       "mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 "
       "{%out0, %out1}, {%out0, %out1}, {%out1}, {%out0, %out1}",
       64},
  });
}

Cases wmma_products() {
  const Product products[] = {{"f16", "f16", "f16"},
                              {"f16", "f16", "f32"},
                              {"f16", "f32", "f16"},
                              {"f16", "f32", "f32"},
                              {"bf16", "f32", "f32"}};
  Cases cases;
  for (const Shape& shape : {Shape{16, 16, 4, 4}, Shape{8, 32, 2, 8}, Shape{32, 8, 8, 2}}) {
    for (const std::string& layouts : expand("(row|col).(row|col)")) {
      for (const Product& types : products) {
        add_cases(cases, wmma_form(shape, types, layouts, cases.size()));
      }
    }
  }
  return cases;
}

}  // namespace kerndock::differential
