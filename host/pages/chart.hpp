#pragma once

#include <span>
#include <string>
#include <string_view>

#include "pages/axis.hpp"
#include "pages/html.hpp"

namespace kerndock::pages {

struct ChartPoint {
  double x;
  double y;
};

/// An SVG figure. A `style` is classes of the style sheet: a colour, and perhaps "dashed".
class Chart {
 public:
  enum class Size { large, small };
  static constexpr size_t colour_count = 8;

  Chart(Axis x, Axis y, Size size = Size::large);

  static std::string colour(size_t series);

  const Axis& x() const { return x_; }
  const Axis& y() const { return y_; }

  void line(std::span<const ChartPoint> points, std::string_view style);
  void dot(ChartPoint point, std::string_view style, std::string_view tooltip);
  /// Draws faint dots without tooltips, so that thousands of them take few bytes.
  void cloud(std::span<const ChartPoint> points, std::string_view style);
  void legend(std::string_view style, std::string_view text);
  void remark(std::string_view text);

  Html figure(std::string_view caption) const;

 private:
  ChartPoint pixel(ChartPoint point) const;
  Html x_labels() const;
  Html y_labels() const;

  Axis x_;
  Axis y_;
  double width_;
  double height_;
  Html marks_;
  Html legend_;
};

}  // namespace kerndock::pages
