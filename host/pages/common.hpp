#pragma once

#include <optional>
#include <string>
#include <vector>

#include "pages/html.hpp"
#include "protocol/measurements.hpp"

// What the bench page and the tune page share.
namespace kerndock::pages {

/// The device that a page is about. The page of a replay has none.
using PageDevice = std::optional<protocol::MeasuredDevice>;

/// Returns `number` if a logarithmic axis could place it, and nullopt for zero, NaN and the like.
std::optional<double> plottable(std::optional<double> number);

/// Returns the finite number that `text` spells, if it spells one.
std::optional<double> numeric_value(const std::string& text);

/// Returns each label once. They are in rising order if all are numbers, and otherwise in the order
/// in which they first occur.
std::vector<std::string> distinct_labels(const std::vector<std::string>& labels);

/// Spells each value of a configuration as the JSON result does, but without quotes.
protocol::Vars labels_of(const Config& config);

/// These two format settings as "BLOCK=128, TILE=4", in text and in markup.
std::string settings_text(const protocol::Vars& settings);
Html settings_chips(const protocol::Vars& settings);

/// The header names the job and the device, and warns if the times are not from this machine's GPU.
Html page_header(std::string_view kind, const std::string& job, const PageDevice& device);

/// Makes `quantity` the title of an axis or a column, by adding "emulated" if it is.
std::string on_device(std::string_view quantity, const PageDevice& device);

}  // namespace kerndock::pages
