// Finds the slots of a whole shader by asking the driver.
#pragma once

#include "device/linked.h"

bool slots_reflect(Program *program);
