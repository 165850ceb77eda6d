/* A plugin in plain C whose ops have nothing but their element functions. */

#include "plain_functions.cu"

extern const kerndock_image functions;

static const kerndock_dtype int8 = {KERNDOCK_INT, 8, 1};
static const kerndock_dtype int16 = {KERNDOCK_INT, 16, 1};
static const kerndock_dtype int32 = {KERNDOCK_INT, 32, 1};

#define ARG(kind, name, dtype) \
  &(const kerndock_arg_info){sizeof(kerndock_arg_info), kind, name, &(dtype)}

static const kerndock_arg_info* const x_and_out[] = {ARG(KERNDOCK_IN, "x", int32),
                                                     ARG(KERNDOCK_OUT, "out", int32)};
static const kerndock_arg_info* const two_outputs[] = {ARG(KERNDOCK_OUT, "one", int32),
                                                       ARG(KERNDOCK_OUT, "two", int32)};
static const kerndock_arg_info* const accumulate_args[] = {
    ARG(KERNDOCK_IN_OUT, "total", int32), ARG(KERNDOCK_IN, "x", int32),
    ARG(KERNDOCK_PARAM, "weight", int16), ARG(KERNDOCK_OUT, "sign", int8)};

enum { OP_COUNT = 8 };

static kerndock_status copy(kerndock_call* call) {
  const kerndock_arg* x = call->args[0];
  uint64_t bytes = sizeof(int32_t);
  for (int64_t axis = 0; axis < x->rank; ++axis) bytes *= x->shape[axis];
  return call->host->copy(call, call->args[1]->data, x->data, bytes);
}

/* Makes the output longer than the input, which an elementwise op must not do. */
static kerndock_status plan_a_longer_output(kerndock_call* call) {
  call->args[1]->shape[0] += 1;
  return KERNDOCK_OK;
}

static kerndock_op* describe(int index, const char* name, const kerndock_arg_info* const* args,
                             uint32_t arg_count, const char* kernel, void (*on_host)(void)) {
  static const char* const features[] = {"elements", 0};
  static kerndock_element elements[OP_COUNT];
  static const kerndock_element* variants[OP_COUNT];
  static kerndock_op ops[OP_COUNT];
  elements[index] = (kerndock_element){sizeof(kerndock_element), functions, kernel, on_host};
  variants[index] = &elements[index];
  ops[index] =
      (kerndock_op){sizeof(kerndock_op),  KERNDOCK_ELEMENTWISE,        name, args, arg_count, 1,
                    .features = features, .elements = &variants[index]};
  return &ops[index];
}

const kerndock_plugin* plugin_entry(uint32_t host_abi_version) {
  static const kerndock_op* ops[OP_COUNT];
  static const kerndock_plugin table = {sizeof table, KERNDOCK_ABI_VERSION, "p", "1", ops,
                                        OP_COUNT};
  (void)host_abi_version;
  ops[0] = describe(0, "add", x_and_out, 2, "add_edition", (void (*)(void))add_edition);
  ops[1] = describe(1, "accumulate", accumulate_args, 4, "accumulate", (void (*)(void))accumulate);
  ops[2] = describe(2, "peek", x_and_out, 2, "peek", (void (*)(void))peek);
  ops[3] = describe(3, "mismatched", x_and_out, 2, "accumulate", 0);
  ops[4] = describe(4, "missing", x_and_out, 2, "nowhere", 0);
  kerndock_op* inconsistent = describe(5, "inconsistent", x_and_out, 2, "add_edition", 0);
  inconsistent->run = copy;
  ops[5] = inconsistent;
  kerndock_op* longer =
      describe(6, "longer", x_and_out, 2, "add_edition", (void (*)(void))add_edition);
  longer->plan = plan_a_longer_output;
  longer->run = copy;
  ops[6] = longer;
  ops[7] = describe(7, "pair", two_outputs, 2, "one_and_two", (void (*)(void))one_and_two);
  return &table;
}
