// The first byte chooses the kind of program, its index and its outputs. The passages follow, split by '@'.
#include "base/memory.h"
#include "gpufor/loop_exits.h"
#include "gpufor/translate.h"
#include "target.h"

static const char *const keys[] = {"float4* out4", "int* counts",   "float* a", "float4*attr corner", "double* d",
                                   "byte* bytes",  "float gain",    "int size", "float4 colours[4]",  "mat4 view",
                                   "indices",      "float t[1000]", "long* l",  "bool* flags",        "float3* input"};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes) {
  static Argument *arguments[COUNT_OF(keys)];
  for (int i = 0; i < COUNT_OF(keys) && !arguments[i]; i++) {
    Declaration declaration;
    if (!declaration_parse(&declaration, keys[i])) abort();
    arguments[i] = argument_create(&declaration);
  }
  if (bytes == 0) return 0;
  Listing listing = {.is_graphic = data[0] & 1,
                     .label = "fuzz.lua:1",
                     .index = {(data[0] >> 1 & 3) % 3, "n"},
                     .outputs = {0, 1, 2},
                     .output_count = data[0] >> 3 & 3};
  char *text = string_of(data + 1, bytes - 1), *rest = text;
  for (int i = 0; i < PASSAGE_COUNT; i++) {
    const char *passage = strsep(&rest, "@");
    listing.passages[i] = (Passage){passage ? passage : "", "source", "fuzz.lua", 1, true};
  }
  Translation translation = {0};
  translate(&translation, &listing, arguments, COUNT_OF(keys), data[0] >> 5);
  arena_free(&translation.arena);
  Source whole = {0};
  translate_preview(&translation, &listing.passages[0], &whole);
  whole.text = passage_clean(&listing.passages[0], &translation.arena);
  if (whole.text) loop_exits_add(&whole, "false", listing.label, &translation.arena);
  arena_free(&translation.arena);
  free(text);
  return 0;
}
