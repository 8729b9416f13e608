#include "gpufor/translate.h"

#include "gpufor/translator.h"

enum { MAX_TEXT_BYTES = 4 << 20 };

static void read_stage(Translator *t, int number, StageKind kind) {
  const Passage *passages = &t->listing->passages[2 * number];
  for (int i = 0; i < 2; i++) {
    if (strlen(passages[i].text) <= MAX_TEXT_BYTES) continue;
    error_set("the %s text is too long: the limit is %d bytes", passages[i].role, MAX_TEXT_BYTES);
    longjmp(t->on_error, 1);
  }
  Stage *stage = t->stage = &t->stages[number];
  t->macros = NULL;
  stage->kind = kind;
  stage->accesses = allocate(t, (size_t)t->argument_count * sizeof(Access));
  stage->head = preprocess(t, tokenize(t, &passages[0]));
  stage->body = preprocess(t, tokenize(t, &passages[1]));
  parse_stage(t);
}

static bool run_passes(Translator *t) {
  if (setjmp(t->on_error)) return false;
  t->last_subscript = &t->subscripts;
  t->last_flow = &t->flows;
  t->out->uses = allocate(t, (size_t)t->argument_count * sizeof(Use));
  if (t->listing->is_graphic) {
    read_stage(t, 0, STAGE_VERTEX);
    read_stage(t, 1, STAGE_FRAGMENT);
  } else {
    read_stage(t, 0, t->listing->output_count ? STAGE_COMPUTE : STAGE_FRAGMENT);
    t->out->uses_grid |= t->listing->index.kind != INDEX_INT;
  }
  resolve_subscripts(t);
  trace_coordinates(t);
  emit_program(t);
  return true;
}

bool translate(Translation *translation, const Listing *listing, Argument *const *arguments, int argument_count,
               uint64_t doubted) {
  *translation = (Translation){.use_count = argument_count};
  Translator t = {translation, listing, arguments, argument_count, doubted};
  bool ok = run_passes(&t);
  text_free(&t.directives);
  text_free(&t.text);
  return ok;
}

static bool write_preview(Translator *t, const Passage *passage, Source *expanded) {
  if (setjmp(t->on_error)) return false;
  const Token *token = preprocess(t, tokenize(t, passage));
  expanded->origins = passage_origins(passage, &t->out->arena, &expanded->origin_count);
  // Tokens have origins of their own, but the same lines.
  for (int line = 0; expanded->origins && token->kind != TOKEN_END; token = token->next) {
    for (; expanded->origins[line].quote < token->origin->quote; line++) text_append(&t->text, "\n");
    text_printf(&t->text, "%s ", token->text);
  }
  expanded->text = format_text(t, "%s", must(t, text_string(&t->text)));
  return expanded->origins != NULL;
}

bool translate_preview(Translation *translation, const Passage *passage, Source *expanded) {
  *translation = (Translation){0};
  Translator t = {translation, .previews = true};
  t.stage = t.stages;
  bool ok = write_preview(&t, passage, expanded);
  text_free(&t.directives);
  text_free(&t.text);
  return ok;
}
