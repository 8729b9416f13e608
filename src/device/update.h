// Atomic updates: the GLSL of each UpdateMethod. None of them takes a lock.
// The templates in shaders/updates define NAME_OP_part, which updates one component and returns its old value.
#pragma once

#include "device/linked.h"

bool update_is_checked(const Slot *slot, Update update);
void updates_append_extensions(Text *text, const Program *program);
void updates_define(Text *text, const Binding *array);
