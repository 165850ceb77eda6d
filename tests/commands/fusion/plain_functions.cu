/* Element functions, which nvcc compiles to PTX and plain_elements.c includes. */

#include <kerndock/plugin.h>

#ifndef EDITION
#define EDITION 1
#endif

KERNDOCK_ELEMENT void add_edition(int32_t x, int32_t* out) { *out = x + EDITION; }

KERNDOCK_ELEMENT void accumulate(int32_t* total, int32_t x, int16_t weight, int8_t* sign) {
  *total += x * weight;
  if (*total == 0) {
    *sign = 0;
    return;
  }
  *sign = *total < 0 ? -1 : 1;
}

KERNDOCK_ELEMENT void one_and_two(int32_t* one, int32_t* two) {
  *one = 1;
  *two = 2;
}

KERNDOCK_ELEMENT void peek(int32_t x, int32_t* out) { *out = x + out[1]; }
