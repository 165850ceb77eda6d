#include <iostream>

#include "cli/commands.hpp"
#include "protocol/json_input.hpp"

namespace kerndock::cli {
namespace {

protocol::JobReport answer_line(Session& session, const std::string& line,
                                const protocol::ServeRequest& defaults) {
  protocol::JobReport report;
  try {
    const protocol::ServeRequest request = protocol::parse_serve_request(line, defaults);
    report = session.supervisor().run(request.run, request.timeout_seconds);
    report.id = request.id;
  } catch (const Error& error) {
    report =
        protocol::error_report(Error(error.kind(), fmt::format("the request: {}", error.what())));
    report.id = protocol::id_of_refused_request(line);
  }
  return report;
}

}  // namespace

int serve(Session& session) {
  std::ios::sync_with_stdio(false);
  const protocol::ServeRequest defaults{session.run_request(), session.arguments.timeout};
  session.supervisor().warm_up();
  for (std::string line; std::getline(std::cin, line);) {
    if (line.find_first_not_of(" \t\r") == line.npos) continue;
    session.print(protocol::to_json(answer_line(session, line, defaults)) + '\n');
    session.supervisor().warm_up();
  }
  return 0;
}

}  // namespace kerndock::cli
