#pragma once

#include <string_view>

#include "protocol/messages.hpp"

namespace kerndock::worker {

/// The argument that turns the command into a worker. The encoded WorkerOptions follow it.
inline constexpr std::string_view worker_flag = "--as-worker";

/// The main function of a worker. It answers requests until its supervisor has no more.
void serve_supervisor(std::string_view encoded_options);

/// The parcels that ranks exchange are too large for a message, so they pass between a worker and
/// its supervisor through a file in the scratch folder. The message carries only their sizes.
protocol::ParcelSizes write_parcels(const std::filesystem::path& scratch,
                                    const run::Cluster::Parcels& parcels);
run::Cluster::Parcels read_parcels(const std::filesystem::path& scratch,
                                   const protocol::ParcelSizes& sizes);

}  // namespace kerndock::worker
