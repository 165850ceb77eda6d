#include "tuning/compiler_pool.hpp"

namespace kerndock::tuning {
namespace {

constexpr double longest_compilation_seconds = 600;

}  // namespace

std::unique_ptr<worker::Supervisor> CompilerPool::take_idle_worker() {
  const std::scoped_lock lock(mutex_);
  if (idle_.empty()) {
    return std::make_unique<worker::Supervisor>(engine::HostOptions{}, [](auto, const auto&) {});
  }
  std::unique_ptr<worker::Supervisor> compiler = std::move(idle_.back());
  idle_.pop_back();
  return compiler;
}

std::vector<CompilerPool::Result> CompilerPool::compile(
    const std::vector<std::optional<protocol::CompileCandidate>>& requests,
    const std::function<void()>& done) {
  std::vector<Result> results(requests.size());
  threads_.for_each(requests.size(), [&](size_t index) {
    if (!requests[index]) return;
    std::unique_ptr<worker::Supervisor> compiler = take_idle_worker();
    const double start = Trace::now();
    try {
      compiler->ask(*requests[index], longest_compilation_seconds);
    } catch (const worker::RequestFailed& failed) {
      results[index].error = failed.what();
    }
    results[index].ms = (Trace::now() - start) / 1e3;
    const std::scoped_lock lock(mutex_);
    idle_.push_back(std::move(compiler));
    done();
  });
  return results;
}

}  // namespace kerndock::tuning
