// 4x4 matrices in OpenGL's conventions: right-handed, the camera looks along -z, and depth spans -1..1.
#pragma once

#include <stdbool.h>

typedef struct {
  double m[16]; // column-major: row r of column c is m[4 * c + r]
} Mat4;

Mat4 mat4_identity(void);
Mat4 mat4_translate(const double offset[3]);
Mat4 mat4_scale(const double factors[3]);
Mat4 mat4_multiply(const Mat4 *a, const Mat4 *b);

// These fail on arguments for which there is no such matrix. Angles are in radians.
bool mat4_rotate(Mat4 *result, double angle, const double axis[3]);
// `fov` is vertical; `far` may be infinite.
bool mat4_perspective(Mat4 *result, double fov, double aspect, double near, double far);
// `box` is left, right, bottom, top, near, far.
bool mat4_ortho(Mat4 *result, const double box[6]);
bool mat4_look_at(Mat4 *result, const double eye[3], const double target[3], const double up[3]);
bool mat4_inverse(Mat4 *result, const Mat4 *matrix);

// Of a matrix of this or a smaller order.
double determinant_of(const double *entries, int order);
// 1 or -1: which way an axis of the canvas runs as a camera's input grows, from that row's entries for x and y.
float heading_of(double along_x, double along_y);
