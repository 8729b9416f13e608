// The one open device: choosing it, opening it and waiting for it.
#pragma once

#include "device/info.h"
#include "platform/context.h"

// Overrides GPUHOST_DEVICE. Call it before the device opens.
void device_choose(const char *choice);
// Opens the device at first use; it closes at exit. Creating a buffer, a program or a canvas calls this.
bool device_open(void);

// Waits for all work. Fails with the first fault that a program has met since the last report.
bool device_sync(void);

static inline int device_list(ContextDevice devices[CONTEXT_MAX_DEVICES]) { return context_list(devices); }
