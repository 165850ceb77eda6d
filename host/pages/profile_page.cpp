#include <algorithm>
#include <set>

#include "core/error.hpp"
#include "core/text.hpp"
#include "inspection/advice.hpp"
#include "job/job.hpp"
#include "pages/pages.hpp"
#include "pages/warp_picture.hpp"
#include "platform/input_file.hpp"

namespace kerndock::pages {
namespace {

using inspection::Metric;

constexpr size_t most_pictures = 8;
/// The lines that are shown before and after each line with counts.
constexpr int context_lines = 3;

struct MarginColumn {
  Metric metric;
  std::string_view title;
};

constexpr MarginColumn margin_columns[] = {{Metric::global_load_requests, "load requests"},
                                           {Metric::global_load_sectors, "load sectors"},
                                           {Metric::global_store_requests, "store requests"},
                                           {Metric::global_store_sectors, "store sectors"},
                                           {Metric::shared_load_wavefronts, "load wavefronts"},
                                           {Metric::shared_store_wavefronts, "store wavefronts"},
                                           {Metric::local_bytes, "local bytes"},
                                           {Metric::branches, "branches"},
                                           {Metric::divergent_branches, "divergent"}};

/// The lines of a kernel's source files, each read once. A file that cannot be read has none.
class SourceFiles {
 public:
  explicit SourceFiles(const inspection::KernelProfile& kernel) : kernel_(kernel) {}

  const std::vector<std::string>& lines_of(const std::string& file) {
    const auto [entry, is_new] = files_.try_emplace(file);
    if (!is_new) return entry->second;
    std::string text;
    std::error_code unknown;
    if (std::filesystem::path(file).filename() == job::source_file_name) {
      text = kernel_.inline_source;
    } else if (std::filesystem::is_regular_file(file, unknown)) {
      try {
        text = platform::read_file(file);
      } catch (const Error&) {  // The counts are still worth showing, and the page says so.
        return entry->second;
      }
    }
    if (!text.empty()) entry->second = split(replace_each(text, "\r\n", "\n"), '\n');
    return entry->second;
  }

  std::string_view text_of(const std::string& file, int line) {
    const std::vector<std::string>& lines = lines_of(file);
    if (line < 1 || static_cast<size_t>(line) > lines.size()) return {};
    return lines[line - 1];
  }

 private:
  const inspection::KernelProfile& kernel_;
  std::map<std::string, std::vector<std::string>> files_;
};

std::string active_lanes(const inspection::Counts& counts) {
  if (counts[Metric::warp_instructions].actual == 0) return {};
  return fmt::format("{:.1f}", counts.active_lanes());
}

/// The part of the page that is about one kernel.
class KernelSection {
 public:
  KernelSection(const inspection::KernelProfile& kernel, SourceFiles& sources)
      : kernel_(kernel), sources_(sources), totals_(kernel.totals()), advice_(advise(kernel)) {
    for (const MarginColumn& column : margin_columns) {
      if (totals_[column.metric].actual != 0) columns_.push_back(column);
    }
  }

  Html markup() const {
    Html section = html("<h2>{}</h2>\n<p>{}{}</p><div class=tiles>{}</div>\n", title_of(kernel_),
                        launches_text(kernel_),
                        kernel_.resources ? "; " + describe(*kernel_.resources) : "", tiles());
    if (const std::string remedy = missing_lines_remedy(kernel_); !remedy.empty()) {
      section += html("<p class=note>There is no source to show: {}.</p>\n", remedy);
    }
    if (advice_.empty()) section += html("<p>No line of this kernel wastes much.</p>\n");
    for (size_t index = 0; index < std::min(advice_.size(), most_pictures); ++index) {
      section += card(advice_[index]);
    }
    std::map<std::string, std::map<int, const inspection::LineProfile*>> files;
    for (const inspection::LineProfile& line : kernel_.lines) files[line.file][line.line] = &line;
    for (const auto& [file, lines] : files) section += listing(file, lines);
    return section;
  }

 private:
  Html tiles() const {
    Html all;
    for (const auto& [metric, title] : columns_) {
      const inspection::Count& count = totals_[metric];
      if (title.ends_with("requests") || metric == Metric::branches) continue;
      all += tile(title, std::to_string(count.actual), fmt::format("ideal {}", count.ideal));
    }
    all += tile("active lanes", active_lanes(totals_), "of 32");
    return all;
  }

  Html card(const inspection::Advice& advice) const {
    const inspection::LineProfile& line = *advice.line;
    const inspection::WarpSample* sample = line.sample_of(advice.metric);
    return html(
        "<figure class=advice><figcaption>{}: <span class=bad>{}</span></figcaption><pre>{}</pre>"
        "<p><b>Cause:</b> {}.<br><b>Remedy:</b> {}.</p>{}</figure>\n",
        inspection::describe_line(line), advice.symptom,
        trim_space(sources_.text_of(line.file, line.line)), advice.cause, advice.remedy,
        sample != nullptr ? warp_picture(*sample) : Html());
  }

  Html count_cell(const inspection::LineProfile& line, Metric metric) const {
    const inspection::Count& count = line.counts[metric];
    if (count.actual == 0) return {};
    if (count.excess() == 0) return html("{}", count.actual);
    const bool is_costly = std::ranges::any_of(advice_, [&](const inspection::Advice& advice) {
      return advice.line == &line && advice.metric == metric;
    });
    return html("<b class={}>{}</b> <small>/ {}</small>", is_costly ? "bad" : "c1", count.actual,
                count.ideal);
  }

  Html listing(const std::string& file,
               const std::map<int, const inspection::LineProfile*>& counted) const {
    const auto length = static_cast<int>(sources_.lines_of(file).size());
    std::set<int> shown;
    for (const auto& [number, line] : counted) {
      shown.insert(number);
      for (int near = std::max(number - context_lines, 1);
           near <= length && near - context_lines <= number; ++near) {
        shown.insert(near);
      }
    }
    std::vector<TableColumn> titles;
    titles.reserve(columns_.size() + 3);
    for (const MarginColumn& column : columns_) titles.push_back({std::string(column.title), true});
    titles.insert(titles.end(), {{"active lanes", true}, {"line", true}, {"source"}});
    std::vector<std::vector<Html>> rows;
    for (const int number : shown) {
      std::vector<Html> row(titles.size());
      if (!rows.empty() && !shown.contains(number - 1)) {
        rows.push_back(row);
        rows.back()[columns_.size() + 1] = html("<small>…</small>");
      }
      if (const auto found = counted.find(number); found != counted.end()) {
        for (size_t index = 0; index < columns_.size(); ++index) {
          row[index] = count_cell(*found->second, columns_[index].metric);
        }
        row[columns_.size()] = html("{}", active_lanes(found->second->counts));
      }
      if (number != 0) row[columns_.size() + 1] = html("<small>{}</small>", number);
      row.back() = html("<code>{}</code>", sources_.text_of(file, number));
      rows.push_back(std::move(row));
    }
    const bool is_missing = length == 0 && !file.empty();
    return html("<h3>{}</h3>{}<div class=listing>{}</div>\n",
                file.empty() ? "Code without line information" : inspection::short_path(file),
                is_missing ? html("<p>This file cannot be read here.</p>") : Html(),
                table(titles, rows));
  }

  const inspection::KernelProfile& kernel_;
  SourceFiles& sources_;
  inspection::Counts totals_;
  std::vector<inspection::Advice> advice_;
  std::vector<MarginColumn> columns_;
};

}  // namespace

std::string profile_page(const std::string& subject, const inspection::Profile& profile) {
  Html body = html(
      "<header><p class=kind>Kerndock profile</p><h1>{}</h1>\n<p>These are counts from emu, not "
      "times. A count that is over its ideal is shown as count / ideal.</p></header>\n",
      subject);
  for (const std::string& note : profile.notes) body += html("<p class=note>{}</p>\n", note);
  if (profile.kernels.empty()) body += html("<p class=note>No kernel has run.</p>\n");
  for (const inspection::KernelProfile& kernel : profile.kernels) {
    SourceFiles sources(kernel);
    body += KernelSection(kernel, sources).markup();
  }
  return whole_page(subject, body);
}

}  // namespace kerndock::pages
