#include "values/matrix.h"

#include <string.h>

const Class matrix_classes[] = {[2] = {"mat2"}, [3] = {"mat3"}, [4] = {"mat4"}};

const Matrix *matrix_test(lua_State *L, int index) {
  const Matrix *matrix = NULL;
  for (int order = MATRIX_LEAST_ORDER; !matrix && order <= MATRIX_MOST_ORDER; order++)
    matrix = class_test(L, index, &matrix_classes[order]);
  return matrix;
}

Matrix *matrix_push(lua_State *L, int order) {
  Matrix *matrix = class_new(L, &matrix_classes[order], sizeof *matrix, 0);
  matrix->order = order;
  return matrix;
}

const ElementType *matrix_type(const Matrix *matrix) {
  return matrix->order == 2 ? TYPE_MAT2 : matrix->order == 3 ? TYPE_MAT3 : TYPE_MAT4;
}

void mat4_push(lua_State *L, Mat4 value) { memcpy(matrix_push(L, 4)->entries, value.m, sizeof value.m); }
