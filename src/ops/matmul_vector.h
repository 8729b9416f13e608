// A matrix times a vector, or a vector times a matrix, as a sum along one axis. It serves where tiles would first need
// a padded copy of an input, which then costs more than the product does.
#pragma once

#include "ops/matmul_product.h"

bool product_is_by_vector(const Product *product);
bool multiply_by_vector(const Product *product, Buffer *result);
