#include "steps/eval/eval_action.hpp"

#include "expr/syntax.hpp"
#include "launch/bound_graph.hpp"
#include "steps/eval/lowering.hpp"
#include "steps/eval/promotion.hpp"

namespace kerndock::steps {
namespace {

/// Returns the shape that two broadcast to, if they do.
std::optional<Shape> broadcast(Shape first, Shape second) {
  if (first.size() < second.size()) std::swap(first, second);
  second.insert(second.begin(), first.size() - second.size(), 1);
  for (size_t axis = 0; axis < first.size(); ++axis) {
    if (first[axis] == 1) {
      first[axis] = second[axis];
    } else if (second[axis] != 1 && second[axis] != first[axis]) {
      return std::nullopt;
    }
  }
  return first;
}

bool differ_only_by_ones(Shape first, Shape second) {
  std::erase(first, 1);
  std::erase(second, 1);
  return first == second;
}

/// Whether planning has only an estimate of the buffer's shape.
bool is_estimated(const Buffer& buffer) {
  return buffer.provisional && !buffer.memory && !buffer.sharded;
}

/// The action of a step that computes an expression on the device.
class EvalAction final : public Action {
 public:
  EvalAction(const job::Step& step, const Variables& variables)
      : place_(step.place), spec_(std::get<job::EvalStep>(step.action)) {
    title = "eval";
    has_reference = true;
    shapes_by_values = spec_.shape.has_value();
    // A subscript in the expression itself is read on the device, so it is no reason to wait.
    for (const std::string& name : spec_.value.expression.names()) {
      variables.collect(expr::Expression::parse(name), mentions);
    }
    for (const job::Value& extent : spec_.shape.value_or(std::vector<job::Value>())) {
      variables.collect(extent.expression, mentions);
    }
  }

  std::unique_ptr<launch::BoundStep> bind(const Scope& scope,
                                          const Buffers& buffers) const override {
    bool is_guess = buffers.any_provisional(mentions.names);
    NamedTypes types = named_types(scope, buffers);
    const Buffer* out = buffers.find(spec_.out.text);
    const Buffer* declared = out != nullptr && out->declared ? out : nullptr;
    const std::optional<Shape> own_shape = shape_of_result(scope, buffers, types, is_guess);
    const auto [shape, out_shape] = fit_shape(own_shape, declared, is_guess);
    at(place_, [&, &known = shape] { validate({DType::uint8, known}); });

    fusion::Graph graph(shape);
    ArrayArithmetic arithmetic(graph, fmt::format("{} ({})", place_, title));
    Quantity value = at_definition(spec_.value.place, [&] {
      return lower(spec_.value.expression, scope, types, graph, arithmetic, is_guess);
    });
    const TensorType type{dtype_of_result(value, scope, declared), out_shape};
    at(place_, [&] { validate(type); });
    if (value.number && spec_.dtype) value = arithmetic.convert(value, own_dtype(*value.number));
    value = at(spec_.value.place, [&] { return arithmetic.convert(value, type.dtype); });
    graph.store(spec_.out.text, type, value.node);
    check_graph(graph, type);

    auto bound = std::make_unique<launch::BoundGraph>(std::move(graph), kept_kernels_);
    bound->guessed = is_guess;
    return bound;
  }

  const void* state_holder() const override { return nullptr; }
  bool changes_state() const override { return false; }
  std::string build() const override { return {}; }

 private:
  /// Returns the buffers that the expression names, and refuses a name that is nothing at all.
  NamedTypes named_types(const Scope& scope, const Buffers& buffers) const {
    NamedTypes types;
    for (const std::string& name : spec_.value.expression.names()) {
      if (const Buffer* buffer = buffers.find(name)) {
        types[name] = buffer->type;
      } else {
        if_known([&] { return scope.number({spec_.value.place, expr::Expression::parse(name)}); });
      }
    }
    return types;
  }

  std::optional<Shape> asked_shape(const Scope& scope, bool& is_guess) const {
    if (!spec_.shape) return std::nullopt;
    Shape shape;
    for (const job::Value& extent : *spec_.shape) {
      const std::optional<size_t> known = if_known([&] { return scope.count(extent); });
      shape.push_back(static_cast<int64_t>(known.value_or(1)));
      is_guess = is_guess || !known;
    }
    return shape;
  }

  /// Returns the shape that "shape" or the buffers' bare names give the result, if any does. A
  /// buffer whose shape is an estimate is taken to fit.
  std::optional<Shape> shape_of_result(const Scope& scope, const Buffers& buffers,
                                       NamedTypes& types, bool& is_guess) const {
    std::optional<Shape> shape = asked_shape(scope, is_guess);
    const bool is_shape_estimated = is_guess && spec_.shape;
    std::vector<std::string> names;
    for (const expr::Node& node : spec_.value.expression.syntax().nodes) {
      if (node.kind == expr::Node::Kind::name && types.contains(node.name))
        names.push_back(node.name);
    }
    std::ranges::stable_partition(
        names, [&](const std::string& name) { return !is_estimated(*buffers.find(name)); });

    for (const std::string& name : names) {
      const Buffer& buffer = *buffers.find(name);
      const std::optional<Shape> joint = broadcast(shape.value_or(Shape()), buffer.type.shape);
      if (joint && (!spec_.shape || joint == shape)) {
        shape = joint;
      } else if (is_estimated(buffer) || (is_shape_estimated && is_planned(buffers))) {
        types[name].shape = *shape;
      } else {
        throw input_error("{}: \"{}\" is shaped {}, which does not broadcast {} {}",
                          spec_.value.place, name, to_string(buffer.type.shape),
                          spec_.shape ? "to the \"shape\"" : "with the other buffers'",
                          to_string(*shape));
      }
    }
    return shape;
  }

  /// Whether some buffer that the step mentions is still only planned.
  bool is_planned(const Buffers& buffers) const {
    return std::ranges::any_of(mentions.names, [&](const std::string& name) {
      const Buffer* buffer = buffers.find(name);
      return buffer != nullptr && !buffer->initial && !buffer->memory && !buffer->sharded;
    });
  }

  /// Returns the shape to compute in and the output's shape. A declared output keeps its own.
  std::pair<Shape, Shape> fit_shape(const std::optional<Shape>& own, const Buffer* declared,
                                    bool may_reshape) const {
    if (declared == nullptr) {
      if (!own && spec_.value.expression.mentions("i")) {
        throw input_error("{}: nothing tells how far \"i\" counts; give the step a \"shape\"",
                          place_);
      }
      return {own.value_or(Shape()), own.value_or(Shape())};
    }
    const Shape& kept = declared->type.shape;
    if (!own) return {kept, kept};
    // A filter that has left one row shortens the output, as it would with any other number.
    const bool may_be_filtered =
        may_reshape && !kept.empty() && own->size() == kept.size() && own->front() != kept.front();
    if (!spec_.shape && !may_be_filtered && broadcast(*own, kept) == kept) return {kept, kept};
    if (differ_only_by_ones(*own, kept)) return {*own, kept};
    if (may_reshape || declared->provisional) return {*own, *own};
    throw input_error(
        "{}: \"{}\" is shaped {}, but the result is {}; change its shape, or use a new buffer",
        spec_.out.place, spec_.out.text, to_string(kept), to_string(*own));
  }

  DType dtype_of_result(const Quantity& value, const Scope& scope, const Buffer* declared) const {
    DType dtype = value.dtype;
    if (value.number) {
      dtype = declared != nullptr ? promote(declared->type.dtype, *value.number)
                                  : own_dtype(*value.number);
    }
    if (spec_.dtype) {
      dtype =
          at_definition(spec_.dtype->place, [&] { return parse_dtype(scope.text(*spec_.dtype)); });
    }
    if (declared == nullptr || declared->type.dtype == dtype) return dtype;
    const DType kept = declared->type.dtype;
    if (!spec_.dtype && converts_implicitly(dtype, kept)) return kept;
    throw input_error(
        "{0}: \"{1}\" is {2}, but the result is {3}; give the step \"dtype\": \"{2}\", or use a "
        "new buffer",
        spec_.out.place, spec_.out.text, name_of(kept), name_of(dtype));
  }

  void check_graph(const fusion::Graph& graph, const TensorType& type) const {
    const fusion::Input* input = graph.overwritten_input();
    if (input != nullptr && input->type != type) {
      throw input_error("{}: \"{}\" is read as {}, so it cannot become {}; use a new buffer",
                        spec_.out.place, spec_.out.text, to_string(input->type), to_string(type));
    }
    if (!graph.fits_kernel()) {
      throw input_error("{}: it has more than about {} vars and buffers; use several steps",
                        spec_.value.place, fusion::Layout::most_graph_words);
    }
  }

  const std::string& place_;
  const job::EvalStep& spec_;
  mutable fusion::KeptKernels kept_kernels_;
};

}  // namespace

std::unique_ptr<Action> make_eval_action(const job::Step& step, const Variables& variables) {
  return std::make_unique<EvalAction>(step, variables);
}

}  // namespace kerndock::steps
