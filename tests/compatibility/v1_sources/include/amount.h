#include "detail/seven.h"
