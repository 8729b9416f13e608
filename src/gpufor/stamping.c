#include "base/memory.h"
#include "device/device.h"
#include "device/stamp.h"
#include "gpufor/translator.h"

// Whether some token starts so, and is none of the `known` words.
static bool has_other(const Token *token, const char *start, const char *known) {
  for (; token->kind != TOKEN_END; token = token->next) {
    if (strncmp(token->text, start, strlen(start)) == 0 && !word_in(token->text, known)) return true;
  }
  return false;
}

static bool is_same_everywhere(const Translator *t, const Stage *fragment) {
  static const char *const by_place[] = {"gl_", "dFd", "fwidth", "interpolateAt", "get_global_id"};
  for (int i = 0; i < COUNT_OF(by_place); i++) {
    if (has_other(fragment->body, by_place[i], " gl_FragColor ")) return false;
  }
  for (int i = 0; i < t->argument_count; i++) {
    if (fragment->accesses[i].own || fragment->accesses[i].gathered) return false;
  }
  // A fault would name a pixel.
  return !t->may_keep_pixels && !t->out->desc.fragment.checks && !fragment->source.loops;
}

// The vertex head may have given a built-in function's name another meaning.
static bool shares_names(const Stage *vertex, const Stage *fragment) {
  for (const Token *token = fragment->body; token->kind != TOKEN_END; token = token->next) {
    if (is(token->next, "(") && symbol_find(vertex->globals, token->text)) return true;
  }
  return fragment->has_more_than_varyings;
}

bool can_stamp(const Translator *t) {
  static const char *const builtins = " gl_Position gl_PointSize gl_VertexID ";
  const Listing *listing = t->listing;
  const Stage *vertex = &t->stages[0], *fragment = &t->stages[1];
  return listing->is_graphic && listing->draw_mode == DRAW_POINTS && listing->output_count == 1 &&
         stamps_suit(listing->blend, t->arguments[listing->outputs[0]]->declared.element) &&
         t->out->desc.user.slot_count < device_info()->texture_units && !t->directives.length &&
         !has_other(vertex->head, "gl_", builtins) && !has_other(vertex->body, "gl_", builtins) &&
         is_same_everywhere(t, fragment) && !shares_names(vertex, fragment);
}
