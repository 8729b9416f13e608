#include "device/info.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/error.h"
#include "device/gl.h"

Counters device_counters;

static DeviceInfo info;

static bool names_any(const char *text, const char *const names[]) {
  while (*names && !strstr(text, *names)) names++;
  return *names != NULL;
}

static DeviceKind own_kind(void) {
  if (info.software) return DEVICE_SOFTWARE;
  // A layered driver such as Zink names the chip's maker only in the renderer.
  for (int i = 0; i < 2; i++) {
    const char *name = i ? info.renderer : info.vendor;
    if (strstr(name, "NVIDIA")) return DEVICE_NVIDIA;
    if (names_any(name, (const char *[]){"AMD", "ATI ", "Radeon", NULL})) return DEVICE_AMD;
    if (strstr(name, "Intel")) return DEVICE_INTEL;
  }
  return DEVICE_OTHER_GPU;
}

static bool choose_kind(void) {
  const char *name = getenv("GPUHOST_CLASS");
  DeviceKind own = info.kind = own_kind(), named = 0;
  if (!name || !*name) return true;
  while (named < DEVICE_KIND_COUNT && strcmp(name, device_kind_names[named]) != 0) named++;
  if (named == DEVICE_KIND_COUNT) return fail("GPUHOST_CLASS is '%s': it may be hardware, nvidia, amd or intel", name);
  // llvmpipe's tricks never reach a GPU, and "hardware" leaves one its own tuning.
  if (named != DEVICE_SOFTWARE && (named != DEVICE_OTHER_GPU || own == DEVICE_SOFTWARE)) info.kind = named;
  return true;
}

static void read_subgroups(void) {
  enum { SUBGROUP_SIZE = 0x9532, SUPPORTED_STAGES, SUPPORTED_FEATURES, BALLOT = 8, SHUFFLE = 16 };
  if (!gl_has_extension("GL_KHR_shader_subgroup") || !(gl_limit(SUPPORTED_STAGES) & GL_COMPUTE_SHADER_BIT)) return;
  int features = gl_limit(SUPPORTED_FEATURES);
  info.subgroup_width = gl_limit(SUBGROUP_SIZE);
  info.subgroup_shuffle = features & SHUFFLE;
  info.subgroup_ballot = features & BALLOT;
}

static void read_capabilities(void) {
  const char *mesa = strstr(info.version, "Mesa ");
  info.mesa = mesa != NULL;
  info.int64 = gl_has_extension("GL_ARB_gpu_shader_int64");
  info.float_atomics = gl_has_extension("GL_NV_shader_atomic_float");
  info.double_atomics = gl_has_extension("GL_NV_shader_atomic_float64");
  info.int64_atomics = gl_has_extension("GL_NV_shader_atomic_int64");
  info.persistent_mapping = gl_has_extension("GL_ARB_buffer_storage");
  info.caps_loops = info.software && mesa && strtol(mesa + strlen("Mesa "), NULL, 10) < 25;
  info.limits_nesting = info.compiles_at_first_run = info.software;
  info.slow_dvec4_stores = info.caps_loops;
  read_subgroups();
  // No query tells these, so the few chips that are known to differ from their kind go by name.
  static const char *const fast[] = {"Tesla P100", "V100", "A100", "A800",     "H100",
                                     "H200",       "H800", "B200", "Instinct", NULL};
  static const char *const native[] = {"HD Graphics 5", "HD Graphics 6", "Plus Graphics 6", NULL};
  static const char *const fusing[] = {"Intel",   "navi2",     "navi3",   "gfx11",   "gfx12",
                                       "vangogh", "rembrandt", "raphael", "phoenix", NULL};
  info.fused_multiply_add = strstr(info.vendor, "NVIDIA") || (info.mesa && names_any(info.renderer, fusing));
  info.slow_doubles = info.kind != DEVICE_SOFTWARE && (strstr(info.renderer, "RTX") || !names_any(info.renderer, fast));
  info.emulated_doubles = info.kind == DEVICE_INTEL && !names_any(info.renderer, native);
}

bool device_read_info(void) {
  info = (DeviceInfo){
      .renderer = (const char *)glGetString(GL_RENDERER),
      .vendor = (const char *)glGetString(GL_VENDOR),
      .version = (const char *)glGetString(GL_VERSION),
      .range_alignment =
          MAX(gl_limit(GL_SHADER_STORAGE_BUFFER_OFFSET_ALIGNMENT), gl_limit(GL_TEXTURE_BUFFER_OFFSET_ALIGNMENT)),
      .compute_blocks = MIN(gl_limit(GL_MAX_COMPUTE_SHADER_STORAGE_BLOCKS), MAX_UNITS),
      .vertex_blocks = MIN(gl_limit(GL_MAX_VERTEX_SHADER_STORAGE_BLOCKS), MAX_UNITS),
      .fragment_blocks = MIN(gl_limit(GL_MAX_FRAGMENT_SHADER_STORAGE_BLOCKS), MAX_UNITS),
      .texture_units =
          MIN(MIN(gl_limit(GL_MAX_COMPUTE_TEXTURE_IMAGE_UNITS), gl_limit(GL_MAX_TEXTURE_IMAGE_UNITS)), MAX_UNITS),
      .buffer_texels = gl_limit(GL_MAX_TEXTURE_BUFFER_SIZE),
      .vertex_attributes = MIN(gl_limit(GL_MAX_VERTEX_ATTRIBS), MAX_UNITS),
      .group_size = gl_limit(GL_MAX_COMPUTE_WORK_GROUP_INVOCATIONS),
      .shared_bytes = gl_limit(GL_MAX_COMPUTE_SHARED_MEMORY_SIZE),
      .canvas_extent = MIN(gl_limit(GL_MAX_TEXTURE_SIZE),
                           MIN(gl_limit(GL_MAX_FRAMEBUFFER_WIDTH), gl_limit(GL_MAX_FRAMEBUFFER_HEIGHT))),
  };
  info.texture_units = MIN(info.texture_units, gl_limit(GL_MAX_VERTEX_TEXTURE_IMAGE_UNITS));
  for (int axis = 0; axis < 3; axis++) {
    glGetIntegeri_v(GL_MAX_COMPUTE_WORK_GROUP_COUNT, axis, &info.groups[axis]);
    glGetIntegeri_v(GL_MAX_COMPUTE_WORK_GROUP_SIZE, axis, &info.group_extent[axis]);
  }
  GLint64 block_bytes = 0;
  glGetInteger64v(GL_MAX_SHADER_STORAGE_BLOCK_SIZE, &block_bytes);
  // Tests lower the limit, to go past it with small buffers.
  const char *lowered = getenv("GPUHOST_BLOCK_BYTES");
  int64_t wanted = lowered ? strtoll(lowered, NULL, 10) : 0;
  if (wanted >= 4096) block_bytes = MIN(block_bytes, INT64_C(1) << (63 - __builtin_clzll((uint64_t)wanted)));
  info.storage_block_bytes = block_bytes;
  info.software = strstr(info.renderer, "llvmpipe") != NULL;
  if (!choose_kind()) return false;
  read_capabilities();
  // Mesa keeps offsets into a buffer in an int, and crashes past that.
  info.buffer_bytes = info.mesa ? INT32_MAX - 4095 : INT64_MAX;
  bool is_software = info.kind == DEVICE_SOFTWARE;
  info.block_reach_bytes = is_software && wanted < 4096 ? INT32_MAX : block_bytes;
  info.threads = is_software ? (int)MAX(sysconf(_SC_NPROCESSORS_ONLN), 1) : 0;
  // Linux grants more memory than it has, and ends the process when it is used.
  info.memory_bytes = info.software ? (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / 8 * 7 : INT64_MAX;
  return true;
}

const DeviceInfo *device_info(void) { return &info; }

const Tuning *device_tuning(void) { return tuning_for(info.kind); }
