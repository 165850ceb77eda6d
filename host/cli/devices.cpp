#include "cli/commands.hpp"
#include "core/text.hpp"

namespace kerndock::cli {
namespace {

std::string device_text(const Json& device, bool is_auto) {
  std::string text = fmt::format(
      "{:<8}{}{}\n        compute capability {}, {} SMs, {}", device["id"].get<std::string>(),
      device["name"].get<std::string>(), is_auto ? "  (picked by auto)" : "",
      device["compute_capability"].get<std::string>(), device["multiprocessors"].get<int>(),
      format_bytes(device["memory_bytes"]));
  if (device.contains("driver_version")) {
    text += fmt::format(
        "\n        peak {:.0f} GB/s and {:.1f} TFLOP/s in float32; driver for CUDA {}",
        device["peak_bytes_per_second"].get<double>() / 1e9,
        device["peak_flops"].get<double>() / 1e12, device["driver_version"].get<std::string>());
  }
  if (device.contains("unusable")) text += "\n        it " + device["unusable"].get<std::string>();
  return text + '\n';
}

}  // namespace

int devices(Session& session) {
  Json reply = or_throw(session.supervisor().ask({{"command", "devices"}}, std::nullopt));
  reply["version"] = 1;
  std::string text;
  for (const Json& device : reply["devices"])
    text += device_text(device, device["id"] == reply["auto"]);
  if (reply.contains("no_gpu")) text += "No GPU: " + reply["no_gpu"].get<std::string>() + '\n';
  session.print(reply, text);
  return 0;
}

}  // namespace kerndock::cli
