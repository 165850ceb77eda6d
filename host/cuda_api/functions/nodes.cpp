// The nodes of graphs. Each kind is added, changed, and changed in an executable graph, by three
// functions that take the same description of its work.

#include <algorithm>

#include "cuda_api/functions/kernel_on_gpu.hpp"
#include "cuda_api/functions/operations.hpp"
#include "cuda_api/functions/rows.hpp"

namespace kerndock::cuda_api {
namespace {

template <class Work>
Work& work_of(ApiCall& call, cudaGraphNode_t node) {
  Work* work = std::get_if<Work>(&node_of(call, node).operation);
  require(work != nullptr);
  return *work;
}

void insert_node(ApiCall& call, cudaGraphNode_t* handle, cudaGraph_t into,
                 const cudaGraphNode_t* after, size_t count, Operation operation) {
  require(handle != nullptr);
  Graph& graph = graph_of(call, into);
  std::vector<Node*> dependencies = nodes_of(call, graph, after, count);
  *handle = static_cast<cudaGraphNode_t>(
      add_node(call.session().handles, graph, std::move(operation), std::move(dependencies))
          .handle);
}

/// A node keeps its kind. A kernel's node also keeps its attributes: whether it is cooperative, and
/// a cluster that did not come from the old kernel's code.
void replace_work(ApiCall& call, Node& node, Operation operation) {
  require(operation.index() == node.operation.index());
  if (auto* launch = std::get_if<KernelLaunch>(&operation)) {
    const auto& old = std::get<KernelLaunch>(node.operation);
    launch->cooperative = old.cooperative;
    if (!launch->cluster && old.cluster && !old.module->required_cluster(old.kernel->name)) {
      launch->cluster = KernelOnGpu(call, launch->function, launch->context->gpu)
                            .cluster_of(launch->grid, old.cluster);
    }
  }
  node.operation = std::move(operation);
}

void change_node(ApiCall& call, cudaGraphNode_t node, Operation operation) {
  if (!graphs_in(operation).empty()) lacks("emu cannot replace the child graph of a node");
  replace_work(call, node_of(call, node), std::move(operation));
}

void change_executable_node(ApiCall& call, cudaGraphExec_t handle, cudaGraphNode_t node,
                            Operation operation) {
  if (auto* child = std::get_if<Subgraph>(&operation)) child->graph = instantiate(*child->graph);
  Graph& graph = call.get<ExecutableGraph>(handle, cudaErrorInvalidValue).graph_to_change();
  Node& changed = copy_of_node(graph, node);
  const auto* before = std::get_if<Copy>(&changed.operation);
  if (const auto* after = std::get_if<Copy>(&operation); before != nullptr && after != nullptr) {
    // Neither end may move between the host and the device.
    const auto is_on_device = [](const CopyEnd& end) {
      return end.kind == MemoryKind::device || end.kind == MemoryKind::managed;
    };
    require(is_on_device(before->to) == is_on_device(after->to) &&
            is_on_device(before->from) == is_on_device(after->from));
  }
  replace_work(call, changed, std::move(operation));
}

/// The three functions of the kind of node that `Make` makes the work of.
template <auto Make>
struct NodeForms;

template <class Work, class... Args, Work (*Make)(ApiCall&, Args...)>
struct NodeForms<Make> {
  static void add(ApiCall& call, cudaGraphNode_t* node, cudaGraph_t graph,
                  const cudaGraphNode_t* after, size_t count, Args... args) {
    insert_node(call, node, graph, after, count, Make(call, args...));
  }
  static void change(ApiCall& call, cudaGraphNode_t node, Args... args) {
    change_node(call, node, Make(call, args...));
  }
  static void change_executable(ApiCall& call, cudaGraphExec_t executable, cudaGraphNode_t node,
                                Args... args) {
    change_executable_node(call, executable, node, Make(call, args...));
  }
};

template <auto Make>
void add_node_forms(Rows& rows, const char* add, const char* change,
                    const char* change_executable) {
  rows.push_back(row<NodeForms<Make>::add>(add));
  if (change != nullptr) rows.push_back(row<NodeForms<Make>::change>(change));
  if (change_executable != nullptr)
    rows.push_back(row<NodeForms<Make>::change_executable>(change_executable));
}

Nothing empty_work(ApiCall& /*call*/) { return {}; }

/// The first version of the driver's struct has the same layout as the runtime's.
KernelLaunch kernel_work(ApiCall& call, const cudaKernelNodeParams* parameters) {
  return make_launch(call, call.context(), given(parameters), {});
}

KernelLaunch kernel_work_for_driver(ApiCall& call, const CUDA_KERNEL_NODE_PARAMS_v2* parameters) {
  const CUDA_KERNEL_NODE_PARAMS_v2& p = given(parameters);
  void* function = p.func != nullptr ? static_cast<void*>(p.func) : static_cast<void*>(p.kern);
  Context& context =
      p.func == nullptr && p.ctx != nullptr ? call.get<Context>(p.ctx) : call.context();
  return make_launch(call, context,
                     {function,
                      {p.gridDimX, p.gridDimY, p.gridDimZ},
                      {p.blockDimX, p.blockDimY, p.blockDimZ},
                      p.sharedMemBytes,
                      p.kernelParams,
                      p.extra},
                     {});
}

Copy copy_work_3d(ApiCall& call, const cudaMemcpy3DParms* parameters) {
  return make_copy(call, given(parameters));
}

Copy copy_work_for_driver(ApiCall& call, const CUDA_MEMCPY3D* parameters) {
  return make_copy(call, given(parameters));
}

Copy copy_work_1d(ApiCall& call, void* to, const void* from, size_t bytes,
                  cudaMemcpyKind direction) {
  require(bytes > 0);
  return make_copy(call, to, from, bytes, direction);
}

Fill fill_work(ApiCall& call, const cudaMemsetParams* parameters) {
  return make_fill(call, {given(parameters)});
}

HostCall host_work(ApiCall& /*call*/, const cudaHostNodeParams* parameters) {
  require(given(parameters).fn != nullptr);
  return {parameters->fn, parameters->userData};
}

Subgraph child_work(ApiCall& call, cudaGraph_t graph) {
  return {clone_plain(graph_of(call, graph))};
}

template <class Work>
Work event_work(ApiCall& call, cudaEvent_t event) {
  return {call.share<Event>(event, cudaErrorInvalidValue)};
}

Allocate allocation_work(ApiCall& call, cudaMemAllocNodeParams* parameters) {
  const Gpu& gpu = gpu_at(call, given(parameters).poolProps.location);
  ptx::DeviceSet devices = 0;
  for (const cudaMemAccessDesc& access :
       std::span(parameters->accessDescs, parameters->accessDescCount)) {
    if (access.flags != cudaMemAccessFlagsProtNone) devices |= gpu_at(call, access.location).bit();
  }
  Allocate allocation = make_graph_allocation(call, gpu.number, parameters->bytesize, devices);
  parameters->dptr = allocation.block->data;
  return allocation;
}

/// A conditional node has one body for a loop, up to two for an `if`, and any number for a switch.
Conditional conditional_work(ApiCall& call, Graph& graph, cudaConditionalNodeParams& parameters) {
  Conditional conditional{.kind = static_cast<Conditional::Kind>(parameters.type)};
  for (const Graph* outer = &graph; outer != nullptr; outer = outer->parent) {
    for (const std::shared_ptr<Condition>& condition : outer->conditions) {
      if (reinterpret_cast<uintptr_t>(condition->value.get()) == parameters.handle)
        conditional.condition = condition;
    }
  }
  constexpr unsigned most_bodies[] = {2, 1, 1U << 16};
  const auto kind = static_cast<unsigned>(conditional.kind);
  require(conditional.condition && kind < std::size(most_bodies) && parameters.size > 0 &&
          parameters.size <= most_bodies[kind]);
  for (unsigned index = 0; index < parameters.size; ++index) {
    call.give(&conditional.body_handles.emplace_back(),
              conditional.bodies.emplace_back(std::make_shared<Graph>()));
  }
  return conditional;
}

/// Makes the work of a cudaGraphNodeParams. The driver's differs in its kernels and its copies.
Operation any_work(ApiCall& call, cudaGraphNodeParams* parameters) {
  void* const fields = &given(parameters).kernel;
  const bool is_driver = call.function().is_driver;
  switch (parameters->type) {
    case cudaGraphNodeTypeKernel:
      return is_driver
                 ? kernel_work_for_driver(call, static_cast<CUDA_KERNEL_NODE_PARAMS_v2*>(fields))
                 : kernel_work(call, static_cast<cudaKernelNodeParams*>(fields));
    case cudaGraphNodeTypeMemcpy:
      return is_driver ? make_copy(call, static_cast<CUDA_MEMCPY_NODE_PARAMS*>(fields)->copyParams)
                       : make_copy(call, parameters->memcpy.copyParams);
    case cudaGraphNodeTypeMemset:
      return fill_work(call, static_cast<cudaMemsetParams*>(fields));
    case cudaGraphNodeTypeHost:
      return host_work(call, static_cast<cudaHostNodeParams*>(fields));
    case cudaGraphNodeTypeGraph:
      return child_work(call, parameters->graph.graph);
    case cudaGraphNodeTypeEmpty:
      return Nothing{};
    case cudaGraphNodeTypeWaitEvent:
      return event_work<WaitEvent>(call, parameters->eventWait.event);
    case cudaGraphNodeTypeEventRecord:
      return event_work<RecordEvent>(call, parameters->eventRecord.event);
    case cudaGraphNodeTypeMemAlloc:
      return allocation_work(call, static_cast<cudaMemAllocNodeParams*>(fields));
    case cudaGraphNodeTypeMemFree:
      return make_graph_free(call, parameters->free.dptr);
    default:
      lacks(fmt::format("emu does not offer {} for nodes of the type {}", call.function().name,
                        static_cast<int>(parameters->type)));
  }
}

void add_any_node(ApiCall& call, cudaGraphNode_t* node, cudaGraph_t graph,
                  const cudaGraphNode_t* after, size_t count, cudaGraphNodeParams* parameters) {
  if (given(parameters).type != cudaGraphNodeTypeConditional) {
    insert_node(call, node, graph, after, count, any_work(call, parameters));
    if (parameters->type != cudaGraphNodeTypeGraph) return;
    parameters->graph.graph =
        static_cast<cudaGraph_t>(work_of<Subgraph>(call, *node).graph->handle);
    return;
  }
  Graph& outer = graph_of(call, graph);
  insert_node(call, node, graph, after, count,
              conditional_work(call, outer, parameters->conditional));
  parameters->conditional.phGraph_out = work_of<Conditional>(call, *node).body_handles.data();
}

void add_any_node_with_edges(ApiCall& call, cudaGraphNode_t* node, cudaGraph_t graph,
                             const cudaGraphNode_t* after, const void* /*edges*/, size_t count,
                             cudaGraphNodeParams* parameters) {
  add_any_node(call, node, graph, after, count, parameters);
}

void create_condition(ApiCall& call, uint64_t* handle, cudaGraph_t graph, unsigned value,
                      unsigned flags) {
  require(handle != nullptr && flags <= cudaGraphCondAssignDefault);
  ptx::Memory& memory = call.session().emu.memory();
  auto condition = std::make_shared<Condition>();
  condition->value = {
      memory.allocate(sizeof value, {"a graph's condition", sizeof value, HostAccess::unknown}),
      {&memory}};
  if (flags == cudaGraphCondAssignDefault) condition->value_at_launch = value;
  graph_of(call, graph).conditions.push_back(condition);
  *handle = reinterpret_cast<uintptr_t>(condition->value.get());
}

void create_condition_for_driver(ApiCall& call, uint64_t* handle, cudaGraph_t graph,
                                 const void* /*context*/, unsigned value, unsigned flags) {
  create_condition(call, handle, graph, value, flags);
}

void get_kernel_work(ApiCall& call, cudaGraphNode_t node, cudaKernelNodeParams* parameters) {
  const auto& launch = work_of<KernelLaunch>(call, node);
  void* function = const_cast<void*>(launch.function);
  if (call.function().is_driver) call.give(&function, kernel_of(call, function));
  given(parameters) = {function,
                       {launch.grid.x, launch.grid.y, launch.grid.z},
                       {launch.block.x, launch.block.y, launch.block.z},
                       static_cast<unsigned>(launch.shared),
                       launch.arguments->pointers.data()};
}

void get_kernel_work_for_driver(ApiCall& call, cudaGraphNode_t node,
                                CUDA_KERNEL_NODE_PARAMS_v2* parameters) {
  get_kernel_work(call, node, reinterpret_cast<cudaKernelNodeParams*>(parameters));
  parameters->kern = reinterpret_cast<CUkernel>(parameters->func);
  parameters->ctx = static_cast<CUcontext>(work_of<KernelLaunch>(call, node).context->handle);
}

void set_node_attribute(ApiCall& call, cudaGraphNode_t node, int attribute,
                        const cudaLaunchAttributeValue* value) {
  auto& launch = work_of<KernelLaunch>(call, node);
  if (attribute == cudaLaunchAttributeClusterDimension) {
    const auto& cluster = given(value).clusterDim;
    launch.cluster = KernelOnGpu(call, launch.function, launch.context->gpu)
                         .cluster_of(launch.grid, Dim3{cluster.x, cluster.y, cluster.z});
  }
  node_of(call, node).attributes[attribute] = given(value);
  if (attribute == cudaLaunchAttributeCooperative) launch.cooperative = value->cooperative != 0;
}

void get_node_attribute(ApiCall& call, cudaGraphNode_t node, int attribute,
                        cudaLaunchAttributeValue* value) {
  const auto& launch = work_of<KernelLaunch>(call, node);
  given(value) = node_of(call, node).attributes[attribute];
  if (attribute == cudaLaunchAttributeCooperative) value->cooperative = launch.cooperative ? 1 : 0;
  if (attribute == cudaLaunchAttributeClusterDimension && launch.cluster) {
    value->clusterDim = {launch.cluster->x, launch.cluster->y, launch.cluster->z};
  }
}

void copy_node_attributes(ApiCall& call, cudaGraphNode_t to, cudaGraphNode_t from) {
  work_of<KernelLaunch>(call, to).cooperative = work_of<KernelLaunch>(call, from).cooperative;
  work_of<KernelLaunch>(call, to).cluster = work_of<KernelLaunch>(call, from).cluster;
  node_of(call, to).attributes = node_of(call, from).attributes;
}

void get_copy_work(ApiCall& call, cudaGraphNode_t node, cudaMemcpy3DParms* parameters) {
  const auto& copy = work_of<Copy>(call, node);
  given(parameters) = {.extent = copy.extent, .kind = copy.direction};
  const auto describe = [&](const CopyEnd& end, cudaArray_t& array, cudaPitchedPtr& pointer,
                            cudaPos& position) {
    position = end.position;
    if (!end.array) {
      pointer = {end.base, end.pitch, copy.extent.width, end.rows};
      return;
    }
    array = static_cast<cudaArray_t>(end.array->handle);
    position.x /= end.array->format.bytes();
    parameters->extent.width = copy.extent.width / end.array->format.bytes();
  };
  describe(copy.from, parameters->srcArray, parameters->srcPtr, parameters->srcPos);
  describe(copy.to, parameters->dstArray, parameters->dstPtr, parameters->dstPos);
}

void get_fill_work(ApiCall& call, cudaGraphNode_t node, cudaMemsetParams* parameters) {
  given(parameters) = work_of<Fill>(call, node).rows;
}

void get_host_work(ApiCall& call, cudaGraphNode_t node, cudaHostNodeParams* parameters) {
  const auto& work = work_of<HostCall>(call, node);
  given(parameters) = {work.function, work.data};
}

void get_child_graph(ApiCall& call, cudaGraphNode_t node, void** graph) {
  given(graph) = work_of<Subgraph>(call, node).graph->handle;
}

template <class Work>
void get_node_event(ApiCall& call, cudaGraphNode_t node, void** event) {
  given(event) = work_of<Work>(call, node).event->handle;
}

void get_allocation_work(ApiCall& call, cudaGraphNode_t node, cudaMemAllocNodeParams* parameters) {
  const MemoryBlock& block = *work_of<Allocate>(call, node).block;
  given(parameters) = {.poolProps = {.allocType = cudaMemAllocationTypePinned,
                                     .location = {cudaMemLocationTypeDevice, block.device}},
                       .bytesize = block.bytes,
                       .dptr = block.data};
}

void get_freed_address(ApiCall& call, cudaGraphNode_t node, void** address) {
  given(address) = work_of<Free>(call, node).block->data;
}

}  // namespace

Rows node_rows() {
  Rows rows{
      row<add_any_node>("cudaGraphAddNode cuGraphAddNode"),
      row<add_any_node_with_edges>("cudaGraphAddNode_v2 cuGraphAddNode_v2"),
      row<NodeForms<any_work>::change>("cudaGraphNodeSetParams cuGraphNodeSetParams"),
      row<NodeForms<any_work>::change_executable>(
          "cudaGraphExecNodeSetParams cuGraphExecNodeSetParams"),
      row<create_condition>("cudaGraphConditionalHandleCreate"),
      row<create_condition_for_driver>("cuGraphConditionalHandleCreate"),
      row<get_kernel_work>("cudaGraphKernelNodeGetParams cuGraphKernelNodeGetParams"),
      row<get_kernel_work_for_driver>("cuGraphKernelNodeGetParams_v2"),
      row<set_node_attribute>("cudaGraphKernelNodeSetAttribute cuGraphKernelNodeSetAttribute"),
      row<get_node_attribute>("cudaGraphKernelNodeGetAttribute cuGraphKernelNodeGetAttribute"),
      row<copy_node_attributes>(
          "cudaGraphKernelNodeCopyAttributes cuGraphKernelNodeCopyAttributes"),
      row<get_copy_work>("cudaGraphMemcpyNodeGetParams"),
      row<get_fill_work>("cudaGraphMemsetNodeGetParams cuGraphMemsetNodeGetParams"),
      row<get_host_work>("cudaGraphHostNodeGetParams cuGraphHostNodeGetParams"),
      row<get_child_graph>("cudaGraphChildGraphNodeGetGraph cuGraphChildGraphNodeGetGraph"),
      row<get_node_event<RecordEvent>>(
          "cudaGraphEventRecordNodeGetEvent cuGraphEventRecordNodeGetEvent"),
      row<get_node_event<WaitEvent>>("cudaGraphEventWaitNodeGetEvent cuGraphEventWaitNodeGetEvent"),
      row<get_allocation_work>("cudaGraphMemAllocNodeGetParams cuGraphMemAllocNodeGetParams"),
      row<get_freed_address>("cudaGraphMemFreeNodeGetParams cuGraphMemFreeNodeGetParams"),
  };
  add_node_forms<empty_work>(rows, "cudaGraphAddEmptyNode cuGraphAddEmptyNode", nullptr, nullptr);
  add_node_forms<kernel_work>(rows, "cudaGraphAddKernelNode cuGraphAddKernelNode",
                              "cudaGraphKernelNodeSetParams cuGraphKernelNodeSetParams",
                              "cudaGraphExecKernelNodeSetParams cuGraphExecKernelNodeSetParams");
  add_node_forms<kernel_work_for_driver>(rows, "cuGraphAddKernelNode_v2",
                                         "cuGraphKernelNodeSetParams_v2",
                                         "cuGraphExecKernelNodeSetParams_v2");
  add_node_forms<copy_work_3d>(rows, "cudaGraphAddMemcpyNode", "cudaGraphMemcpyNodeSetParams",
                               "cudaGraphExecMemcpyNodeSetParams");
  add_node_forms<copy_work_for_driver>(rows, "cuGraphAddMemcpyNode", "cuGraphMemcpyNodeSetParams",
                                       "cuGraphExecMemcpyNodeSetParams");
  add_node_forms<copy_work_1d>(rows, "cudaGraphAddMemcpyNode1D", "cudaGraphMemcpyNodeSetParams1D",
                               "cudaGraphExecMemcpyNodeSetParams1D");
  add_node_forms<make_copy_to_symbol>(rows, "cudaGraphAddMemcpyNodeToSymbol",
                                      "cudaGraphMemcpyNodeSetParamsToSymbol",
                                      "cudaGraphExecMemcpyNodeSetParamsToSymbol");
  add_node_forms<make_copy_from_symbol>(rows, "cudaGraphAddMemcpyNodeFromSymbol",
                                        "cudaGraphMemcpyNodeSetParamsFromSymbol",
                                        "cudaGraphExecMemcpyNodeSetParamsFromSymbol");
  add_node_forms<fill_work>(rows, "cudaGraphAddMemsetNode cuGraphAddMemsetNode",
                            "cudaGraphMemsetNodeSetParams cuGraphMemsetNodeSetParams",
                            "cudaGraphExecMemsetNodeSetParams cuGraphExecMemsetNodeSetParams");
  add_node_forms<host_work>(rows, "cudaGraphAddHostNode cuGraphAddHostNode",
                            "cudaGraphHostNodeSetParams cuGraphHostNodeSetParams",
                            "cudaGraphExecHostNodeSetParams cuGraphExecHostNodeSetParams");
  add_node_forms<child_work>(
      rows, "cudaGraphAddChildGraphNode cuGraphAddChildGraphNode", nullptr,
      "cudaGraphExecChildGraphNodeSetParams cuGraphExecChildGraphNodeSetParams");
  add_node_forms<event_work<RecordEvent>>(
      rows, "cudaGraphAddEventRecordNode cuGraphAddEventRecordNode",
      "cudaGraphEventRecordNodeSetEvent cuGraphEventRecordNodeSetEvent",
      "cudaGraphExecEventRecordNodeSetEvent cuGraphExecEventRecordNodeSetEvent");
  add_node_forms<event_work<WaitEvent>>(
      rows, "cudaGraphAddEventWaitNode cuGraphAddEventWaitNode",
      "cudaGraphEventWaitNodeSetEvent cuGraphEventWaitNodeSetEvent",
      "cudaGraphExecEventWaitNodeSetEvent cuGraphExecEventWaitNodeSetEvent");
  add_node_forms<allocation_work>(rows, "cudaGraphAddMemAllocNode cuGraphAddMemAllocNode", nullptr,
                                  nullptr);
  add_node_forms<make_graph_free>(rows, "cudaGraphAddMemFreeNode cuGraphAddMemFreeNode", nullptr,
                                  nullptr);
  return rows;
}

}  // namespace kerndock::cuda_api
