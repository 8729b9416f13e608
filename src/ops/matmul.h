// Matrix products over any semiring.
#pragma once

#include "ops/matmul_product.h"

// Whether bounds on the inputs would save more time than it takes to find them.
bool matmul_is_worth_measuring(const Product *product);

bool matmul(Product product);
