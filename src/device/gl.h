// OpenGL itself, for this folder only.
#pragma once

#include <glad/gl.h>
#include <stdbool.h>

// The most bindings of one kind that a program gets.
enum { MAX_UNITS = 32 };

// There only if DeviceInfo has persistent_mapping.
enum { MAP_PERSISTENT_BIT = 0x40, MAP_COHERENT_BIT = 0x80, CLIENT_STORAGE_BIT = 0x200 };
enum { CLIENT_MAPPED_BUFFER_BARRIER_BIT = 0x4000 };
extern void (*gl_buffer_storage)(GLenum target, GLsizeiptr bytes, const void *data, GLbitfield flags);
// NULL where the driver cannot be asked whether the device was reset.
extern GLenum (*gl_reset_status)(void);

// Finds the functions, once a context is current.
bool gl_load(void);
int gl_limit(GLenum name);
bool gl_has_extension(const char *name);

// glUseProgram, unless that program is in use already.
void gl_use_program(GLuint name);

// Fails if any command since the last check has failed, or the device was reset: call it whenever data comes back.
// `what` completes "out of device memory for ...".
bool gl_check(const char *what);

// These go round an allocation, whose failure a caller may recover from. An earlier command's failure means lost
// work, so it is kept for the next gl_check.
void gl_allocation_begin(void);
bool gl_allocation_end(const char *what);
