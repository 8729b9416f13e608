#include "values/vector.h"

const Class vector_class = {"vector"};
