#include "base/mat4.h"

#include <math.h>

#include "base/error.h"

static double dot(const double a[3], const double b[3]) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

static void cross(const double a[3], const double b[3], double result[3]) {
  for (int i = 0; i < 3; i++) result[i] = a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3];
}

static bool normalize(double v[3]) {
  double length = sqrt(dot(v, v));
  for (int i = 0; i < 3; i++) v[i] /= length;
  return length > 0 && isfinite(length);
}

Mat4 mat4_identity(void) { return mat4_scale((double[]){1, 1, 1}); }

Mat4 mat4_scale(const double factors[3]) {
  return (Mat4){{[0] = factors[0], [5] = factors[1], [10] = factors[2], [15] = 1}};
}

Mat4 mat4_translate(const double offset[3]) {
  Mat4 result = mat4_identity();
  for (int r = 0; r < 3; r++) result.m[12 + r] = offset[r];
  return result;
}

static void transform(const Mat4 *matrix, const double vector[4], double result[4]) {
  for (int r = 0; r < 4; r++) {
    result[r] = 0;
    for (int c = 0; c < 4; c++) result[r] += matrix->m[4 * c + r] * vector[c];
  }
}

Mat4 mat4_multiply(const Mat4 *a, const Mat4 *b) {
  Mat4 result;
  for (int first = 0; first < 16; first += 4) transform(a, b->m + first, result.m + first);
  return result;
}

bool mat4_rotate(Mat4 *result, double angle, const double axis[3]) {
  double unit[3] = {axis[0], axis[1], axis[2]};
  if (!normalize(unit)) return fail("the axis (%g, %g, %g) has no direction", axis[0], axis[1], axis[2]);
  *result = mat4_identity();
  for (int c = 0; c < 3; c++) {
    double along[3] = {c == 0, c == 1, c == 2}, across[3];
    cross(unit, along, across);
    for (int r = 0; r < 3; r++)
      result->m[4 * c + r] = along[r] * cos(angle) + across[r] * sin(angle) + unit[r] * unit[c] * (1 - cos(angle));
  }
  return true;
}

bool mat4_perspective(Mat4 *result, double fov, double aspect, double near, double far) {
  if (!(fov > 0 && fov < M_PI)) return fail("fov is %g, and must be in radians, between 0 and pi: see math.rad", fov);
  if (!(aspect > 0 && isfinite(aspect))) return fail("aspect is %g, and must be above 0", aspect);
  if (!(near > 0 && isfinite(near) && far > 0 && far != near))
    return fail("near (%g) and far (%g) must differ and be above 0", near, far);
  double focal = 1 / tan(fov / 2), ratio = near / far;
  *result = (Mat4){
      {[0] = focal / aspect, [5] = focal, [10] = (ratio + 1) / (ratio - 1), [11] = -1, [14] = 2 * near / (ratio - 1)}};
  return true;
}

bool mat4_ortho(Mat4 *result, const double box[6]) {
  static const char *const sides[] = {"left and right", "bottom and top", "near and far"};
  *result = mat4_identity();
  for (int axis = 0; axis < 3; axis++, box += 2) {
    double span = box[1] - box[0];
    if (span == 0 || !isfinite(span))
      return fail("%s (%g and %g) must differ and be finite", sides[axis], box[0], box[1]);
    result->m[4 * axis + axis] = (axis == 2 ? -2 : 2) / span;
    result->m[12 + axis] = -(box[0] + box[1]) / span;
  }
  return true;
}

bool mat4_look_at(Mat4 *result, const double eye[3], const double target[3], const double up[3]) {
  double axes[3][3]; // the camera's right, up and back
  for (int i = 0; i < 3; i++) axes[2][i] = eye[i] - target[i];
  if (!normalize(axes[2])) return fail("eye and target must be two different points");
  cross(up, axes[2], axes[0]);
  if (!normalize(axes[0])) return fail("up (%g, %g, %g) must not lie along the line of sight", up[0], up[1], up[2]);
  cross(axes[2], axes[0], axes[1]);
  *result = mat4_identity();
  for (int r = 0; r < 3; r++) {
    for (int c = 0; c < 3; c++) result->m[4 * c + r] = axes[r][c];
    result->m[12 + r] = -dot(axes[r], eye);
  }
  return true;
}

// Gauss-Jordan elimination by columns, with partial pivoting.
bool mat4_inverse(Mat4 *result, const Mat4 *matrix) {
  double columns[4][8];
  for (int i = 0; i < 16; i++) {
    columns[i / 4][i % 4] = matrix->m[i];
    columns[i / 4][4 + i % 4] = i / 4 == i % 4;
  }
  for (int k = 0; k < 4; k++) {
    int best = k;
    for (int c = k + 1; c < 4; c++) best = fabs(columns[c][k]) > fabs(columns[best][k]) ? c : best;
    double pivot = columns[best][k];
    if (pivot == 0 || !isfinite(pivot)) return fail("the matrix is singular: it has no inverse");
    for (int r = 0; r < 8; r++) {
      double scaled = columns[best][r] / pivot;
      columns[best][r] = columns[k][r];
      columns[k][r] = scaled;
    }
    for (int c = 0; c < 4; c++) {
      double factor = columns[c][k];
      for (int r = 0; c != k && r < 8; r++) {
        double before = columns[c][r], after = before - factor * columns[k][r];
        // What is left of a cancellation is rounding, and would hide a singular matrix.
        columns[c][r] = fabs(after) < 1e-14 * fabs(before) ? 0 : after;
      }
    }
  }
  for (int i = 0; i < 16; i++) result->m[i] = columns[i / 4][4 + i % 4];
  return true;
}

// The determinant of the columns from `column` on, less the rows whose bits are in `struck`.
static double expand(const double *entries, int order, int column, unsigned struck) {
  double sum = column == order, sign = 1;
  for (int row = 0; row < order; row++) {
    if (struck >> row & 1) continue;
    sum += sign * entries[column * order + row] * expand(entries, order, column + 1, struck | 1U << row);
    sign = -sign;
  }
  return sum;
}

double determinant_of(const double *entries, int order) { return expand(entries, order, 0, 0); }

float heading_of(double along_x, double along_y) {
  return (fabs(along_x) > fabs(along_y) ? along_x : along_y) < 0 ? -1 : 1;
}
