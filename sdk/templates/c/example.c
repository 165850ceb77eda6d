#include <kerndock/plugin.h>

/* Defined by kerndock_embed_image in CMakeLists.txt. */
extern const kerndock_image kernels;

enum { X, OUT, FACTOR, ARG_COUNT };

static int64_t size_of(const kerndock_arg* tensor) {
  int64_t size = 1;
  for (int64_t axis = 0; axis < tensor->rank; ++axis) size *= tensor->shape[axis];
  return size;
}

static kerndock_status scale(kerndock_call* call) {
  int64_t n = size_of(call->args[X]);
  float factor = (float)call->args[FACTOR]->value.real;
  void* arguments[] = {&call->args[X]->data, &call->args[OUT]->data, &factor, &n};

  const uint32_t threads = call->launch.block.x != 0 ? call->launch.block.x : 256;
  const int64_t blocks = (n + threads - 1) / threads;
  const kerndock_launch launch = {
      {(uint32_t)(blocks < INT32_MAX ? blocks : INT32_MAX), 1, 1}, {threads, 1, 1}, 0};
  call->launch_read = KERNDOCK_READ_BLOCK;
  return call->host->launch(call, kernels, "scale_kernel", &launch, arguments);
}

/* Optional: the same on the host, for checks to compare with. */
static kerndock_status scale_reference(kerndock_call* call) {
  const float* x = call->args[X]->data;
  float* out = call->args[OUT]->data;
  const float factor = (float)call->args[FACTOR]->value.real;
  for (int64_t i = size_of(call->args[X]); i-- > 0;) out[i] = factor * x[i];
  return KERNDOCK_OK;
}

static const kerndock_dtype float32 = {KERNDOCK_FLOAT, 32, 1};

static const kerndock_arg_info* const args[ARG_COUNT] = {
    [X] = &(const kerndock_arg_info){sizeof(kerndock_arg_info), KERNDOCK_IN, "x", &float32},
    [OUT] = &(const kerndock_arg_info){sizeof(kerndock_arg_info), KERNDOCK_OUT, "out", &float32},
    [FACTOR] =
        &(const kerndock_arg_info){sizeof(kerndock_arg_info), KERNDOCK_PARAM, "factor", &float32,
                                   .flags = KERNDOCK_HAS_DEFAULT, .default_value = {.real = 2}},
};

static const kerndock_op scale_op = {
    .struct_size = sizeof(kerndock_op),
    .flags = KERNDOCK_ELEMENTWISE,
    .name = "scale",
    .args = args,
    .arg_count = ARG_COUNT,
    .variant_count = 1,
    .run = scale,
    .doc = "out = factor * x",
    .reference = scale_reference,
};

const kerndock_plugin* plugin_entry(uint32_t host_abi_version) {
  static const kerndock_op* const ops[] = {&scale_op};
  static const kerndock_plugin table = {sizeof table, KERNDOCK_ABI_VERSION,    "example", "1.0.0",
                                        ops,          sizeof ops / sizeof *ops};
  (void)host_abi_version;
  return &table;
}
