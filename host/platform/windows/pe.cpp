#include <algorithm>

#include "platform/library_bytes.hpp"
#include "platform/shared_library.hpp"
#include "platform/windows/win32.hpp"

namespace kerndock::platform {
namespace {

#if defined(_M_ARM64) || defined(__aarch64__)
constexpr WORD own_machine = IMAGE_FILE_MACHINE_ARM64;
#else
constexpr WORD own_machine = IMAGE_FILE_MACHINE_AMD64;
#endif

std::string machine_name(WORD machine) {
  if (machine == IMAGE_FILE_MACHINE_AMD64) return "x86-64";
  if (machine == IMAGE_FILE_MACHINE_ARM64) return "ARM64";
  return fmt::format("machine type {:#x}", machine);
}

void check_header(const IMAGE_NT_HEADERS64& header) {
  if (header.Signature != IMAGE_NT_SIGNATURE) throw damaged("a wrong header");
  if (header.OptionalHeader.Magic == IMAGE_NT_OPTIONAL_HDR32_MAGIC) throw has_32_bits();
  if (header.FileHeader.Machine != own_machine) {
    throw wrong_machine(machine_name(header.FileHeader.Machine), machine_name(own_machine));
  }
  if ((header.FileHeader.Characteristics & IMAGE_FILE_DLL) == 0) {
    throw plugin_error("it is a program, not a DLL; build it with kerndock_add_plugin");
  }
}

/// A DLL's file, read by the addresses that its parts will have once it is loaded.
class Pe {
 public:
  explicit Pe(std::string_view bytes) : file_(bytes) {
    const uint64_t start = static_cast<DWORD>(file_.read<IMAGE_DOS_HEADER>(0).e_lfanew);
    header_ = file_.read<IMAGE_NT_HEADERS64>(start);
    check_header(header_);
    const IMAGE_FILE_HEADER& counts = header_.FileHeader;
    sections_ = file_.array<IMAGE_SECTION_HEADER>(
        start + offsetof(IMAGE_NT_HEADERS64, OptionalHeader) + counts.SizeOfOptionalHeader,
        counts.NumberOfSections * sizeof(IMAGE_SECTION_HEADER));
    for (const auto& section : sections_) content_of(section);
    // MinGW's linker ends the file with the symbols and their names, which start with their size.
    if (const uint64_t symbols = counts.PointerToSymbolTable; symbols != 0) {
      const uint64_t names = symbols + uint64_t{counts.NumberOfSymbols} * IMAGE_SIZEOF_SYMBOL;
      file_.range(names, file_.read<DWORD>(names));
    }
  }

  std::vector<std::string> imported_libraries() const {
    std::vector<std::string> names;
    for (DWORD address = table(IMAGE_DIRECTORY_ENTRY_IMPORT); address != 0;
         address += sizeof(IMAGE_IMPORT_DESCRIPTOR)) {
      const auto entry = LibraryBytes(from(address)).read<IMAGE_IMPORT_DESCRIPTOR>(0);
      if (entry.Name == 0) break;
      names.push_back(text_at(from(entry.Name), 0));
    }
    return names;
  }

  std::vector<std::string> exported_names() const {
    const DWORD address = table(IMAGE_DIRECTORY_ENTRY_EXPORT);
    if (address == 0) return {};
    const auto exports = LibraryBytes(from(address)).read<IMAGE_EXPORT_DIRECTORY>(0);
    if (exports.NumberOfNames == 0) return {};
    std::vector<std::string> names;
    for (const DWORD name : LibraryBytes(from(exports.AddressOfNames))
                                .array<DWORD>(0, exports.NumberOfNames * sizeof(DWORD))) {
      names.push_back(text_at(from(name), 0));
    }
    return names;
  }

 private:
  DWORD table(DWORD index) const {
    const IMAGE_OPTIONAL_HEADER64& tables = header_.OptionalHeader;
    return index < tables.NumberOfRvaAndSizes ? tables.DataDirectory[index].VirtualAddress : 0;
  }

  std::string_view content_of(const IMAGE_SECTION_HEADER& section) const {
    return file_.range(section.PointerToRawData, section.SizeOfRawData);
  }

  /// Returns the bytes from an address to the end of its section.
  std::string_view from(DWORD address) const {
    for (const auto& section : sections_) {
      const DWORD offset = address - section.VirtualAddress;
      if (offset < section.SizeOfRawData) return content_of(section).substr(offset);
    }
    throw damaged("an address outside every section");
  }

  LibraryBytes file_;
  IMAGE_NT_HEADERS64 header_{};
  std::vector<IMAGE_SECTION_HEADER> sections_;
};

}  // namespace

LibraryFile inspect_library(std::string_view bytes) {
  if (bytes.starts_with("\177ELF")) {
    throw plugin_error("it is a library for Linux; rebuild it for Windows");
  }
  if (!std::string_view("MZ").starts_with(bytes.substr(0, 2))) {
    throw plugin_error("it is not a DLL; build it with kerndock_add_plugin");
  }
  const Pe file(bytes);
  return {.needed = file.imported_libraries(), .exported = file.exported_names()};
}

}  // namespace kerndock::platform
