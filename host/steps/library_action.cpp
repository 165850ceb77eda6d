#include "steps/library_action.hpp"

#include <algorithm>
#include <cstring>

#include "core/text.hpp"
#include "steps/kernel_arguments.hpp"

namespace kerndock::steps {
namespace {

/// A buffer's copy in the host's own memory, with a margin on each side that shows an overrun.
class HostCopy {
 public:
  explicit HostCopy(size_t bytes) : storage_(bytes + 2 * margin, margin_letter) {}

  std::byte* data() { return reinterpret_cast<std::byte*>(&storage_[margin]); }
  size_t size() const { return storage_.size() - 2 * margin; }
  size_t hash() const { return std::hash<std::string>()(storage_); }

  /// Tells whether a margin has been written to, and restores both.
  bool take_overrun() {
    const std::string intact(margin, margin_letter);
    const bool is_overrun = !storage_.starts_with(intact) || !storage_.ends_with(intact);
    storage_.replace(0, margin, intact).replace(margin + size(), margin, intact);
    return is_overrun;
  }

 private:
  static constexpr size_t margin = 65536;
  static constexpr char margin_letter = '\xA5';

  std::string storage_;
};

/// A call of a library's function as a bound step. A run has ended when run() returns.
class BoundFunction final : public launch::BoundStep {
 public:
  BoundFunction(const job::LibraryStep& spec, loader::Library& library,
                const loader::CFunction& function, const Scope& scope, const Buffers& buffers)
      : library_(library),
        function_(function),
        arguments_(spec.args, function.signature, "function", scope, buffers, *this) {
    for (size_t index = 0; index < operands.size(); ++index) add_place(spec, index);
    if (spec.result) add_result(*spec.result, buffers);
    amounts_ = amounts_of(spec.amounts, operands, scope);
  }

  std::unique_ptr<launch::BoundStep> for_rows(size_t /*first*/, size_t /*count*/) const override {
    return nullptr;  // It has no `rows`.
  }

  void warm_up(device::Stream& stream) override { library_.load(stream); }
  loader::Amounts amounts() const override { return amounts_; }

  void run(device::Stream& stream, Addresses addresses) override {
    std::vector<std::byte*> passed(addresses.begin(), addresses.end());
    for (auto& [operand, copy] : host_copies_) {
      if (!copy) copy.emplace(operands[operand].type.bytes());
      stream.copy(copy->data(), addresses[operand], copy->size());
    }
    stream.synchronize();
    std::map<size_t, size_t> hashes;
    for (auto& [operand, copy] : host_copies_) {
      if (!writes_buffer_of(operand)) hashes[operand] = copy->hash();
      for (size_t index = 0; index < passed.size(); ++index) {
        if (operands[index].buffer == operands[operand].buffer) passed[index] = copy->data();
      }
    }

    const loader::Library::Outcome outcome =
        library_.call(stream, function_, arguments_.pointers(passed));

    for (auto& [operand, copy] : host_copies_) {
      const std::string& name = operands[operand].buffer;
      if (copy->take_overrun()) {
        throw device_error("it writes outside \"{}\", which is {}", name,
                           to_string(operands[operand].type));
      }
      if (writes_buffer_of(operand)) {
        stream.copy(addresses[operand], copy->data(), copy->size());
      } else if (copy->hash() != hashes[operand]) {
        throw device_error("it writes to \"{}\", which the step's declaration calls const", name);
      }
    }
    if (has_result_buffer_) {
      stream.copy(addresses.back(), outcome.result.data(), size_of(*function_.result));
    }
    stream.synchronize();
    judge(outcome);
  }

 private:
  /// Notes whether an operand is passed in host memory. Operands of one buffer share one copy.
  void add_place(const job::LibraryStep& spec, size_t operand) {
    const auto arg_of = [&](size_t index) -> const job::KernelArg& {
      return spec.args[*arguments_.parameter_of(index)];
    };
    const std::string& name = operands[operand].buffer;
    const size_t first =
        std::ranges::find(operands, name, &launch::Operand::buffer) - operands.begin();
    if (arg_of(first).is_on_device != arg_of(operand).is_on_device) {
      throw input_error("{}: \"{}\" cannot be on the host and on the device in one call",
                        arg_of(operand).term.place, name);
    }
    if (!arg_of(operand).is_on_device) host_copies_.try_emplace(first);
  }

  void add_result(const job::Text& name, const Buffers& buffers) {
    const TensorType wanted{*function_.result, {1}};
    const Buffer* declared = buffers.find(name.text);
    if (declared != nullptr &&
        (declared->type.dtype != wanted.dtype || declared->type.size() != 1)) {
      throw input_error("{}: the result is one {}, but \"{}\" is {}", name.place,
                        name_of(wanted.dtype), name.text, to_string(declared->type));
    }
    if (std::ranges::count(operands, name.text, &launch::Operand::buffer) > 0) {
      throw input_error("{}: \"{}\" is an argument too; name another buffer", name.place,
                        name.text);
    }
    operands.push_back({name.text, declared != nullptr ? declared->type : wanted, false, true});
    has_result_buffer_ = true;
  }

  /// Fails for an error code, and for a failure in CUDA that the function has not passed on.
  void judge(const loader::Library::Outcome& outcome) const {
    const bool is_integer = function_.result && is_exact(*function_.result);
    const Number code =
        is_integer ? load_element(*function_.result, outcome.result.data()) : Number(int64_t{0});
    const bool is_zero = to_double(code) == 0;
    if (!is_zero && !has_result_buffer_) {
      throw device_error("it returned {}{}", to_string(code),
                         outcome.cuda_error ? "; " + *outcome.cuda_error : "");
    }
    if (outcome.cuda_error && (is_zero || outcome.has_unnoticed_launch)) {
      throw device_error("it reports no error, but {}", *outcome.cuda_error);
    }
  }

  loader::Library& library_;
  const loader::CFunction& function_;
  KernelArguments arguments_;
  /// By the first operand of each buffer that is passed in host memory. The first run makes them.
  std::map<size_t, std::optional<HostCopy>> host_copies_;
  /// The result's buffer, if there is one, is the last operand.
  bool has_result_buffer_ = false;
  loader::Amounts amounts_;
};

class LibraryAction final : public Action {
 public:
  LibraryAction(const job::Step& step, loader::LibraryPtr library, const Variables& variables)
      : place_(step.place),
        spec_(std::get<job::LibraryStep>(step.action)),
        library_(std::move(library)) {
    at(spec_.function.place, [&] {
      function_ = loader::parse_c_declaration(spec_.function.text);
      library_->require_function(function_.name());
    });
    if (spec_.result && !function_.result) {
      throw input_error("{}: {} returns nothing", spec_.result->place, function_.name());
    }
    if (!spec_.result && function_.result == DType::boolean) {
      throw input_error(
          "{}: {} returns a bool, which may mean success or failure; name a buffer for it in "
          "\"result\", and check that",
          place_, function_.name());
    }
    title = fmt::format("{} in {}", function_.name(), library_->file().string());
    capturable = false;
    for (const job::KernelArg& arg : spec_.args) collect(arg, variables, mentions);
    collect(spec_.amounts, variables, mentions);
  }

  std::unique_ptr<launch::BoundStep> bind(const Scope& scope,
                                          const Buffers& buffers) const override {
    check_argument_count(place_, function_.name(), function_.signature, spec_.args.size());
    return std::make_unique<BoundFunction>(spec_, *library_, function_, scope, buffers);
  }

  const void* state_holder() const override { return library_.get(); }
  bool changes_state() const override { return true; }
  std::string build() const override { return library_->digest(); }

 private:
  const std::string& place_;
  const job::LibraryStep& spec_;
  loader::LibraryPtr library_;
  loader::CFunction function_;
};

}  // namespace

std::unique_ptr<Action> make_library_action(const job::Step& step, loader::LibraryPtr library,
                                            const Variables& variables) {
  return std::make_unique<LibraryAction>(step, std::move(library), variables);
}

}  // namespace kerndock::steps
