#include "steps/initial_buffers.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "formats/tables/tables.hpp"

namespace kerndock::steps {
namespace {

using Kind = InitialBuffer::Kind;

/// Reads both ends of a source. Most fills and conversions that fail do so near an end, and this
/// reports the error before the steps run.
void try_ends(const Source& source) {
  const size_t size = source.type().size();
  const size_t count = std::min<size_t>(size, 512);
  if (count == 0) return;
  std::vector<std::complex<double>> elements(count);
  source.read(0, count, elements.data());
  source.read(size - count, count, elements.data());
}

/// Gives a source another shape. One extent may be -1, which stands for whatever makes the sizes
/// match.
SourcePtr reshape(SourcePtr source, Shape shape) {
  const TensorType own = source->type();
  if (std::ranges::count(shape, -1) == 1) {
    int64_t& open = *std::ranges::find(shape, -1);
    open = 1;
    validate({own.dtype, shape});
    const size_t rest = TensorType{own.dtype, shape}.size();
    if (rest != 0 && own.size() % rest != 0) {
      throw input_error("no extent fits the -1 in its shape: {} are not a multiple of {}",
                        plural(own.size(), "element"), rest);
    }
    if (rest != 0) open = static_cast<int64_t>(own.size() / rest);
  }
  validate({own.dtype, shape});
  return recast(std::move(source), {own.dtype, shape});
}

/// Whether an op or an eval might make a buffer of this name.
bool is_given_to_a_step(const std::string& name, const std::vector<job::Step>& steps) {
  const auto is_name = [&](const job::Term& term) {
    const auto* text = std::get_if<std::string>(&term.content);
    return text != nullptr && *text == name;
  };
  return !expr::is_constant(name) && std::ranges::any_of(steps, [&](const job::Step& step) {
    if (const auto* eval = std::get_if<job::EvalStep>(&step.action)) return eval->out.text == name;
    if (const auto* repeat = std::get_if<job::Repeat>(&step.action)) {
      return is_given_to_a_step(name, repeat->steps);
    }
    const auto* op = std::get_if<job::OpStep>(&step.action);
    return op != nullptr && std::ranges::any_of(op->args, [&](const auto& arg) {
             return std::ranges::any_of(arg.second.items, is_name);
           });
  });
}

/// Defines each declared buffer when it is first looked up, so that buffers can use one another in
/// any order.
class Definitions final : public BufferLookup {
 public:
  Definitions(const job::Job& job, const Variables& variables, const Observer& observer)
      : job_(job), observer_(observer), scope_(variables, *this) {}

  SourcePtr source(std::string_view name) const override {
    if (const auto found = defined_.find(name); found != defined_.end())
      return found->second.source;
    const auto spec = job_.buffers.find(name);
    if (spec == job_.buffers.end()) return nullptr;
    scope_.define(name, [&] {
      defined_.emplace(name,
                       at_definition(spec->second.place, [&] { return define(spec->second); }));
    });
    return source(name);
  }

  SourcePtr initial(std::string_view name) const override { return source(name); }

  std::vector<std::string> names() const override {
    std::vector<std::string> names;
    names.reserve(job_.buffers.size());
    for (const auto& [name, spec] : job_.buffers) names.push_back(name);
    return names;
  }

  const Scope& scope() const { return scope_; }
  InitialBuffers take() { return std::move(defined_); }

 private:
  InitialBuffer define(const job::Buffer& spec) const {
    std::optional<DType> dtype;
    if (spec.dtype) {
      dtype =
          at_definition(spec.dtype->place, [&] { return parse_dtype(scope_.text(*spec.dtype)); });
    }
    const auto shaped = [&](SourcePtr source) -> InitialBuffer {
      return {spec.shape ? reshape(std::move(source), scope_.integers(*spec.shape)) : source};
    };
    if (const auto* file = std::get_if<job::File>(&spec.source)) {
      return shaped(open_file(*file, dtype, scope_, observer_, &archives_));
    }
    if (const auto* values = std::get_if<job::Values>(&spec.source)) {
      return shaped(values_source(*values, dtype.value_or(DType::float32), scope_));
    }
    const TensorType type{dtype.value_or(DType::float32), scope_.integers(*spec.shape)};
    validate(type);
    if (const auto* random = std::get_if<job::Random>(&spec.source)) {
      Distribution distribution{random->kind, scope_.number(random->first),
                                scope_.number(random->second)};
      const Number seed = scope_.number(random->seed);
      at(random->seed.place, [&] { store_element(seed, DType::uint64, &distribution.seed); });
      return {random_source(type, distribution)};
    }
    if (const auto* fill = std::get_if<job::Value>(&spec.source)) return filled(*fill, type);
    return {expr::tabulate({}, scope_, type), Kind::undefined};
  }

  InitialBuffer filled(const job::Value& fill, const TensorType& type) const {
    return at_definition(fill.place, [&]() -> InitialBuffer {
      refuse_names_of_outputs(fill.expression);
      SourcePtr source = expr::tabulate(fill.expression, scope_, type);
      try_ends(*source);
      const auto is_buffer = [&](const std::string& name) { return job_.buffers.contains(name); };
      const bool varies =
          fill.expression.mentions("i") || std::ranges::any_of(fill.expression.names(), is_buffer);
      return {source, varies ? Kind::varied : Kind::constant};
    });
  }

  void refuse_names_of_outputs(const expr::Expression& fill) const {
    for (const std::string& name : fill.names()) {
      if (job_.buffers.contains(name) || scope_.is_number(name)) continue;
      if (!is_given_to_a_step(name, job_.steps)) continue;
      throw input_error(
          "a fill is worked out before the steps, and \"{}\" is not among the \"buffers\"; if a "
          "step makes it, use it in a later step, as {{\"eval\": ..., \"out\": ...}}",
          name);
    }
  }

  const job::Job& job_;
  const Observer& observer_;
  Scope scope_;
  mutable InitialBuffers defined_;
  mutable formats::Archives archives_;
};

/// Describes the names in an expression for a message, as in " (n = 3, img is uint8[4, 4, 3])".
std::string show_names(const expr::Expression& expression, const Scope& scope) {
  std::vector<std::string> parts;
  for (const std::string& name : expression.names()) {
    const auto binding = scope.find(name);
    if (!binding) continue;
    const auto* number = std::get_if<Number>(&*binding);
    parts.push_back(number != nullptr
                        ? name + " = " + to_string(*number)
                        : name + " is " + to_string(std::get<SourcePtr>(*binding)->type()));
  }
  return parts.empty() ? "" : " (" + join(parts) + ")";
}

}  // namespace

InitialBuffers define_buffers(const job::Job& job, const Variables& variables,
                              const Observer& observer) {
  Definitions definitions(job, variables, observer);
  // The conditions come first, because the buffers' definitions may make sense only if they hold.
  for (const job::Value& condition : job.require) {
    if (expr::truth(definitions.scope().number(condition))) continue;
    throw input_error("{}: the job requires {}, which is false{}", condition.place,
                      condition.expression.text(),
                      show_names(condition.expression, definitions.scope()));
  }
  for (const auto& [name, spec] : job.buffers) definitions.source(name);
  return definitions.take();
}

SourcePtr open_file(const job::File& file, std::optional<DType> dtype, const Scope& scope,
                    const Observer& observer, formats::Archives* archives) {
  const std::filesystem::path path = scope.path(file.path);
  observer.depends_on(path);
  formats::ReadOptions options = file.options;
  options.dtype = dtype;
  if (options.key) options.key = scope.text({file.path.place, *options.key});
  for (formats::Column& column : options.columns) {
    if (auto* name = std::get_if<std::string>(&column))
      *name = scope.text({file.path.place, *name});
  }
  return at(file.path.place, [&] {
    SourcePtr source = formats::open(path, options, archives);
    if (const std::string doubt = formats::tables::doubt_about(*source); !doubt.empty()) {
      observer.log(LogLevel::warning,
                   fmt::format("{}: {}: {}", file.path.place, path.string(), doubt));
    }
    if (dtype) at(path.string(), [&] { try_ends(*source); });
    return source;
  });
}

SourcePtr values_source(const job::Values& values, DType dtype, const Scope& scope) {
  const TensorType type{dtype, values.shape};
  at(values.place, [&] { validate(type); });
  std::vector<std::byte> bytes(type.bytes());
  size_t index = 0;
  try {
    for (; index < values.elements.size(); ++index) {
      std::byte* element = &bytes[index * size_of(dtype)];
      if (const auto* number = std::get_if<Number>(&values.elements[index])) {
        store_element(*number, dtype, element);
      } else {
        expr::tabulate(std::get<expr::Expression>(values.elements[index]), scope, {dtype, {}})
            ->read(0, 1, element);
      }
    }
  } catch (const Error& error) {
    throw input_error("{}{}: {}", values.place, to_string(unravel(index, values.shape)),
                      error.what());
  }
  return memory_source(type, std::move(bytes));
}

}  // namespace kerndock::steps
