#include "io/file.h"

#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "io/image.h"
#include "io/npy.h"
#include "io/npy_header.h"
#include "io/output.h"

static Buffer *load_image(InputFile *input, LoadOptions options) {
  size_t bytes = input->bytes_left;
  if (bytes > INT32_MAX) {
    error_set("it is not a .npy file, and an image file has at most %d bytes", INT32_MAX);
    return NULL;
  }
  uint8_t *contents = input_read_new(input, bytes);
  Buffer *buffer = contents ? image_load(contents, bytes, options) : NULL;
  free(contents);
  return buffer;
}

static bool decode(InputFile *input, LoadOptions options, Contents *contents) {
  char magic[sizeof NPY_MAGIC] = "";
  magic[fread(magic, 1, sizeof magic - 1, input->file)] = '\0';
  rewind(input->file);
  if (strncmp(magic, "PK\3\4", 4) == 0 || strncmp(magic, "PK\5\6", 4) == 0)
    return npz_load(input, options, &contents->archive);
  bool is_array = strcmp(magic, NPY_MAGIC) == 0;
  if (!is_array && options.type && options.type != TYPE_FLOAT4)
    return fail("only a .npy file loads as %s; an image loads as float4", options.type->name);
  contents->buffer = is_array ? npy_load(input, options) : load_image(input, options);
  return contents->buffer != NULL;
}

bool file_load(const char *path, LoadOptions options, Contents *contents) {
  InputFile input;
  bool ok = input_open(&input, path);
  if (ok) {
    ok = decode(&input, options, contents);
    fclose(input.file);
  }
  return ok || fail("cannot load '%s': %s", path, error_message());
}

void contents_clear(Contents *contents) {
  buffer_release(contents->buffer);
  contents->buffer = NULL;
  archive_clear(&contents->archive);
}

static bool check_bits(const char *path, SaveOptions options) {
  return !options.sixteen_bits || path_has_extension(path, ".png") ||
         fail("cannot save '%s': bits = 16 is for a .png file", path);
}

bool file_save(const char *path, Buffer *buffer, SaveOptions options) {
  bool is_array = path_has_extension(path, ".npy");
  if (!check_bits(path, options)) return false;
  if (options.as_complex && !(is_array && buffer->type->components == 2)) {
    return fail("cannot save '%s': complex = true is for float2 or double2 in a .npy file, and the buffer holds %s",
                path, buffer->type->name);
  }
  if (is_array) return npy_save(path, buffer, options);
  if (path_has_extension(path, ".png"))
    return image_save_buffer(path, options.sixteen_bits ? IMAGE_PNG_16 : IMAGE_PNG, buffer, options.flip);
  if (path_has_extension(path, ".hdr")) return image_save_buffer(path, IMAGE_HDR, buffer, options.flip);
  return fail("cannot save '%s': the name must end in .npy, .png or .hdr%s", path,
              path_has_extension(path, ".npz") ? "; for an archive, call gpu.save(path, {name = buffer})" : "");
}

bool file_save_archive(const char *path, Archive *archive, SaveOptions options) {
  if (!path_has_extension(path, ".npz"))
    return fail("cannot save '%s': a table of buffers needs a name that ends in .npz", path);
  return check_bits(path, options) && npz_save(path, archive, options);
}
