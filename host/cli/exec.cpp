#include "exec/exec.hpp"

#include <algorithm>
#include <cstdio>

#include "cli/commands.hpp"
#include "cli/result_file.hpp"
#include "core/text.hpp"
#include "inspection/advice.hpp"
#include "pages/pages.hpp"

namespace kerndock::cli {

int exec_program(const Arguments& arguments) {
  ResultFile report_file(arguments.report);
  ResultFile page(arguments.html);
  const exec::Request request{.words = arguments.program,
                              .libraries = loader::installation_folder() / "lib/kerndock/exec",
                              .sanitize = arguments.sanitize,
                              .profile = arguments.profile,
                              .suppressions = arguments.suppressions,
                              .gpus = arguments.gpus,
                              .capability = arguments.capability,
                              .timeout_seconds = arguments.timeout};
  protocol::ExecReport report =
      exec::run(request, [](const std::string& line) { std::fputs(line.c_str(), stderr); });
  if (std::ranges::count(report.findings, no_source, &Finding::file) > 0) {
    std::fputs("kerndock: those lines are the PTX's; compile with -lineinfo to get your source's\n",
               stderr);
  }
  if (report.profile) {
    add_resources(arguments, *report.profile);
    fmt::print(stderr, "kerndock: the counts on emu, which are no times\n{}",
               describe(*report.profile));
    page.write([&] { return pages::profile_page(join(arguments.program, " "), *report.profile); });
  }
  report_file.write([&] { return protocol::to_json(report) + '\n'; });
  return report.exit_status;
}

}  // namespace kerndock::cli
