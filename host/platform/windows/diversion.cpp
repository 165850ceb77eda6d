// On Windows, emu cannot run programs or the kernels of DLLs. These are empty stand-ins for all
// that serves only that purpose. Callers test `can_divert`, or find nothing to divert.

#include "platform/diversion.hpp"

#include "core/error.hpp"
#include "platform/address_space.hpp"
#include "platform/call_stack.hpp"
#include "platform/foreground_program.hpp"
#include "platform/shared_library.hpp"

namespace kerndock::platform {

Diversion* make_diversion(SelectFunction /*select*/, std::string_view /*name*/, int /*version*/) {
  return nullptr;
}
void* make_entry_point(Diversion* /*diversion*/) { return nullptr; }

FunctionTable::FunctionTable(const LoadedFile& /*loaded*/) {}
FunctionTable::~FunctionTable() = default;
FunctionTable::Function FunctionTable::operator[](size_t /*index*/) const { return {}; }
std::byte* FunctionTable::find(std::string_view /*name*/) const { return nullptr; }
bool FunctionTable::has_section(std::string_view /*name*/) const { return false; }

WritableCode::WritableCode(std::byte* /*first*/, std::byte* /*last*/) {}
WritableCode::~WritableCode() = default;
void WritableCode::divert(std::byte* /*function*/, Diversion* /*diversion*/) const {}
void WritableCode::redirect(std::byte* /*function*/, const std::byte* /*other*/) const {}

std::vector<LoadedFile> SharedLibrary::with_dependencies() const { return {}; }
PostponedConstructors::PostponedConstructors(std::string& /*bytes*/) {}
void PostponedConstructors::run(const LoadedFile& /*library*/) const {}

std::vector<const void*> call_stack_from(const void* first) { return {first}; }
CodePlace place_of_call(const void* /*return_address*/) { return {}; }

Handle make_unmapped_memory(size_t /*bytes*/) { return {}; }
bool map_memory(const Handle& /*memory*/, std::byte* /*address*/, size_t /*bytes*/) {
  return false;
}
void unmap_memory(std::byte* /*address*/, size_t /*bytes*/) {}
std::filesystem::path file_of_code(const void* /*address*/) { return {}; }
void call_in_forked_child(void (* /*function*/)()) {}
unsigned fork_generation() { return 0; }

ForegroundProgram::ForegroundProgram(const Command& /*command*/) {
  throw input_error("exec does not work on Windows yet");
}
std::optional<int> ForegroundProgram::wait(std::chrono::milliseconds /*longest*/) { return id_; }
void ForegroundProgram::kill_with_descendants() {}

}  // namespace kerndock::platform
