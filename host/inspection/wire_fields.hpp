#pragma once

// The fields of a profile and of an explanation, for sending them between processes.

#include "core/archive.hpp"
#include "inspection/explanation.hpp"
#include "inspection/profile.hpp"

namespace kerndock::wire {

inline void fields(Archive& archive, inspection::Count& it) { archive(it.actual, it.ideal); }
inline void fields(Archive& archive, inspection::Counts& it) { archive(it.values); }
inline void fields(Archive& archive, inspection::WarpAccess& it) {
  archive(it.is_shared, it.kind, it.bytes, it.lanes, it.offsets);
}
inline void fields(Archive& archive, inspection::WarpSample& it) {
  archive(it.metric, it.access, it.cost, it.weight, it.place, it.thread);
}
inline void fields(Archive& archive, inspection::LineProfile& it) {
  archive(it.file, it.line, it.counts, it.samples);
}
/// The resources and the notes are added by the command, which sends them nowhere.
inline void fields(Archive& archive, inspection::KernelProfile& it) {
  archive(it.symbol, it.launches, it.largest_launch, it.block_threads, it.shared_bytes, it.code,
          it.architecture, it.inline_source, it.lines);
}
inline void fields(Archive& archive, inspection::Profile& it) { archive(it.kernels, it.code); }

inline void fields(Archive& archive, inspection::SourceLine& it) { archive(it.file, it.line); }
inline void fields(Archive& archive, inspection::TracedLoad& it) {
  archive(it.buffer, it.is_shared, it.index, it.place, it.value, it.source, it.thread);
}
inline void fields(Archive& archive, inspection::TracedWrite& it) {
  archive(it.step, it.kernel, it.thread, it.source, it.place, it.value, it.is_atomic, it.loads,
          it.load_count, it.is_cut_short, it.has_async_source);
}
inline void fields(Archive& archive, inspection::Explanation& it) {
  archive(it.buffer, it.index, it.value, it.writes, it.write_count);
}
inline void fields(Archive& archive, inspection::NonFiniteOrigin& it) {
  archive(it.source, it.thread, it.value, it.instruction, it.operands, it.loaded_from);
}
inline void fields(Archive& archive, inspection::FirstNan& it) { archive(it.write, it.origins); }

}  // namespace kerndock::wire
