// The text that the driver compiles, and how its complaints are laid on the user's own lines.
#pragma once

#include "device/desc.h"
#include "device/gl.h"

// One stage's complete text, and where the described sources start in it.
typedef struct {
  GLenum type;
  Text text;
  struct {
    const Source *source;
    int first_line;
  } parts[2];
} StageText;

// Makes the driver's log the error, and spoils `log`.
void stages_report_log(const StageText *stages, int stage_count, char *log, const char *label);
