#include "platform/windows/spawn.hpp"

#include <map>
#include <memory>

#include "core/error.hpp"
#include "platform/pipe.hpp"

namespace kerndock::platform {
namespace {

/// Quotes a word for the C runtime, to which backslashes are special only before a quotation mark.
std::string quoted_word(std::string_view word) {
  if (!word.empty() && word.find_first_of(" \t\n\v\"") == word.npos) return std::string(word);
  std::string text = "\"";
  size_t backslashes = 0;
  for (const char letter : word) {
    if (letter == '"') text.append(backslashes + 1, '\\');
    backslashes = letter == '\\' ? backslashes + 1 : 0;
    text += letter;
  }
  return text.append(backslashes, '\\') + '"';
}

std::wstring command_line_of(const Command& command) {
  std::string line = '"' + command.program.string() + '"';
  for (const std::string& word : command.arguments) line += ' ' + quoted_word(word);
  return widen(line);
}

/// Makes a child's block of variables, sorted without regard to case, as Windows wants it.
std::wstring environment_of(const Command& command) {
  const auto before = [](const std::wstring& a, const std::wstring& b) {
    return CompareStringOrdinal(a.c_str(), -1, b.c_str(), -1, TRUE) == CSTR_LESS_THAN;
  };
  std::map<std::wstring, std::wstring, decltype(before)> variables;
  for (const auto& [name, value] : command.environment) {
    variables[widen(name)] = widen(name + "=" + value);
  }
  const std::unique_ptr<wchar_t, decltype(&FreeEnvironmentStringsW)> inherited(
      GetEnvironmentStringsW(), FreeEnvironmentStringsW);
  for (const wchar_t* next = inherited.get(); *next != L'\0';) {
    const std::wstring variable = next;
    variables.try_emplace(variable.substr(0, variable.find(L'=', 1)), variable);
    next += variable.size() + 1;
  }
  std::wstring block;
  for (const auto& [name, variable] : variables) block += variable + L'\0';
  return block + L'\0';
}

class Attributes {
 public:
  Attributes() {
    SIZE_T size = 0;
    InitializeProcThreadAttributeList(nullptr, capacity, 0, &size);
    bytes_.resize(size);
    InitializeProcThreadAttributeList(get(), capacity, 0, &size);
  }
  ~Attributes() { DeleteProcThreadAttributeList(get()); }
  Attributes(const Attributes&) = delete;
  Attributes& operator=(const Attributes&) = delete;

  LPPROC_THREAD_ATTRIBUTE_LIST get() {
    return reinterpret_cast<LPPROC_THREAD_ATTRIBUTE_LIST>(bytes_.data());
  }

  /// Keeps a pointer to the handles.
  bool add(DWORD_PTR attribute, std::span<HANDLE> handles) {
    return UpdateProcThreadAttribute(get(), 0, attribute, handles.data(), handles.size_bytes(),
                                     nullptr, nullptr);
  }

 private:
  static constexpr DWORD capacity = 2;
  std::vector<std::byte> bytes_;
};

Handle make_job() {
  Handle job = own(CreateJobObjectW(nullptr, nullptr));
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
  limits.BasicLimitInformation.LimitFlags =
      JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION;
  if (!job || !SetInformationJobObject(job.get(), JobObjectExtendedLimitInformation, &limits,
                                       sizeof limits)) {
    throw device_error("cannot start a process: {}", last_error());
  }
  return job;
}

}  // namespace

Handle inheritable(HANDLE handle) {
  HANDLE copy = nullptr;
  if (handle == INVALID_HANDLE_VALUE) return {};  // which would mean this process
  DuplicateHandle(GetCurrentProcess(), handle, GetCurrentProcess(), &copy, 0, TRUE,
                  DUPLICATE_SAME_ACCESS);
  return own(copy);
}

Spawned spawn(const Command& command, const Handle& output, std::vector<HANDLE> more,
              bool own_group) {
  constexpr DWORD_PTR job_list = 0x2000D;  // PROC_THREAD_ATTRIBUTE_JOB_LIST, which MinGW lacks
  SECURITY_ATTRIBUTES inherit{sizeof inherit, nullptr, TRUE};
  const Handle nothing =
      own(CreateFileW(L"NUL", GENERIC_READ | GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_WRITE,
                      &inherit, OPEN_EXISTING, 0, nullptr));
  more.push_back(nothing.get());
  if (output) more.push_back(output.get());
  Spawned spawned{make_job()};
  HANDLE job = spawned.job.get();

  Attributes attributes;
  STARTUPINFOEXW start{{sizeof start}, attributes.get()};
  start.StartupInfo.dwFlags = STARTF_USESTDHANDLES;
  start.StartupInfo.hStdInput = nothing.get();
  start.StartupInfo.hStdOutput = start.StartupInfo.hStdError = (output ? output : nothing).get();
  // A program without a console, which may have loaded our DLL, must not have one flash up.
  const DWORD flags = EXTENDED_STARTUPINFO_PRESENT | CREATE_UNICODE_ENVIRONMENT |
                      (own_group ? CREATE_NEW_PROCESS_GROUP : CREATE_NO_WINDOW);
  const std::wstring program = system_path(command.program);
  std::wstring line = command_line_of(command);
  std::wstring variables = environment_of(command);
  PROCESS_INFORMATION started{};
  if (!attributes.add(PROC_THREAD_ATTRIBUTE_HANDLE_LIST, more) ||
      !attributes.add(job_list, {&job, 1}) ||
      !CreateProcessW(program.c_str(), line.data(), nullptr, nullptr, TRUE, flags, variables.data(),
                      nullptr, &start.StartupInfo, &started)) {
    const std::string cause = last_error();
    throw device_error("cannot start {}: {}", command.program.string(), cause);
  }
  CloseHandle(started.hThread);
  spawned.process = own(started.hProcess);
  return spawned;
}

ProgramResult run_program(const Command& command) {
  Pipe pipe = make_pipe();
  const Spawned spawned = spawn(command, inheritable(pipe.write.get()), {}, false);
  pipe.write = {};
  ProgramResult result;
  LineReader reader(std::move(pipe.read));
  while (auto line = reader.read()) {
    if (line->ends_with('\r')) line->pop_back();
    result.output += *line + '\n';
  }
  DWORD status = 1;
  WaitForSingleObject(spawned.process.get(), INFINITE);
  GetExitCodeProcess(spawned.process.get(), &status);
  result.succeeded = status == 0;
  return result;
}

}  // namespace kerndock::platform
