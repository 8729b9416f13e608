// What a mesh may lack: the triangles of a surface, and normals.
#pragma once

#include "device/buffer.h"

// Fills `indices`, 6 ints for each cell between the points of a grid of this width. They count from 1.
bool mesh_surface_indices(Buffer *indices, int columns);

// Fills `normals`, a float3 for each position, with the sum of its triangles' normals, each weighted by its angle
// there. Only the first `count` indices are used, and of those no more than `cell` holds, unless it is NULL. A triangle
// with an index out of range is passed over.
bool mesh_smooth_normals(Buffer *normals, Buffer *positions, Buffer *indices, int64_t count, Buffer *cell);
