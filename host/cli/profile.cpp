#include "cli/collisions.hpp"
#include "cli/commands.hpp"
#include "cli/report_text.hpp"
#include "cli/result_file.hpp"
#include "inspection/resources.hpp"
#include "loader/toolkit.hpp"
#include "pages/pages.hpp"

namespace kerndock::cli {

void add_resources(const Arguments& arguments, inspection::Profile& profile) {
  if (arguments.target == "none" || profile.kernels.empty()) return;
  std::filesystem::path ptxas;
  if (const auto nvcc = loader::find_toolkit().nvcc) {
    ptxas = std::filesystem::weakly_canonical(*nvcc);
    ptxas.replace_filename("ptxas" + ptxas.extension().string());
  }
  if (ptxas.empty() || !platform::stamp_of(ptxas)) {
    profile.notes.emplace_back(
        "registers and occupancy need the ptxas of a CUDA toolkit; set CUDA_HOME to one");
    return;
  }
  std::optional<int> capability;
  if (!arguments.target.empty()) capability = inspection::parse_target(arguments.target);
  inspection::add_resources(profile, ptxas, capability);
}

int profile(Session& session) {
  const Arguments& arguments = session.arguments;
  const std::vector<Batch> batches = list_batches(session);
  refuse_collisions(session, batches);
  ResultFile out(arguments.out);
  ResultFile page(arguments.html);
  protocol::JobReport report = session.supervisor().run(batches[0][0], arguments.timeout);
  if (std::optional<inspection::Profile>& counts = report.outcome.profile;
      counts && !report.is_error()) {
    add_resources(arguments, *counts);
    out.write([&] { return protocol::to_json(report) + '\n'; });
    page.write([&] {
      return pages::profile_page(arguments.jobs[0] + settings_text(report.job->set), *counts);
    });
  }
  show_report(session, report);
  return report.exit_status;
}

}  // namespace kerndock::cli
