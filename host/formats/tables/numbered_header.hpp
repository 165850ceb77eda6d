#pragma once

#include "formats/tables/rows.hpp"

namespace kerndock::formats::tables {

/// What a first row of numbers is. pandas writes 0,1,2 above columns that have no names.
enum class FirstRow { data, header, either };

/// A row that counts from 0 is a header if a column below it has its whole numbers written like
/// 2.0, since no program would then write the first as 1. It is one too if it has the empty corner
/// that pandas leaves above its index.
FirstRow judge_first_row(const Row& first, const platform::InputFile& file, char separator);

}  // namespace kerndock::formats::tables
