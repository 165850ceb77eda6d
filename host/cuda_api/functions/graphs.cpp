// Graphs as a whole: their edges, their copies, and the objects that they own.

#include <algorithm>

#include "cuda_api/functions/operations.hpp"
#include "cuda_api/functions/rows.hpp"
#include "cuda_api/work/capture.hpp"
#include "platform/output_file.hpp"

namespace kerndock::cuda_api {
namespace {

void create_graph(ApiCall& call, cudaGraph_t* handle, unsigned flags) {
  require(flags == 0);
  call.give(handle, std::make_shared<Graph>());
}

void refuse_graph_in_capture(ApiCall& call, const Graph& graph) {
  for (const auto& capture : call.session().captures) {
    require(capture->graph.get() != &graph, cudaErrorIllegalState);
  }
}

void destroy_graph(ApiCall& call, cudaGraph_t handle) {
  Graph& graph = graph_of(call, handle);
  require(graph.parent == nullptr);
  refuse_graph_in_capture(call, graph);
  retire(call.session().handles, graph);
  call.session().allocations.remove_abandoned();
}

void clone_graph(ApiCall& call, cudaGraph_t* handle, cudaGraph_t original) {
  require(handle != nullptr);
  const std::shared_ptr<Graph> copy = clone_plain(graph_of(call, original));
  publish(call.session().handles, copy);
  *handle = static_cast<cudaGraph_t>(copy->handle);
}

void find_in_clone(ApiCall& call, cudaGraphNode_t* found, cudaGraphNode_t original,
                   cudaGraph_t clone) {
  given(found) = static_cast<cudaGraphNode_t>(copy_of_node(graph_of(call, clone), original).handle);
}

void get_node_type(ApiCall& call, cudaGraphNode_t node, cudaGraphNodeType* type) {
  given(type) = type_of(node_of(call, node).operation);
}

/// Answers a query for a list. With no array it gives the count, and else fills all the room.
void list_nodes(const std::vector<Node*>& nodes, cudaGraphNode_t* handles, cudaGraphEdgeData* edges,
                size_t* count) {
  const size_t room = given(count);
  *count = handles == nullptr ? nodes.size() : std::min(room, nodes.size());
  for (size_t index = 0; handles != nullptr && index < room; ++index) {
    handles[index] =
        static_cast<cudaGraphNode_t>(index < nodes.size() ? nodes[index]->handle : nullptr);
    if (edges != nullptr) edges[index] = {};
  }
}

template <class Test>
std::vector<Node*> nodes_where(const Graph& graph, const Test& test) {
  std::vector<Node*> found;
  for (const std::shared_ptr<Node>& node : graph.nodes) {
    if (test(*node)) found.push_back(node.get());
  }
  return found;
}

template <bool OnlyRoots>
void get_nodes(ApiCall& call, cudaGraph_t graph, cudaGraphNode_t* handles, size_t* count) {
  const auto counts = [](const Node& node) { return !OnlyRoots || node.dependencies.empty(); };
  list_nodes(nodes_where(graph_of(call, graph), counts), handles, nullptr, count);
}

void get_edges_with_data(ApiCall& call, cudaGraph_t graph, cudaGraphNode_t* from,
                         cudaGraphNode_t* to, cudaGraphEdgeData* edges, size_t* count) {
  require((from == nullptr) == (to == nullptr));
  std::vector<Node*> sources;
  std::vector<Node*> targets;
  for (const std::shared_ptr<Node>& node : graph_of(call, graph).nodes) {
    sources.insert(sources.end(), node->dependencies.begin(), node->dependencies.end());
    targets.resize(sources.size(), node.get());
  }
  size_t room = given(count);
  list_nodes(sources, from, edges, &room);
  list_nodes(targets, to, nullptr, count);
}

void get_edges(ApiCall& call, cudaGraph_t graph, cudaGraphNode_t* from, cudaGraphNode_t* to,
               size_t* count) {
  get_edges_with_data(call, graph, from, to, nullptr, count);
}

template <bool Dependents>
void get_neighbours_with_data(ApiCall& call, cudaGraphNode_t handle, cudaGraphNode_t* handles,
                              cudaGraphEdgeData* edges, size_t* count) {
  const Node& node = node_of(call, handle);
  const auto depends = [&](const Node& other) {
    return std::ranges::count(other.dependencies, &node) > 0;
  };
  list_nodes(Dependents ? nodes_where(*node.graph, depends) : node.dependencies, handles, edges,
             count);
}

template <bool Dependents>
void get_neighbours(ApiCall& call, cudaGraphNode_t node, cudaGraphNode_t* handles, size_t* count) {
  get_neighbours_with_data<Dependents>(call, node, handles, nullptr, count);
}

template <bool Adds>
void change_edges(ApiCall& call, cudaGraph_t handle, const cudaGraphNode_t* from,
                  const cudaGraphNode_t* to, size_t count) {
  const Graph& graph = graph_of(call, handle);
  require(Adds || !has_memory_nodes(graph), cudaErrorNotSupported);
  require(count == 0 || (from != nullptr && to != nullptr));
  for (size_t index = 0; index < count; ++index) {
    const std::array ends{from[index], to[index]};
    const std::vector<Node*> nodes = nodes_of(call, graph, ends.data(), ends.size());
    std::vector<Node*>& dependencies = nodes[1]->dependencies;
    require((std::ranges::count(dependencies, nodes[0]) == 0) == Adds);
    if (Adds) {
      dependencies.push_back(nodes[0]);
    } else {
      std::erase(dependencies, nodes[0]);
    }
  }
}

/// An edge's data can only let a node start sooner, so emu takes every edge as a plain one.
template <bool Adds>
void change_edges_with_data(ApiCall& call, cudaGraph_t graph, const cudaGraphNode_t* from,
                            const cudaGraphNode_t* to, const void* /*edges*/, size_t count) {
  change_edges<Adds>(call, graph, from, to, count);
}

void destroy_node(ApiCall& call, cudaGraphNode_t handle) {
  const auto node = call.share<Node>(handle, cudaErrorInvalidValue);
  Graph& graph = *node->graph;
  require(!has_memory_nodes(graph), cudaErrorNotSupported);
  refuse_graph_in_capture(call, graph);
  for (const std::shared_ptr<Node>& other : graph.nodes)
    std::erase(other->dependencies, node.get());
  for (Graph* inner : graphs_in(node->operation)) retire(call.session().handles, *inner);
  std::erase(graph.nodes, node);
  call.session().handles.remove(*node);
}

void print_dot(ApiCall& call, cudaGraph_t graph, const char* path) {
  constexpr const char* kinds[] = {"empty",      "kernel", "copy",        "memset",
                                   "host",       "graph",  "wait",        "record",
                                   "allocation", "free",   "conditional", "value"};
  std::string text = "digraph dot {\n";
  for (const std::shared_ptr<Node>& node : graph_of(call, graph).nodes) {
    const auto* launch = std::get_if<KernelLaunch>(&node->operation);
    text += fmt::format("\"{}\" [label=\"{}\"];\n", node->handle,
                        launch != nullptr ? launch->kernel->name : kinds[node->operation.index()]);
    for (const Node* dependency : node->dependencies) {
      text += fmt::format("\"{}\" -> \"{}\";\n", dependency->handle, node->handle);
    }
  }
  try {
    platform::write_file(&given(path), text + "}\n");
  } catch (const Error& error) {
    fail(cudaErrorOperatingSystem, error.what());
  }
}

void create_user_object(ApiCall& call, void** handle, void* data, cudaHostFn_t destroy,
                        unsigned count, unsigned flags) {
  require(handle != nullptr && destroy != nullptr && count > 0 &&
          flags == cudaUserObjectNoDestructorSync);
  auto object = std::make_shared<UserObject>();
  object->data = data;
  object->destroy = destroy;
  object->program_references = count;
  call.give(handle, std::move(object));
}

void retain_user_object(ApiCall& call, const void* object, unsigned count) {
  call.get<UserObject>(object, cudaErrorInvalidValue).program_references += count;
}

void release_user_object(ApiCall& call, const void* handle, unsigned count) {
  auto& object = call.get<UserObject>(handle, cudaErrorInvalidValue);
  require(count <= object.program_references);
  object.program_references -= count;
  if (object.program_references == 0) call.session().handles.remove(object);
}

void retain_for_graph(ApiCall& call, cudaGraph_t graph, const void* handle, unsigned count,
                      unsigned flags) {
  auto& held = graph_of(call, graph).user_objects;
  const auto object = call.share<UserObject>(handle, cudaErrorInvalidValue);
  if (flags == cudaGraphUserObjectMove) release_user_object(call, handle, count);
  held.insert(held.end(), count, object);
}

void release_for_graph(ApiCall& call, cudaGraph_t graph, const void* handle, unsigned count) {
  auto& held = graph_of(call, graph).user_objects;
  for (; count > 0; --count) {
    const auto found =
        std::ranges::find(held, handle, [](const auto& object) { return object->handle; });
    require(found != held.end());
    held.erase(found);
  }
}

}  // namespace

std::vector<Node*> nodes_of(ApiCall& call, const Graph& graph, const cudaGraphNode_t* handles,
                            size_t count) {
  require(count == 0 || handles != nullptr);
  std::vector<Node*> nodes;
  for (cudaGraphNode_t handle : std::span(handles, count)) {
    Node& node = node_of(call, handle);
    require(node.graph == &graph && std::ranges::count(nodes, &node) == 0);
    nodes.push_back(&node);
  }
  return nodes;
}

Rows graph_rows() {
  return {
      row<create_graph>("cudaGraphCreate cuGraphCreate"),
      row<destroy_graph>("cudaGraphDestroy cuGraphDestroy"),
      row<clone_graph>("cudaGraphClone cuGraphClone"),
      row<find_in_clone>("cudaGraphNodeFindInClone cuGraphNodeFindInClone"),
      row<get_node_type>("cudaGraphNodeGetType cuGraphNodeGetType"),
      row<get_nodes<false>>("cudaGraphGetNodes cuGraphGetNodes"),
      row<get_nodes<true>>("cudaGraphGetRootNodes cuGraphGetRootNodes"),
      row<get_edges>("cudaGraphGetEdges cuGraphGetEdges"),
      row<get_edges_with_data>("cudaGraphGetEdges_v2 cuGraphGetEdges_v2"),
      row<get_neighbours<false>>("cudaGraphNodeGetDependencies cuGraphNodeGetDependencies"),
      row<get_neighbours<true>>("cudaGraphNodeGetDependentNodes cuGraphNodeGetDependentNodes"),
      row<get_neighbours_with_data<false>>(
          "cudaGraphNodeGetDependencies_v2 cuGraphNodeGetDependencies_v2"),
      row<get_neighbours_with_data<true>>(
          "cudaGraphNodeGetDependentNodes_v2 cuGraphNodeGetDependentNodes_v2"),
      row<change_edges<true>>("cudaGraphAddDependencies cuGraphAddDependencies"),
      row<change_edges<false>>("cudaGraphRemoveDependencies cuGraphRemoveDependencies"),
      row<change_edges_with_data<true>>("cudaGraphAddDependencies_v2 cuGraphAddDependencies_v2"),
      row<change_edges_with_data<false>>(
          "cudaGraphRemoveDependencies_v2 cuGraphRemoveDependencies_v2"),
      row<destroy_node>("cudaGraphDestroyNode cuGraphDestroyNode"),
      row<print_dot>("cudaGraphDebugDotPrint cuGraphDebugDotPrint"),
      row<create_user_object>("cudaUserObjectCreate cuUserObjectCreate"),
      row<retain_user_object>("cudaUserObjectRetain cuUserObjectRetain"),
      row<release_user_object>("cudaUserObjectRelease cuUserObjectRelease"),
      row<retain_for_graph>("cudaGraphRetainUserObject cuGraphRetainUserObject"),
      row<release_for_graph>("cudaGraphReleaseUserObject cuGraphReleaseUserObject"),
  };
}

}  // namespace kerndock::cuda_api
