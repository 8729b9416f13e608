// Render targets, for this folder only. Buffers are drawn into through textures of the same grid.
#pragma once

#include "device/buffer.h"
#include "device/gl.h"

void target_bind(GLuint framebuffer);
// Until the next target_bind, a draw runs its vertex stage and nothing more.
void target_bind_nothing(void);

// Makes a texture and attaches it to the bound framebuffer.
GLuint target_attach_new(GLenum attachment, GLenum format, Grid grid);
// Fails unless the bound framebuffer got its memory and can be drawn to.
bool target_check(const char *what);
// Binds a buffer as the pixel pack or unpack buffer. The caller unbinds it.
bool target_bind_pixels(Buffer *buffer, GLenum target);

bool target_can_hold(const ElementType *type);
// Binds a framebuffer that holds the buffers' present values, with depth cleared. They all have the same grid.
bool target_begin(Buffer *const *outputs, int count);
// Copies what was drawn back to the buffers.
bool target_end(Buffer *const *outputs, int count);
