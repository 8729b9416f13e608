// Writes a stage's complete text: directives, the runtime, the slots, the described sources, then main().
#pragma once

#include "device/linked.h"

bool source_can_fault(const Source *source);
bool program_can_fault(const Program *program);
void stage_assemble(StageText *stage, const Program *program, const ProgramDesc *desc);
