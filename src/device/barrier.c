#include "device/barrier.h"

#include "device/gl.h"
#include "device/info.h"

static uint64_t span = 1;
static Usage draws;

void barrier_before(const Usage *usage, bool writing) {
  if (usage->written_in != span && !(writing && usage->read_in == span)) return;
  glMemoryBarrier(GL_SHADER_STORAGE_BARRIER_BIT | GL_TEXTURE_FETCH_BARRIER_BIT | GL_VERTEX_ATTRIB_ARRAY_BARRIER_BIT |
                  GL_ELEMENT_ARRAY_BARRIER_BIT | GL_BUFFER_UPDATE_BARRIER_BIT | GL_PIXEL_BUFFER_BARRIER_BIT |
                  GL_COMMAND_BARRIER_BIT);
  device_counters.barriers++;
  span++;
}

void barrier_note(Usage *usage, bool writing) { *(writing ? &usage->written_in : &usage->read_in) = span; }

void barrier_note_draw(void) { barrier_note(&draws, true); }

void barrier_before_dispatch(void) { barrier_before(&draws, false); }
