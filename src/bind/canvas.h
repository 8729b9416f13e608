// Canvases as Lua values. A window is a canvas too: its object starts with a CanvasBox.
#pragma once

#include "ops/lettering.h"
#include "values/bind.h"

typedef struct {
  const Class *class;
  Canvas *canvas; // NULL until it is made, and after the collector has been
  SheetCopy sheet;
} CanvasBox;

void bind_release_canvas(CanvasBox *box);

extern const Class canvas_class, window_class;

// NULL if the value is neither a canvas nor a window.
Canvas *bind_test_canvas(lua_State *L, int index);
Canvas *bind_check_canvas(lua_State *L, int index);
// Makes the box's canvas, of the size and samples that the options table gives.
void bind_create_canvas(lua_State *L, CanvasBox *box, int options);
// Pushes what the key at index 2 names for the canvas at index 1: width, height, samples or a method; else nil.
int bind_canvas_field(lua_State *L);
