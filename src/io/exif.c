#include "io/exif.h"

#include <dlfcn.h>
#include <libexif/exif-data.h>

#include "base/error.h"

static struct {
  __typeof__(exif_data_new_from_data) *parse;
  __typeof__(exif_content_get_entry) *get_entry;
  __typeof__(exif_data_get_byte_order) *byte_order;
  __typeof__(exif_get_short) *get_short;
  __typeof__(exif_data_unref) *release;
} exif;

static bool load_library(void) {
  void *library = exif.release ? NULL : dlopen("libexif.so.12", RTLD_NOW | RTLD_LOCAL);
  return exif.release ||
         (library && (exif.parse = dlsym(library, "exif_data_new_from_data")) &&
          (exif.get_entry = dlsym(library, "exif_content_get_entry")) &&
          (exif.byte_order = dlsym(library, "exif_data_get_byte_order")) &&
          (exif.get_short = dlsym(library, "exif_get_short")) && (exif.release = dlsym(library, "exif_data_unref"))) ||
         fail("its EXIF may say to turn it, and libexif is needed to read that: install libexif12, or give "
              "{orient = false} (%s)",
              dlerror());
}

bool exif_orientation(const uint8_t *segment, size_t bytes, Orientation *orientation) {
  if (!load_library()) return false;
  ExifData *data = exif.parse(segment, (unsigned)bytes);
  if (!data) return fail("out of memory");
  const ExifEntry *entry = exif.get_entry(data->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
  bool is_given = entry && entry->format == EXIF_FORMAT_SHORT && entry->size >= sizeof(ExifShort);
  int code = is_given ? exif.get_short(entry->data, exif.byte_order(data)) : 1;
  exif.release(data);
  *orientation = (Orientation){.mirrors_x = code == 2 || code == 3 || code == 7 || code == 8,
                               .mirrors_y = code == 3 || code == 4 || code == 6 || code == 7,
                               .transposes = code >= 5 && code <= 8};
  return true;
}
