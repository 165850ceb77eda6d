#pragma once

#include "inspection/explanation.hpp"
#include "inspection/profile.hpp"
#include "protocol/json_line.hpp"
#include "results/report.hpp"

// The parts of the public JSON that the files which implement json_output.hpp share.
namespace kerndock::protocol {

/// Makes an array of what `render` returns for each of the items.
template <class Item, class Render>
Json array_json(const std::vector<Item>& items, Render render) {
  Json list = Json::array();
  for (const Item& item : items) list.push_back(render(item));
  return list;
}

/// Adds the keys with which most results start.
Json with_status(int exit_status, Json json);
Json error_object(const std::string& message);
Json check_json(const results::CheckReport& check);

void add_profile(const inspection::Profile& profile, Json& report);
Json explanation_json(const inspection::Explanation& explanation);
Json first_nan_json(const inspection::FirstNan& first);

}  // namespace kerndock::protocol
