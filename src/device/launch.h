// Everything that comes before a dispatch or a draw.
#pragma once

#include "device/linked.h"

// Makes the program current with its uniforms and buffers, after the barriers that they need.
// Cell slots are bound from `first_cell` on.
bool program_prepare(Program *program, Shader *shader, int64_t first_cell, int64_t cell_count);
void program_enable_attributes(const Program *program);
// Runs the program in use as a vertex stage, drawing nothing.
void draw_invocations(const Program *program, int64_t count);
