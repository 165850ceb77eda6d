#pragma once

// nvcc links the CUDA runtime into a program by default, so there is no library to replace.
// Its functions still stand in the symbol table, though, and emu diverts each of them. The shared
// runtime is diverted in the same way, whatever its path or its name.
//
// The system's loader runs this code too; see platform/diversion.hpp for what that forbids.

#include "platform/diversion.hpp"

namespace kerndock::cuda_api {

/// Sends the calls of the CUDA runtime that a file holds through `select`, which must be the same
/// at every call. Returns false if the file has no runtime with symbols, or if the system does not
/// let its code be changed.
bool divert_runtime(const platform::FunctionTable& functions, platform::SelectFunction select);

/// Whether a file's name is that of one of NVIDIA's libraries, such as cuBLAS. They are stripped,
/// and hold machine code for the most part.
bool is_vendor_library(std::string_view file_name);

/// Makes the NVRTC that a file holds, if any, give PTX when it is asked for machine code. Its users
/// hand that straight to the driver, and emu can run only PTX.
void divert_nvrtc(const platform::FunctionTable& functions);

}  // namespace kerndock::cuda_api
