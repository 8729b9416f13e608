// Paints a panel on the host, so it needs no program and waits for no device.
#pragma once

#include "frames/controls.h"
#include "platform/window.h"

bool panel_paint(const Panel *panel, PanelLayout layout, Overlay *overlay);
