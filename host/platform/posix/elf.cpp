#include <elf.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <span>

#include "core/error.hpp"
#include "core/text.hpp"
#include "platform/library_bytes.hpp"
#include "platform/shared_library.hpp"

namespace kerndock::platform {
namespace {

#ifdef __aarch64__
constexpr uint16_t own_machine = EM_AARCH64;
#else
constexpr uint16_t own_machine = EM_X86_64;
#endif

std::string machine_name(uint16_t machine) {
  constexpr std::array<std::pair<uint16_t, const char*>, 5> names{{{EM_X86_64, "x86-64"},
                                                                   {EM_AARCH64, "AArch64"},
                                                                   {EM_PPC64, "PowerPC"},
                                                                   {EM_RISCV, "RISC-V"},
                                                                   {EM_CUDA, "a GPU (a cubin)"}}};
  for (const auto& [code, name] : names) {
    if (code == machine) return name;
  }
  return fmt::format("machine type {}", machine);
}

Elf64_Ehdr read_header(std::string_view bytes) {
  if (bytes.starts_with("MZ")) throw plugin_error("it is a Windows DLL; rebuild it for Linux");
  if (!std::string_view(ELFMAG).starts_with(bytes.substr(0, SELFMAG))) {
    throw plugin_error("it is not a shared library; build it with kerndock_add_plugin");
  }
  const LibraryBytes file(bytes);
  if (file.range(0, EI_NIDENT)[EI_CLASS] == ELFCLASS32) throw has_32_bits();
  const auto header = file.read<Elf64_Ehdr>(0);
  if (header.e_machine != own_machine) {
    throw wrong_machine(machine_name(header.e_machine), machine_name(own_machine));
  }
  if (header.e_type != ET_DYN) {
    throw plugin_error(
        "it is an object file or a program, not a shared library; link with -shared");
  }
  if (header.e_phentsize != sizeof(Elf64_Phdr)) throw damaged("a wrong header");
  return header;
}

void add_own_folders(const std::string& search_path, LibraryFile& library) {
  for (const std::string& folder : split(search_path, ':')) {
    for (const std::string_view origin : {"$ORIGIN", "${ORIGIN}"}) {
      if (folder.starts_with(origin))
        library.own_folders.push_back(fmt::format(".{}", folder.substr(origin.size())));
    }
  }
}

void read_section(const LibraryBytes& file, const Elf64_Shdr& section, std::string_view strings,
                  LibraryFile& library) {
  if (section.sh_type == SHT_DYNAMIC) {
    for (const auto& entry : file.array<Elf64_Dyn>(section.sh_offset, section.sh_size)) {
      if (entry.d_tag == DT_NEEDED) library.needed.push_back(text_at(strings, entry.d_un.d_val));
      if (entry.d_tag == DT_RUNPATH || entry.d_tag == DT_RPATH) {
        add_own_folders(text_at(strings, entry.d_un.d_val), library);
      }
    }
    return;
  }
  for (const auto& symbol : file.array<Elf64_Sym>(section.sh_offset, section.sh_size)) {
    const bool defined = symbol.st_shndx != SHN_UNDEF && symbol.st_shndx != SHN_ABS;
    if (defined && ELF64_ST_BIND(symbol.st_info) != STB_LOCAL) {
      library.exported.push_back(text_at(strings, symbol.st_name));
    }
  }
}

}  // namespace

LibraryFile inspect_library(std::string_view bytes) {
  const Elf64_Ehdr header = read_header(bytes);
  const LibraryBytes file(bytes);
  bool dynamic = false;
  for (const auto& segment :
       file.array<Elf64_Phdr>(header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr))) {
    file.range(segment.p_offset, segment.p_filesz);
    dynamic = dynamic || segment.p_type == PT_DYNAMIC;
  }
  if (!dynamic) throw damaged("no dynamic segment");

  // Linkers write the sections' table last, so an empty one marks a file still being written.
  const auto sections = file.array<Elf64_Shdr>(header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));
  if (!sections.empty() && sections.back().sh_type == SHT_NULL) throw damaged("its end is blank");

  LibraryFile library;
  for (const uint32_t wanted : {SHT_DYNAMIC, SHT_DYNSYM}) {
    const auto section = std::ranges::find(sections, wanted, &Elf64_Shdr::sh_type);
    if (section == sections.end()) continue;
    if (section->sh_link >= sections.size()) throw damaged("no table of names");
    const Elf64_Shdr& strings = sections[section->sh_link];
    read_section(file, *section, file.range(strings.sh_offset, strings.sh_size), library);
  }
  return library;
}

PostponedConstructors::PostponedConstructors(std::string& bytes) {
  const Elf64_Ehdr header = read_header(bytes);
  const LibraryBytes file(bytes);
  for (const auto& segment :
       file.array<Elf64_Phdr>(header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr))) {
    if (segment.p_type != PT_DYNAMIC) continue;
    std::vector<Elf64_Dyn> entries = file.array<Elf64_Dyn>(segment.p_offset, segment.p_filesz);
    for (Elf64_Dyn& entry : entries) {
      if (entry.d_tag == DT_INIT_ARRAY) offset_ = entry.d_un.d_ptr;
      if (entry.d_tag != DT_INIT_ARRAYSZ) continue;
      count_ = entry.d_un.d_val / sizeof(void*);
      entry.d_un.d_val = 0;
    }
    std::memcpy(&bytes[segment.p_offset], entries.data(), entries.size() * sizeof(Elf64_Dyn));
  }
}

void PostponedConstructors::run(const LoadedFile& library) const {
  using Constructor = void (*)(int count, char** arguments, char** environment);
  char* no_arguments[] = {nullptr};
  for (const Constructor constructor :
       std::span(reinterpret_cast<const Constructor*>(library.base + offset_), count_)) {
    constructor(0, no_arguments, environ);
  }
}

}  // namespace kerndock::platform
