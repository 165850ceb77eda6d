#include "device/cuda/cuda_sanitizer.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "core/error.hpp"
#include "core/round_up.hpp"

namespace kerndock::device {
namespace {

constexpr size_t alignment = 16;
constexpr size_t canary_before = 1024;
constexpr unsigned char canary = 0xa5;
/// This many pages stay unmapped on each side, to catch an index that is wrong by many rows.
constexpr size_t moat_pages = 512;

}  // namespace

std::unique_ptr<GuardedMemory> GuardedMemory::make(int gpu, size_t bytes, Label label,
                                                   CUstream stream) {
  const Driver& api = driver();
  constexpr std::string_view action = "cannot map guarded memory";
  CUmemAllocationProp properties{};
  properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location = {CU_MEM_LOCATION_TYPE_DEVICE, gpu};
  size_t page = 0;
  check(api.cuMemGetAllocationGranularity(&page, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM),
        action);

  std::unique_ptr<GuardedMemory> memory(new GuardedMemory(bytes, std::move(label), stream));
  const size_t mapped_bytes = round_up(canary_before + round_up(bytes, alignment), page);
  memory->reserved_bytes_ = mapped_bytes + 2 * moat_pages * page;
  check(api.cuMemAddressReserve(&memory->reserved_, memory->reserved_bytes_, 0, 0, 0), action);

  CUmemGenericAllocationHandle physical = 0;
  const CUresult created = api.cuMemCreate(&physical, mapped_bytes, &properties, 0);
  if (created == CUDA_ERROR_OUT_OF_MEMORY) return nullptr;
  check(created, action);
  memory->mapped_ = memory->reserved_ + moat_pages * page;
  const CUresult mapped = api.cuMemMap(memory->mapped_, mapped_bytes, 0, physical, 0);
  api.cuMemRelease(physical);  // The mapping keeps the memory alive.
  check(mapped, action);
  memory->mapped_bytes_ = mapped_bytes;
  const CUmemAccessDesc access{properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  check(api.cuMemSetAccess(memory->mapped_, mapped_bytes, &access, 1), action);

  memory->start_ = memory->mapped_ + mapped_bytes - round_up(bytes, alignment);
  memory->paint();
  return memory;
}

GuardedMemory::~GuardedMemory() {
  const Driver& api = driver();
  api.cuStreamSynchronize(stream_);
  if (mapped_bytes_ != 0) api.cuMemUnmap(mapped_, mapped_bytes_);
  if (reserved_ != 0) api.cuMemAddressFree(reserved_, reserved_bytes_);
}

void GuardedMemory::paint() {
  const size_t after = round_up(bytes_, alignment) - bytes_;
  check(driver().cuMemsetD8Async(start_ - canary_before, canary, canary_before, stream_),
        "cannot write a canary");
  if (after == 0) return;
  check(driver().cuMemsetD8Async(start_ + bytes_, canary, after, stream_), "cannot write a canary");
}

std::optional<std::string> GuardedMemory::inspect() {
  const Driver& api = driver();
  const size_t after = round_up(bytes_, alignment) - bytes_;
  std::array<unsigned char, canary_before + alignment> seen{};
  seen.fill(canary);
  constexpr std::string_view action = "cannot read a canary";
  check(api.cuMemcpyAsync(on_device(seen.data()), start_ - canary_before, canary_before, stream_),
        action);
  if (after != 0) {
    check(api.cuMemcpyAsync(on_device(&seen[canary_before]), start_ + bytes_, after, stream_),
          action);
  }
  check(api.cuStreamSynchronize(stream_), action);

  const auto* changed =
      std::ranges::find_if(seen, [](unsigned char byte) { return byte != canary; });
  if (changed == seen.end()) return std::nullopt;
  paint();
  const auto element = static_cast<int64_t>(label_.element_size);
  const int64_t offset = changed - seen.begin() - int64_t{canary_before};
  const int64_t index = offset < 0 ? (offset - element + 1) / element
                                   : (static_cast<int64_t>(bytes_) + offset) / element;
  return fmt::format("a kernel wrote \"{}\"[{}], outside its {} elements", label_.name, index,
                     bytes_ / label_.element_size);
}

void CudaSanitizer::set_enabled(bool enabled) {
  is_enabled_ = enabled;
  findings_.clear();
}

std::byte* CudaSanitizer::allocate(size_t bytes, const Label& label, CUstream stream) {
  auto memory = GuardedMemory::make(gpu_, bytes, label, stream);
  if (!memory) return nullptr;
  std::byte* address = memory->data();
  guarded_[address] = std::move(memory);
  return address;
}

bool CudaSanitizer::release(const std::byte* address, Stream& stream) {
  const auto found = guarded_.find(address);
  if (found == guarded_.end()) return false;
  inspect(*found->second, stream);
  guarded_.erase(found);
  return true;
}

void CudaSanitizer::relabel(const void* address, const Label& label) {
  if (const auto found = guarded_.find(address); found != guarded_.end())
    found->second->relabel(label);
}

void CudaSanitizer::inspect(GuardedMemory& memory, Stream& stream) {
  if (!is_enabled_ || stream.is_lost()) return;
  if (const auto damage = memory.inspect())
    findings_.push_back({FindingKind::out_of_bounds, {}, 0, *damage});
}

std::vector<Finding> CudaSanitizer::take_findings(Stream& stream) {
  if (!is_enabled_) return {};
  const CUresult result = driver().cuStreamSynchronize(static_cast<CUstream>(stream.handle()));
  if (result == CUDA_ERROR_ILLEGAL_ADDRESS) {
    findings_.push_back(
        {FindingKind::out_of_bounds, {}, 0, "a kernel read or wrote outside every buffer"});
  } else if (result == CUDA_ERROR_MISALIGNED_ADDRESS) {
    findings_.push_back({FindingKind::misaligned, {}, 0, "a kernel used a misaligned address"});
  }
  for (const auto& [address, memory] : guarded_) inspect(*memory, stream);
  for (Finding& finding : findings_) finding.message += "; --device emu shows the line and thread";
  // A GPU's error persists, so the sanitizer stops here rather than report it again and again.
  is_enabled_ = result == CUDA_SUCCESS;
  return std::exchange(findings_, {});
}

}  // namespace kerndock::device
