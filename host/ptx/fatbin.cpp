#include "ptx/fatbin.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <set>

#include "core/error.hpp"

namespace kerndock::ptx {
namespace {

using Bytes = std::span<const std::byte>;

constexpr std::string_view fatbin_magic = "\x50\xed\x55\xba";
constexpr std::string_view elf_magic = "\177ELF";
constexpr uint32_t preferred_target = 80;

struct FatbinHeader {
  uint32_t magic;
  uint16_t version;
  uint16_t header_size;
  uint64_t payload_size;
};

struct EntryHeader {
  static constexpr uint16_t ptx = 1;
  static constexpr uint16_t cubin = 2;
  static constexpr uint64_t compression_flags = 0xf000;

  uint16_t kind;
  uint16_t version;
  uint32_t header_size;
  uint64_t payload_size;
  uint32_t compressed_size;
  uint32_t options_offset;
  uint32_t isa_version;
  uint32_t target;
  uint32_t name_offset;
  uint32_t name_size;
  uint64_t flags;
};

struct ElfHeader {
  char identity[8];
  uint8_t abi_version;
  char up_to_entry[23];
  uint64_t segments_offset;
  uint64_t sections_offset;
  uint32_t flags;
  uint16_t header_size;
  uint16_t segment_size;
  uint16_t segment_count;
  uint16_t section_size;
  uint16_t section_count;
  uint16_t names_section;
};

struct Candidate {
  uint32_t target;
  std::string_view text;
};

std::string_view as_text(Bytes bytes) {
  const std::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  return text.substr(0, text.find('\0'));
}

/// Removes a header and its payload from the front of `bytes`.
template <class Header>
std::pair<Header, Bytes> take(Bytes& bytes) {
  Header header{};
  if (bytes.size() < sizeof header) {
    throw plugin_error("the fatbin is truncated: it ends inside a header");
  }
  std::memcpy(&header, bytes.data(), sizeof header);
  if (header.header_size < sizeof header) {
    throw plugin_error("the fatbin is corrupt: a header claims {} bytes", header.header_size);
  }
  if (header.header_size > bytes.size() ||
      header.payload_size > bytes.size() - header.header_size) {
    throw plugin_error("the fatbin is truncated: a part claims {} bytes, but only {} remain",
                       header.payload_size, bytes.size());
  }
  const Bytes payload = bytes.subspan(header.header_size, header.payload_size);
  bytes = bytes.subspan(header.header_size + header.payload_size);
  return {header, payload};
}

/// Ranks a candidate text by its target. The lowest rank is chosen.
uint64_t rank(const Candidate& candidate) {
  return candidate.target <= preferred_target ? preferred_target - candidate.target
                                              : candidate.target;
}

std::vector<Candidate> best_ptx(Bytes entries, bool& saw_compressed) {
  std::vector<Candidate> found;
  while (!entries.empty()) {
    const auto [entry, payload] = take<EntryHeader>(entries);
    if (entry.kind != EntryHeader::ptx) continue;
    if ((entry.flags & EntryHeader::compression_flags) != 0) {
      saw_compressed = true;
    } else {
      found.push_back({entry.target, as_text(payload)});
    }
  }
  if (found.empty()) return found;
  const uint32_t best = std::ranges::min(found, {}, rank).target;
  std::erase_if(found, [&](const Candidate& candidate) { return candidate.target != best; });
  return found;
}

Error machine_code_only() {
  return plugin_error(
      "the image holds machine code only, and emu runs PTX; rebuild it with nvcc -ptx, or with "
      "-fatbin -gencode arch=compute_80,code=compute_80 --no-compress");
}

/// Returns the entries of each of the fatbins that lie one after another in an image.
std::vector<Bytes> split_fatbins(Bytes image) {
  std::vector<Bytes> fatbins;
  while (!image.empty()) {
    const size_t before = image.size();
    if (!as_text(image.first(std::min(before, fatbin_magic.size()))).starts_with(fatbin_magic)) {
      if (std::ranges::count(image, std::byte{0}) == std::ssize(image)) break;
      throw plugin_error("the fatbin is corrupt: {} unknown bytes follow it", image.size());
    }
    fatbins.push_back(take<FatbinHeader>(image).second);
    const size_t padding = (image.size() - before) % 8;
    image = image.subspan(std::min(padding, image.size()));
  }
  return fatbins;
}

std::vector<std::string_view> ptx_of_fatbins(Bytes image) {
  std::vector<std::string_view> units;
  bool saw_compressed = false;
  for (const Bytes entries : split_fatbins(image)) {
    for (const Candidate& unit : best_ptx(entries, saw_compressed)) units.push_back(unit.text);
  }
  if (!units.empty()) return units;
  if (!saw_compressed) throw machine_code_only();
  throw plugin_error("the image's PTX is compressed; rebuild it with nvcc --no-compress");
}

std::vector<std::string> targets_of_fatbins(Bytes image) {
  std::set<std::pair<bool, uint32_t>> targets;
  for (Bytes entries : split_fatbins(image)) {
    while (!entries.empty()) {
      const EntryHeader entry = take<EntryHeader>(entries).first;
      const bool is_ptx = entry.kind == EntryHeader::ptx;
      if (is_ptx || entry.kind == EntryHeader::cubin) targets.emplace(is_ptx, entry.target);
    }
  }
  std::vector<std::string> names;
  names.reserve(targets.size());
  for (const auto& [is_ptx, target] : targets) {
    names.push_back(fmt::format("{}_{}", is_ptx ? "compute" : "sm", target));
  }
  return names;
}

}  // namespace

std::vector<std::string_view> find_ptx(std::span<const std::byte> image) {
  const std::string_view text = as_text(image);
  if (text.starts_with(fatbin_magic)) return ptx_of_fatbins(image);
  if (text.starts_with(elf_magic)) throw machine_code_only();
  if (text.find(".version") == std::string_view::npos) {
    throw plugin_error("the image is not PTX, a cubin or a fatbin");
  }
  return {text};
}

std::vector<std::string> targets_of(std::span<const std::byte> image) {
  const std::string_view text = as_text(image);
  if (text.starts_with(fatbin_magic)) return targets_of_fatbins(image);
  if (ElfHeader elf{}; text.starts_with(elf_magic) && image.size() >= sizeof elf) {
    std::memcpy(&elf, image.data(), sizeof elf);
    return {fmt::format("sm_{}", (elf.abi_version < 8 ? elf.flags : elf.flags >> 8) & 0xff)};
  }
  constexpr std::string_view directive = ".target sm_";
  const size_t found = text.find(directive);
  if (found == text.npos) return {};
  const std::string_view rest = text.substr(found + directive.size());
  return {fmt::format("compute_{}", rest.substr(0, rest.find_first_of(", \t\r\n")))};
}

size_t fatbin_size(const void* header) {
  const auto* text = static_cast<const char*>(header);
  if (std::strncmp(text, fatbin_magic.data(), fatbin_magic.size()) == 0) {
    FatbinHeader fatbin{};
    std::memcpy(&fatbin, header, sizeof fatbin);
    return fatbin.header_size + fatbin.payload_size;
  }
  if (std::strncmp(text, elf_magic.data(), elf_magic.size()) == 0) {
    ElfHeader elf{};
    std::memcpy(&elf, header, sizeof elf);
    return std::max(elf.segments_offset + uint64_t{elf.segment_size} * elf.segment_count,
                    elf.sections_offset + uint64_t{elf.section_size} * elf.section_count);
  }
  return std::strlen(text) + 1;
}

}  // namespace kerndock::ptx
