#include "engine/split/spread.hpp"

namespace kerndock::engine {

Piece::Piece(device::Stream& on, const std::string& buffer, DType dtype, Range elements)
    : element_size(size_of(dtype)), held(elements) {
  // Messages count from the piece's start.
  const std::string name =
      elements.first == 0 ? buffer : fmt::format("{}[{}:]", buffer, elements.first);
  memory = on.allocate(elements.size() * element_size, {name, element_size});
}

void Spread::read(size_t first, size_t count, void* to) const {
  const size_t element = size_of(type().dtype);
  const Range wanted{first, first + count};
  const auto place = [&](Range part) {
    return static_cast<char*>(to) + (part.first - first) * element;
  };
  const Range mine = owners.empty() ? wanted : owners[cluster->rank].within(wanted);
  if (on_host && mine.size() > 0) on_host->source->read(mine.first, mine.size(), place(mine));
  for (const Piece& piece : on_host ? std::span<const Piece>() : std::span(pieces)) {
    const Range part = piece.own.within(wanted);
    if (part.size() > 0)
      piece.device().download(piece.at(part.first), part.size() * element, place(part));
  }
  if (mine.size() == count) return;
  std::map<size_t, size_t> found{{mine.first, mine.end}};  // the end of each range, by its first
  for (const auto& [held, bytes] : borrowed) {
    const Range part = held.within(wanted);
    if (part.size() == 0) continue;
    bytes.copy(place(part), part.size() * element, (part.first - held.first) * element);
    found[part.first] = std::max(found[part.first], part.end);
  }
  size_t covered = wanted.first;
  for (const auto& [start, end] : found) {
    if (start <= covered) covered = std::max(covered, end);
  }
  if (covered < wanted.end) {
    throw input_error(
        "an index that depends on the part leads to elements that another rank has computed; "
        "pass the buffer to the kernel, and read the element there");
  }
}

void Spread::note_unwritten(const Piece& piece, Range elements) {
  const auto first_within = [&](size_t first, size_t end) {
    const auto offset = piece.device().sanitizer().first_undefined(
        piece.at(first), (end - first) * piece.element_size);
    return offset ? first + *offset / piece.element_size : end;
  };
  for (size_t first = elements.first; (first = first_within(first, elements.end)) < elements.end;) {
    size_t end = first + 1;
    while (end < elements.end && first_within(end, end + 1) == end) ++end;
    const std::scoped_lock lock(unwritten_mutex_);
    unwritten[first] = end;
    first = end;
  }
}

void Spread::mark_unwritten(const Piece& piece, Range elements) const {
  auto run = unwritten.upper_bound(elements.first);
  if (run != unwritten.begin()) --run;
  for (; run != unwritten.end() && run->first < elements.end; ++run) {
    const Range part = elements.within({run->first, run->second});
    if (part.size() > 0)
      piece.device().sanitizer().mark_undefined(piece.at(part.first),
                                                part.size() * piece.element_size);
  }
}

}  // namespace kerndock::engine
