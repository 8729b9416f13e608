// Running totals along a buffer's lines, or over all of its elements in index order.
#pragma once

#include "ops/user_code.h"

typedef struct {
  bool exclusive;     // with `op`, this needs `zero`
  const UserCode *op; // defines gh_op, from two of scan_op_type to one; NULL to add
  const void *zero;   // what the totals start from, of the result's type; or NULL
  const char *where;  // the line that faults are to name; NULL if no whole number can overflow, and there is no op
  const Lines *lines; // NULL for one line of all the elements
} ScanOptions;

// An op works on a wider type than the result's, where that avoids a false overflow.
const ElementType *scan_op_type(const ElementType *result);

// `result` is another buffer of the same size, and of the same type or, for byte and bool, of int.
bool scan_buffer(Buffer *result, Buffer *source, const ScanOptions *options);
