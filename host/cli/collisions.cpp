#include "cli/collisions.hpp"

#include <algorithm>

#include "cli/result_file.hpp"
#include "plan/job_files.hpp"
#include "platform/file_identity.hpp"

namespace kerndock::cli {
namespace {

using plan::JobFile;
using platform::FileIdentity;

/// A run with the files that it would use.
struct ListedRun {
  const engine::RunRequest* request;
  size_t batch;
  plan::JobFiles listed;

  /// The file that --each gives this run; empty without that flag.
  std::string each_file() const {
    const steps::Settings& settings = request->settings;
    return settings.each.empty() ? "" : settings.values.at(settings.each);
  }
};

/// Lists the files that each run's job names in its text.
std::vector<ListedRun> list_named_files(Session& session, const std::vector<Batch>& batches) {
  std::vector<ListedRun> runs;
  protocol::ListFiles request;
  for (size_t batch = 0; batch < batches.size(); ++batch) {
    for (const engine::RunRequest& run : batches[batch]) {
      runs.push_back({&run, batch, {}});
      request.runs.push_back(run);
    }
  }
  std::vector<plan::JobFiles> lists = session.supervisor().ask(std::move(request));
  for (size_t index = 0; index < runs.size(); ++index)
    runs[index].listed = std::move(lists.at(index));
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
      if (known_modules.emplace(run.batch, file.path).second) has_new_module = true;
    }
    if (run.listed.is_complete && !(needs_headers && has_new_module)) continue;
    try {
      const std::vector<plan::JobFiles> planned =
          session.supervisor().ask(protocol::ListFiles{.runs = {*run.request}, .by_planning = true},
                                   session.arguments.timeout);
      std::ranges::copy(planned.at(0).files, std::back_inserter(run.listed.files));
    } catch (const worker::RequestFailed&) {
      continue;  // The run itself will report the same crash or timeout.
    }
  }
}

/// Compares the files that each run would write with the files that the other runs use.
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
      const std::pair key(run->batch, platform::entry_identity(file->path));
      const ListedRun* first_writer = writers.try_emplace(key, run).first->second;
      if (first_writer == run) continue;
      throw input_error(
          "--each: the runs for {} and {} would both write {}; give each its own output, as with "
          "${{{}_stem}}",
          first_writer->each_file(), run->each_file(), file->path.string(),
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
  const bool is_one_run = batches.size() == 1 && batches[0].size() == 1;
  const bool writes_outputs = session.arguments.command == "run";
  if (flags.empty() && (is_one_run || !writes_outputs)) return;
  std::vector<ListedRun> runs = list_named_files(session, batches);
  add_planned_files(session, runs);
  for (ListedRun& run : runs) {
    // A job may use only the stem of its file, which is an input all the same.
    if (!run.each_file().empty())
      run.listed.files.push_back({JobFile::Role::input, run.each_file()});
  }
  const CollisionFinder finder(runs);
  for (const FlagFile& flag : flags) finder.examine(flag);
  if (writes_outputs) finder.examine_outputs();
}

}  // namespace kerndock::cli
