#include "recorder/workers.hpp"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <span>

#include "core/error.hpp"
#include "harness/gpu.hpp"
#include "platform/thread_pool.hpp"

namespace kerndock::differential {
namespace {

constexpr unsigned seconds_for_a_case = 15;
constexpr size_t most_workers = 12;
constexpr int status_without_gpu = 2;

/// Zeros that child processes share with their parent.
template <class T>
class Shared : public std::span<T> {
 public:
  explicit Shared(size_t count) : std::span<T>(map(count), count) {}
  ~Shared() { munmap(this->data(), this->size_bytes()); }
  Shared(const Shared&) = delete;
  Shared& operator=(const Shared&) = delete;

 private:
  static T* map(size_t count) {
    void* pages =
        mmap(nullptr, count * sizeof(T), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) throw device_error("no memory for the results");
    return static_cast<T*>(pages);
  }
};

std::vector<size_t> first_cells(const std::vector<const Case*>& cases) {
  std::vector<size_t> firsts{0};
  for (const Case* test : cases) firsts.push_back(firsts.back() + test->result_cells());
  return firsts;
}

struct Queue {
  const std::vector<const Case*>& cases;
  std::vector<size_t> firsts = first_cells(cases);
  Shared<uint64_t> cells{firsts.back()};
  Shared<bool> done{cases.size()};
  Shared<std::atomic<size_t>> next{1};
  Shared<char> gpu{256};
};

int work(Queue& queue) {
  const Case* test = nullptr;
  try {
    Gpu gpu;
    for (size_t index = queue.next[0]++; index < queue.cases.size(); index = queue.next[0]++) {
      test = queue.cases[index];
      if (index == 0) gpu.description().copy(queue.gpu.data(), queue.gpu.size() - 1);
      alarm(seconds_for_a_case);
      const Table results = gpu.run(*test);
      std::copy(results.begin(), results.end(), &queue.cells[queue.firsts[index]]);
      queue.done[index] = true;
    }
    return 0;
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}: {}\n", test != nullptr ? test->name : "GPU", error.what());
    return test != nullptr ? 1 : status_without_gpu;
  }
}

void start_worker(Queue& queue) {
  const pid_t child = fork();
  if (child < 0) throw device_error("cannot start a process");
  if (child == 0) _exit(work(queue));
}

}  // namespace

Answers run_in_workers(const std::vector<const Case*>& cases) {
  Queue queue{cases};
  for (size_t n = std::min(platform::core_count(), most_workers); n > 0; --n) start_worker(queue);
  size_t replacements = cases.size();
  for (int status = 0; wait(&status) > 0;) {
    const bool found_no_gpu = WIFEXITED(status) && WEXITSTATUS(status) == status_without_gpu;
    if (found_no_gpu || queue.next[0] >= cases.size() || replacements == 0) continue;
    --replacements;
    start_worker(queue);
  }
  if (queue.next[0] == 0) throw device_error("recording needs a GPU of sm_90");

  Answers answers{queue.gpu.data(), std::vector<std::optional<Table>>(cases.size())};
  for (size_t index = 0; index < cases.size(); ++index) {
    if (!queue.done[index]) continue;
    answers.results[index].emplace(queue.cells.data() + queue.firsts[index],
                                   queue.cells.data() + queue.firsts[index + 1]);
  }
  return answers;
}

}  // namespace kerndock::differential
