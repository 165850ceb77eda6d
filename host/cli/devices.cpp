#include "cli/commands.hpp"
#include "core/text.hpp"

namespace kerndock::cli {
namespace {

std::string device_text(const device::Info& device, bool is_auto) {
  std::string text =
      fmt::format("{:<8}{}{}\n", device.id(), device.name, is_auto ? "  (picked by auto)" : "");
  text +=
      fmt::format("        compute capability {}, {} SMs, {}\n", protocol::capability_text(device),
                  device.multiprocessors, format_bytes(device.memory));
  if (device.kind == device::Kind::cuda) {
    text += fmt::format(
        "        peak {:.0f} GB/s and {:.1f} TFLOP/s in float32; driver for CUDA {}\n",
        device.bytes_per_second / 1e9, device.flops / 1e12, protocol::driver_version_text(device));
  }
  if (!device.unusable.empty()) text += "        it " + device.unusable + '\n';
  return text;
}

}  // namespace

int devices(Session& session) {
  const protocol::DeviceList list = session.supervisor().ask(protocol::ListDevices{});
  std::string text;
  for (const device::Info& device : list.devices) {
    text += device_text(device, device.id() == list.automatic);
  }
  if (!list.no_gpu.empty()) text += "No GPU: " + list.no_gpu + '\n';
  session.print_result(list, text);
  return 0;
}

}  // namespace kerndock::cli
