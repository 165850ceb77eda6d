#pragma once

#include "engine/split/spread.hpp"

// Reading the elements that other ranks have computed.
namespace kerndock::engine {

/// Bounds the memory that a round's parcels take.
inline constexpr size_t most_bytes_a_round = size_t{256} << 20;

/// A parcel of elements that can be read here.
std::string bytes_of(const Spread& value, Range elements);

/// Makes readable here the elements that `need(rank)` gives for this rank. All ranks call it alike.
/// `settle` is called first if anything has to move.
void borrow(Spread& value, const std::function<Range(size_t rank)>& need,
            const std::function<void()>& settle);

/// For an expression that all ranks evaluate alike: each read borrows.
SourcePtr shared_view(std::string_view buffer, const std::shared_ptr<Source>& source);

}  // namespace kerndock::engine
