#pragma once

#include "core/observer.hpp"
#include "steps/scope.hpp"

namespace kerndock::steps {

/// A declared buffer's contents before the steps. Nothing is read or computed until `source` is
/// read.
struct InitialBuffer {
  /// Whether the elements may differ, all have one value, or were given no value by the job.
  enum class Kind { varied, constant, undefined };

  SourcePtr source;
  Kind kind = Kind::varied;
};

using InitialBuffers = std::map<std::string, InitialBuffer, std::less<>>;

/// Tests the job's "require" conditions, and defines its buffers in whatever order they depend on
/// each other.
InitialBuffers define_buffers(const job::Job& job, const Variables& variables,
                              const Observer& observer);

/// Opens a file that the job names, with the vars in its path and options filled in.
SourcePtr open_file(const job::File& file, std::optional<DType> dtype, const Scope& scope,
                    const Observer& observer, formats::Archives* archives = nullptr);
/// Evaluates a list of values that is written out in the job.
SourcePtr values_source(const job::Values& values, DType dtype, const Scope& scope);

}  // namespace kerndock::steps
