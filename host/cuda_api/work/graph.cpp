#include "cuda_api/work/graph.hpp"

#include <algorithm>

namespace kerndock::cuda_api {
namespace {

/// Calls `visit` with each of the pointers through which an operation owns a graph.
template <class Op, class Visitor>
void visit_owned_graphs(Op& operation, const Visitor& visit) {
  if (auto* subgraph = std::get_if<Subgraph>(&operation)) visit(subgraph->graph);
  if (auto* conditional = std::get_if<Conditional>(&operation)) {
    for (auto& body : conditional->bodies) visit(body);
  }
}

void publish_node(Handles& handles, const std::shared_ptr<Node>& node) {
  handles.add(node);
  visit_owned_graphs(node->operation, [&](const std::shared_ptr<Graph>& inner) {
    inner->parent = node->graph;
    publish(handles, inner);
  });
}

/// Runs first whichever ready node was added first, so a captured graph runs as it was enqueued.
void order_nodes(Graph& graph) {
  std::unordered_map<const Node*, std::vector<size_t>> dependents;
  std::vector<size_t> unmet;
  std::set<size_t> ready;
  for (const std::shared_ptr<Node>& node : graph.nodes) {
    for (const Node* dependency : node->dependencies)
      dependents[dependency].push_back(unmet.size());
    if (node->dependencies.empty()) ready.insert(unmet.size());
    unmet.push_back(node->dependencies.size());
  }
  graph.order.clear();
  while (!ready.empty()) {
    const Node* node = graph.nodes[ready.extract(ready.begin()).value()].get();
    graph.order.push_back(node);
    for (const size_t index : dependents[node]) {
      if (--unmet[index] == 0) ready.insert(index);
    }
  }
  if (graph.order.size() < graph.nodes.size()) fail(cudaErrorInvalidValue, "the graph has a cycle");
}

}  // namespace

UserObject::~UserObject() {
  const HostFunctionScope scope;
  if (destroy != nullptr) destroy(data);
}

Graph& ExecutableGraph::graph_to_change() {
  if (is_pending(last_launch)) graph = instantiate(*graph);
  return *graph;
}

std::vector<Graph*> graphs_in(const Operation& operation) {
  std::vector<Graph*> graphs;
  visit_owned_graphs(operation, [&](const auto& graph) { graphs.push_back(graph.get()); });
  return graphs;
}

void for_each_graph(Graph& graph, const std::function<void(Graph&)>& visit) {
  visit(graph);
  for (const std::shared_ptr<Node>& node : graph.nodes) {
    for (Graph* inner : graphs_in(node->operation)) for_each_graph(*inner, visit);
  }
}

bool has_memory_nodes(const Graph& graph) {
  return std::ranges::any_of(graph.nodes, [](const std::shared_ptr<Node>& node) {
    return std::holds_alternative<Allocate>(node->operation) ||
           std::holds_alternative<Free>(node->operation);
  });
}

Node& add_node(Handles& handles, Graph& graph, Operation operation,
               std::vector<Node*> dependencies) {
  const auto& node = graph.nodes.emplace_back(std::make_shared<Node>());
  node->graph = &graph;
  node->operation = std::move(operation);
  node->dependencies = std::move(dependencies);
  publish_node(handles, node);
  return *node;
}

std::shared_ptr<Graph> clone(const Graph& graph) {
  auto copy = std::make_shared<Graph>();
  copy->conditions = graph.conditions;
  copy->user_objects = graph.user_objects;
  std::unordered_map<const Node*, Node*> copies;
  for (const std::shared_ptr<Node>& node : graph.nodes) {
    Node& added = *copy->nodes.emplace_back(std::make_shared<Node>(*node));
    added.graph = copy.get();
    if (node->handle != nullptr) added.original = node->handle;
    added.handle = nullptr;
    visit_owned_graphs(added.operation,
                       [](std::shared_ptr<Graph>& inner) { inner = clone(*inner); });
    copies[node.get()] = &added;
  }
  for (const std::shared_ptr<Node>& node : copy->nodes) {
    for (Node*& dependency : node->dependencies) dependency = copies.at(dependency);
  }
  return copy;
}

std::shared_ptr<Graph> clone_plain(const Graph& graph) {
  require(!has_memory_nodes(graph) && graph.conditions.empty(), cudaErrorNotSupported);
  return clone(graph);
}

Node& copy_of_node(Graph& copy, const void* original) {
  Node* found = nullptr;
  for_each_graph(copy, [&](const Graph& graph) {
    for (const std::shared_ptr<Node>& node : graph.nodes) {
      if (original != nullptr && node->original == original) found = node.get();
    }
  });
  return given(found);
}

void publish(Handles& handles, const std::shared_ptr<Graph>& graph) {
  handles.add(graph);
  for (const std::shared_ptr<Node>& node : graph->nodes) publish_node(handles, node);
}

void retire(Handles& handles, Graph& graph) {
  for (const std::shared_ptr<Node>& node : graph.nodes) {
    for (Graph* inner : graphs_in(node->operation)) retire(handles, *inner);
    handles.remove(*node);
  }
  handles.remove(graph);
}

std::shared_ptr<Graph> instantiate(const Graph& graph) {
  std::shared_ptr<Graph> copy = clone(graph);
  for_each_graph(*copy, order_nodes);
  return copy;
}

cudaGraphNodeType type_of(const Operation& operation) {
  constexpr auto batch_of_values = static_cast<cudaGraphNodeType>(CU_GRAPH_NODE_TYPE_BATCH_MEM_OP);
  constexpr std::array<cudaGraphNodeType, std::variant_size_v<Operation>> types{
      cudaGraphNodeTypeEmpty,     cudaGraphNodeTypeKernel,      cudaGraphNodeTypeMemcpy,
      cudaGraphNodeTypeMemset,    cudaGraphNodeTypeHost,        cudaGraphNodeTypeGraph,
      cudaGraphNodeTypeWaitEvent, cudaGraphNodeTypeEventRecord, cudaGraphNodeTypeMemAlloc,
      cudaGraphNodeTypeMemFree,   cudaGraphNodeTypeConditional, batch_of_values};
  return types[operation.index()];
}

}  // namespace kerndock::cuda_api
