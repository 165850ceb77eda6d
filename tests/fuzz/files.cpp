#include <algorithm>
#include <cmath>

#include "core/error.hpp"
#include "formats/formats.hpp"
#include "fuzz/targets.hpp"
#include "host/core/arrays.hpp"
#include "support/scratch.hpp"

namespace kerndock::fuzz {
namespace {

const test::Scratch& folder() {
  static const test::Scratch scratch;
  return scratch;
}

/// Returns a path at which there is no file, because replacing a file would wait for the disk.
std::filesystem::path unused(const char* name) {
  remove(folder() / name);
  return folder() / name;
}

SourcePtr read_all(const char* name, std::string_view bytes, const formats::ReadOptions& options) {
  SourcePtr array = formats::open(folder().write(unused(name), bytes), options);
  test::elements_of<uint8_t>(array, 0, std::min<size_t>(array->type().size(), 1 << 16));
  return array;
}

/// An input's length picks the options, so that a seed can be a plain file.
formats::ReadOptions archive_options(std::string_view bytes) {
  return {.key = bytes.size() % 4 == 0 ? std::nullopt : std::optional("a")};
}

formats::ReadOptions table_options(std::string_view bytes) {
  switch (bytes.size() % 8) {
    case 0:
      return {.columns = {"y", size_t{0}}};
    case 1:
      return {.dtype = DType::int64};
    case 2:
      return {.columns = {"x"}, .skip = 2};
    case 3:
      return {.rows = 2, .dialect = {.decimal = ','}};
    case 4:
      return {.columns = {size_t{1}}};
    default:
      return {};
  }
}

}  // namespace

void fuzz_npy(std::string_view bytes) { read_all("a.npy", bytes, {}); }
void fuzz_npz(std::string_view bytes) { read_all("a.npz", bytes, archive_options(bytes)); }

void fuzz_safetensors(std::string_view bytes) {
  read_all("a.safetensors", bytes, archive_options(bytes));
}

void fuzz_table(std::string_view bytes) {
  const SourcePtr table = read_all("a.csv", bytes, table_options(bytes));
  if (table->type().size() == 0) return;
  platform::ThreadPool pool(1);
  platform::OutputFile file(unused("b.csv"));
  formats::write(file, std::array{formats::Array{table->type(), {}, table.get()}}, pool);
  file.commit();
  try {
    const SourcePtr back = formats::open(file.path(), {.dtype = table->type().dtype});
    const auto same = [](double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); };
    require(back->type() == table->type() &&
                std::ranges::equal(test::doubles_of(back), test::doubles_of(table), same),
            "a table that we wrote reads back as another");
  } catch (const Error& error) {
    require(false, error.what());
  }
}

}  // namespace kerndock::fuzz
