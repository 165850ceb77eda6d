#include "cli/collisions.hpp"

#include <algorithm>

#include "cli/result_file.hpp"
#include "engine/job_files.hpp"
#include "platform/file_identity.hpp"

namespace kerndock::cli {
namespace {

using engine::JobFile;
using platform::FileIdentity;

struct ListedRun {
  const engine::RunRequest* request;
  size_t batch;
  engine::JobFiles listed;

  /// The file that --each gives this run; empty without that flag.
  std::string each_file() const {
    const engine::Settings& settings = request->settings;
    return settings.each.empty() ? "" : settings.values.at(settings.each);
  }
};

/// Adds the files in the worker's answer.
void add_listed(const Json& answer, engine::JobFiles& listed) {
  for (const Json& file : answer.at("files")) {
    listed.files.push_back({file.at("role"), file.at("path").get<std::string>()});
  }
  listed.is_complete = answer.at("complete");
}

std::vector<ListedRun> list_named_files(Session& session, const std::vector<Batch>& batches) {
  std::vector<ListedRun> runs;
  Json requests = Json::array();
  for (size_t batch = 0; batch < batches.size(); ++batch) {
    for (const engine::RunRequest& request : batches[batch]) {
      runs.push_back({&request, batch, {}});
      requests.push_back(worker::encode(request));
    }
  }
  const Json reply = or_throw(session.supervisor().ask(
      {{"command", "files"}, {"runs", requests}, {"plan", false}}, std::nullopt));
  for (size_t index = 0; index < runs.size(); ++index) {
    add_listed(reply.at("runs").at(index), runs[index].listed);
  }
  return runs;
}

/// Whether the command may replace a file that is a header of another job, or of a job that a
/// flag's file knows nothing about.
bool may_replace_a_header(const Arguments& arguments, const std::vector<ListedRun>& runs) {
  const auto is_present = [](const std::filesystem::path& path) {
    return exists(platform::file_identity(path));
  };
  if (std::ranges::any_of(flag_files(arguments), is_present, &FlagFile::path)) return true;
  return arguments.jobs.size() > 1 && std::ranges::any_of(runs, [&](const ListedRun& run) {
           return std::ranges::any_of(run.listed.files, [&](const JobFile& file) {
             return file.role == JobFile::Role::output && is_present(file.path);
           });
         });
}

/// Only planning a job finds its headers, and the paths that depend on its buffers. That reads its
/// inputs and compiles its modules, so it is done only for the runs that need it.
void add_planned_files(Session& session, std::vector<ListedRun>& runs) {
  const bool needs_headers = may_replace_a_header(session.arguments, runs);
  std::set<std::pair<size_t, std::filesystem::path>> known_modules;
  for (ListedRun& run : runs) {
    bool has_new_module = false;
    for (const JobFile& file : run.listed.files) {
      if (file.role != JobFile::Role::module) continue;
      has_new_module = known_modules.emplace(run.batch, file.path).second || has_new_module;
    }
    if (run.listed.is_complete && !(needs_headers && has_new_module)) continue;
    const Json reply =
        session.supervisor().ask({{"command", "files"},
                                  {"runs", Json::array({worker::encode(*run.request)})},
                                  {"plan", true}},
                                 session.arguments.timeout);
    // After a crash or a timeout, the run itself will report the same.
    if (!reply.contains("error")) add_listed(reply.at("runs").at(0), run.listed);
  }
}

/// Holds what each run would write against what the others use.
class CollisionFinder {
 public:
  explicit CollisionFinder(const std::vector<ListedRun>& runs) {
    for (const ListedRun& run : runs) {
      for (const JobFile& file : run.listed.files) {
        uses_[platform::file_identity(file.path)].push_back({&run, &file});
      }
    }
  }

  void examine(const FlagFile& flag) const {
    const auto found = uses_.find(platform::file_identity(flag.path));
    if (found == uses_.end()) return;
    const Use& use = found->second[0];
    throw input_error("{} {}: that would write over {} of {}; give another name", flag.flag,
                      flag.path, describe(use.file->role), use.run->request->file.string());
  }

  void examine_outputs() const {
    for (const auto& [identity, uses] : uses_) {
      refuse_shared_output(uses);
      std::vector<Use> readers;
      std::set<const ListedRun*> refusing;  // these runs will refuse such an output themselves
      for (const Use& use : uses) {
        if (use.file->role != JobFile::Role::output) readers.push_back(use);
        if (use.file->is_protected()) refusing.insert(use.run);
      }
      for (const Use& writer : uses) {
        if (writer.file->role != JobFile::Role::output || refusing.contains(writer.run)) continue;
        for (const Use& reader : readers) examine(writer, reader, exists(identity));
      }
    }
  }

 private:
  struct Use {
    const ListedRun* run;
    const JobFile* file;
  };

  /// Hard links to one file may be the outputs of two runs, as each link gets a new file.
  static void refuse_shared_output(const std::vector<Use>& uses) {
    std::map<std::pair<size_t, FileIdentity>, const ListedRun*> writers;
    for (const auto& [run, file] : uses) {
      if (file->role != JobFile::Role::output || uses.size() == 1) continue;
      const auto first =
          writers.try_emplace({run->batch, platform::entry_identity(file->path)}, run);
      if (first.first->second == run) continue;
      throw input_error(
          "--each: the runs for {} and {} would both write {}; give each its own output, as with "
          "${{{}_stem}}",
          first.first->second->each_file(), run->each_file(), file->path.string(),
          run->request->settings.each);
    }
  }

  /// One job may make the input of the next. Under --each, that holds for each file separately.
  static void examine(const Use& writer, const Use& reader, bool is_present) {
    if (writer.run == reader.run) return;
    const std::filesystem::path& job = writer.run->request->file;
    const std::filesystem::path& other_job = reader.run->request->file;
    if (reader.file->is_protected() && is_present) {
      throw input_error(
          "{}: writing {} would replace {} of another run, that of {}; write to another file, or "
          "give each run a command of its own",
          job.string(), writer.file->path.string(), describe(reader.file->role),
          other_job.string());
    }
    const std::string each_file = writer.run->each_file();
    if (!each_file.empty() && (job == other_job || each_file != reader.run->each_file())) {
      throw input_error(
          "--each: the run for {} would write {}, which another run reads; write to another folder",
          each_file, writer.file->path.string());
    }
  }

  std::map<FileIdentity, std::vector<Use>> uses_;
};

}  // namespace

void refuse_collisions(Session& session, const std::vector<Batch>& batches) {
  const std::vector<FlagFile> flags = flag_files(session.arguments);
  if (flags.empty() && batches.size() == 1 && batches[0].size() == 1) return;
  std::vector<ListedRun> runs = list_named_files(session, batches);
  add_planned_files(session, runs);
  for (ListedRun& run : runs) {
    // A job may use only the stem of its file, which is an input all the same.
    if (!run.each_file().empty())
      run.listed.files.push_back({JobFile::Role::input, run.each_file()});
  }
  const CollisionFinder finder(runs);
  for (const FlagFile& flag : flags) finder.examine(flag);
  if (session.arguments.command == "run") finder.examine_outputs();  // no other writes them
}

}  // namespace kerndock::cli
