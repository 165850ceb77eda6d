#include "pages/chart.hpp"

#include <cmath>
#include <set>

namespace kerndock::pages {
namespace {

constexpr double left_margin = 54;
constexpr double right_margin = 12;
constexpr double top_margin = 28;
constexpr double bottom_margin = 42;
constexpr double letter_width = 7;
constexpr size_t longest_label = 20;

std::string shortened(const std::string& label) {
  if (label.size() <= longest_label) return label;
  size_t end = longest_label - 1;
  while (end > 0 && (label[end] & 0xc0) == 0x80) --end;
  return label.substr(0, end) + "…";
}

}  // namespace

Chart::Chart(Axis x, Axis y, Size size)
    : x_(std::move(x)),
      y_(std::move(y)),
      width_(size == Size::large ? 540 : 350),
      height_(size == Size::large ? 320 : 240) {}

std::string Chart::colour(size_t series) { return fmt::format("c{}", series % colour_count); }

ChartPoint Chart::pixel(ChartPoint point) const {
  return {left_margin + x_.fraction(point.x) * (width_ - left_margin - right_margin),
          top_margin + (1 - y_.fraction(point.y)) * (height_ - top_margin - bottom_margin)};
}

void Chart::line(std::span<const ChartPoint> points, std::string_view style) {
  std::string path;
  for (const ChartPoint& point : points) {
    const auto [x, y] = pixel(point);
    path += fmt::format("{}{:.1f} {:.1f}", path.empty() ? 'M' : 'L', x, y);
  }
  marks_ += html("<path class=\"{}\" d=\"{}\"/>\n", style, path);
}

void Chart::dot(ChartPoint point, std::string_view style, std::string_view tooltip) {
  const auto [x, y] = pixel(point);
  marks_ +=
      html("<circle class=\"{}\" cx=\"{:.1f}\" cy=\"{:.1f}\" r=\"4\"><title>{}</title></circle>\n",
           style, x, y, tooltip);
}

void Chart::cloud(std::span<const ChartPoint> points, std::string_view style) {
  std::set<std::pair<long, long>> drawn;
  std::string path;
  for (const ChartPoint& point : points) {
    const auto [x, y] = pixel(point);
    if (!drawn.emplace(std::lround(x / 2), std::lround(y / 2)).second) continue;
    path += fmt::format("M{:.0f} {:.0f}h0", x, y);
  }
  marks_ += html("<path class=\"cloud {}\" d=\"{}\"/>\n", style, path);
}

void Chart::legend(std::string_view style, std::string_view text) {
  legend_ += html("<span><i class=\"{}\"></i>{}</span>", style, text);
}

void Chart::remark(std::string_view text) { legend_ += html("<span>{}</span>", text); }

/// A label that would run into the one before it is left out.
Html Chart::x_labels() const {
  const double base = height_ - bottom_margin;
  Html labels =
      html("<path class=\"rule\" d=\"M{} {}H{}\"/>", left_margin, base, width_ - right_margin);
  double free_from = 0;
  for (const auto& [value, whole_label] : x_.ticks) {
    const std::string label = shortened(whole_label);
    const double x = pixel({value, y_.low}).x;
    const double half = letter_width * static_cast<double>(label.size()) / 2;
    if (x - half < free_from) continue;
    free_from = x + half + letter_width;
    labels +=
        html("<path class=\"rule\" d=\"M{0:.1f} {1}v5\"/><text x=\"{0:.1f}\" y=\"{2}\">{3}</text>",
             x, base, base + 18, label);
  }
  labels += html("<text x=\"{}\" y=\"{}\">{}</text>\n", (left_margin + width_ - right_margin) / 2,
                 height_ - 5, x_.title);
  return labels;
}

Html Chart::y_labels() const {
  Html labels = html("<text class=\"left\" x=\"0\" y=\"17\">{}</text>", y_.title);
  for (const auto& [value, label] : y_.ticks) {
    const double y = pixel({x_.low, value}).y;
    labels +=
        html("<path class=\"rule\" d=\"M{} {:.1f}H{}\"/>", left_margin, y, width_ - right_margin);
    labels += html("<text class=\"right\" x=\"{}\" y=\"{:.1f}\">{}</text>\n", left_margin - 6,
                   y + 4, label);
  }
  return labels;
}

Html Chart::figure(std::string_view caption) const {
  return html(
      "<figure><figcaption>{0}</figcaption>\n"
      "<svg viewBox=\"0 0 {1} {2}\" role=\"img\" aria-label=\"{0}\">\n{3}{4}{5}</svg>\n"
      "<div class=legend>{6}</div></figure>\n",
      caption, width_, height_, y_labels(), x_labels(), marks_, legend_);
}

}  // namespace kerndock::pages
