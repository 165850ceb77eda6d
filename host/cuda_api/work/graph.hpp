#pragma once

#include "cuda_api/work/stream.hpp"

namespace kerndock::cuda_api {

struct Node final : Object {
  Graph* graph = nullptr;
  Operation operation;
  std::vector<Node*> dependencies;
  std::map<int, cudaLaunchAttributeValue> attributes;
  bool is_enabled = true;
  /// In a clone or an executable graph, the handle of the node that this one was copied from.
  const void* original = nullptr;
};

/// A cudaUserObject. Its destructor is called when the last reference to it goes.
struct UserObject final : Object {
  ~UserObject() override;

  void* data = nullptr;
  cudaHostFn_t destroy = nullptr;
  /// The references that the program holds. Each that a graph holds is a shared_ptr.
  uint64_t program_references = 0;
};

struct Graph final : Object {
  /// In the order in which they were added.
  std::vector<std::shared_ptr<Node>> nodes;
  /// In an order in which they can run. Only an executable graph has this.
  std::vector<const Node*> order;
  std::vector<std::shared_ptr<Condition>> conditions;
  std::vector<std::shared_ptr<UserObject>> user_objects;
  /// The graph with the node that owns this one, if any.
  Graph* parent = nullptr;
};

/// A cudaGraphExec. Launches share its graph, which is therefore copied before it is changed.
struct ExecutableGraph final : Object {
  Graph& graph_to_change();

  std::shared_ptr<Graph> graph;
  uint64_t flags = 0;
  TaskPtr last_launch;
};

/// Returns the child graph or the bodies of an operation, if it has any.
std::vector<Graph*> graphs_in(const Operation& operation);

/// Visits a graph and all the graphs within it.
void for_each_graph(Graph& graph, const std::function<void(Graph&)>& visit);

/// Whether the graph has nodes that allocate or free. Such a graph cannot be copied or cut.
bool has_memory_nodes(const Graph& graph);

/// Adds a node, and gives handles to it and to the graphs within it.
Node& add_node(Handles& handles, Graph& graph, Operation operation,
               std::vector<Node*> dependencies);

/// Copies a graph with all the graphs within it. The copy has no handles.
std::shared_ptr<Graph> clone(const Graph& graph);

/// Clones a graph for the program, which may not copy memory nodes or conditional nodes.
std::shared_ptr<Graph> clone_plain(const Graph& graph);

/// Returns the node that was copied from `original`, in a clone or in the graphs within it.
Node& copy_of_node(Graph& copy, const void* original);

/// These give handles to a graph and all that it holds, and take them away.
void publish(Handles& handles, const std::shared_ptr<Graph>& graph);
void retire(Handles& handles, Graph& graph);

/// Makes a copy that can run, or fails if the graph has a cycle.
std::shared_ptr<Graph> instantiate(const Graph& graph);

cudaGraphNodeType type_of(const Operation& operation);

}  // namespace kerndock::cuda_api
