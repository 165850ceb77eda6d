#include "measure/tunable_steps.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "launch/tuned_call.hpp"
#include "measure/intercepted_run.hpp"
#include "plan/tunable.hpp"

namespace kerndock::measure {
namespace {

job::Parameter block_axis(const char* name, std::set<int64_t> extents, int64_t preferred) {
  extents.insert(preferred);
  return {name, {extents.begin(), extents.end()}};
}

/// Returns the parameters for an op's block, and adds the op's own choice to `defaults`.
std::vector<job::Parameter> block_parameters(kerndock_dim3 preferred, Config& defaults) {
  if (preferred.z > 1) return {};
  if (preferred.y <= 1) {
    defaults[launch::block_name] = int64_t{preferred.x};
    return {block_axis(launch::block_name, {32, 64, 96, 128, 192, 256, 384, 512, 768, 1024},
                       preferred.x)};
  }
  defaults[launch::block_x_name] = int64_t{preferred.x};
  defaults[launch::block_y_name] = int64_t{preferred.y};
  return {block_axis(launch::block_x_name, {8, 16, 32, 64, 128, 256}, preferred.x),
          block_axis(launch::block_y_name, {1, 2, 4, 8, 16, 32}, preferred.y)};
}

std::vector<const plan::PlannedStep*> chosen_steps(const plan::Plan& plan,
                                                   const std::string& only) {
  std::vector<const plan::PlannedStep*> chosen;
  std::vector<std::string> names;
  plan::for_each_action(plan.steps, [&](const plan::PlannedStep& step) {
    names.insert(names.end(), {step.name, step.spec->place});
    const auto has_its_key = [&](const plan::PlannedStep* other) {
      return other->tunable->key() == step.tunable->key();
    };
    if (step.tunable && (only.empty() || only == step.name || only == step.spec->place) &&
        std::ranges::none_of(chosen, has_its_key)) {
      chosen.push_back(&step);
    }
  });
  if (!only.empty() && std::ranges::count(names, only) == 0) {
    throw input_error("--step: {}", unknown_name("step", only, names));
  }
  return chosen;
}

/// Runs the job until each step in `unknown` has run. Returns the preferred block of each of those
/// ops that uses one, by step number.
std::map<size_t, kerndock_dim3> preferred_blocks(engine::Host& host, const plan::Plan& plan,
                                                 device::Device& device, std::set<size_t> unknown) {
  struct AllKnown : std::exception {};
  std::map<size_t, kerndock_dim3> blocks;
  InterceptedRun run(plan, device, host.pool(), host.observer(), [&](PendingStep& pending) {
    if (unknown.empty()) throw AllKnown();
    pending.run();
    if (unknown.erase(pending.step.number) == 0) return;
    if (const auto block = pending.bound.call()->preferred_block())
      blocks[pending.step.number] = *block;
  });
  try {
    run.executor().run();
  } catch (const AllKnown&) {  // NOLINT(bugprone-empty-catch)
  }
  return blocks;
}

}  // namespace

std::vector<TunableStep> find_tunable_steps(engine::Host& host, const engine::RunRequest& request,
                                            const std::string& only,
                                            const std::filesystem::path& tuning_cache) {
  const plan::Plan plan = host.plan(request, tuning_cache);
  device::Device& device = device_to_measure(host, request);
  std::vector<const plan::PlannedStep*> steps = chosen_steps(plan, only);
  std::erase_if(steps,
                [&](const plan::PlannedStep* step) { return step->stands_in(device.info()); });
  std::set<size_t> open;
  for (const plan::PlannedStep* step : steps) {
    if (step->tunable->leaves_block_open()) open.insert(step->number);
  }
  const std::map<size_t, kerndock_dim3> blocks = preferred_blocks(host, plan, device, open);

  std::vector<TunableStep> found;
  for (const plan::PlannedStep* step : steps) {
    Config defaults = step->tunable->defaults();
    const auto block = blocks.find(step->number);
    job::Space space =
        step->tunable->space(block != blocks.end() ? block_parameters(block->second, defaults)
                                                   : std::vector<job::Parameter>());
    if (space.parameters().empty()) continue;
    found.push_back({step->number, step->name, step->spec->place, step->tunable->key(),
                     std::move(space), std::move(defaults),
                     step->is_tuned ? std::optional(step->config) : std::nullopt});
  }
  return found;
}

}  // namespace kerndock::measure
