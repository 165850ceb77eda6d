#pragma once

#include "core/observer.hpp"
#include "steps/scope.hpp"

namespace kerndock::steps {

/// A declared buffer before the steps. Nothing is read or computed until its source is.
struct InitialBuffer {
  enum class Kind { varied, constant, undefined };

  SourcePtr source;
  Kind kind = Kind::varied;
};

using InitialBuffers = std::map<std::string, InitialBuffer, std::less<>>;

/// Works out the job's buffers, in whatever order they need, and tests what it requires.
InitialBuffers define_buffers(const job::Job& job, const Variables& variables,
                              const Observer& observer);

SourcePtr open_file(const job::File& file, std::optional<DType> dtype, const Scope& scope,
                    const Observer& observer, formats::Archives* archives = nullptr);
SourcePtr values_source(const job::Values& values, DType dtype, const Scope& scope);

}  // namespace kerndock::steps
