// A driver nests each branch of an else-if chain inside the one before, and likewise whatever follows an early return
// or continue. Long runs of these become statements side by side, under a flag.
#include "gpufor/translator.h"

enum { LONGEST_NESTED_RUN = 8 };

typedef struct Edit {
  enum { EDIT_SKIP, EDIT_STATEMENT, EDIT_INITIALIZER, EDIT_DECLARATION } kind;
  Token *first, *last;
  const char *type; // of an initialiser
  struct Edit *earlier;
} Edit;

void flatten_branches(Translator *t, Token *keyword, const Branch *last, int count) {
  if (count <= LONGEST_NESTED_RUN) return;
  insert_before(t, keyword, "{ bool gh_untaken = true; ");
  for (const Branch *branch = last; branch; branch = branch->earlier) {
    insert_after(t, branch->open, "gh_untaken && (");
    insert_after(t, branch->close, ") { gh_untaken = false; ");
    insert_after(t, branch->last, " }");
    if (branch->otherwise) branch->otherwise->replacement = branch == last ? "if (gh_untaken)" : "";
  }
  insert_after(t, t->previous, " }");
}

void region_begin(Translator *t, Region *region) {
  region->first = t->token;
  region->outer = t->region;
  t->region = region;
}

static void note(Translator *t, Edit edit) {
  edit.earlier = t->region->edits;
  t->region->edits = memcpy(allocate(t, sizeof edit), &edit, sizeof edit);
}

void note_skip(Translator *t, int kind, Token *keyword) {
  if ((int)t->region->kind != kind) return;
  t->region->skip_count++;
  note(t, (Edit){EDIT_SKIP, keyword, t->previous});
}

void note_skippable(Translator *t, Token *first) { note(t, (Edit){EDIT_STATEMENT, first, t->previous}); }

// A declaration cannot go inside a condition, since that would end its scope.
void note_initializer(Translator *t, Token *declaration, const char *type_word, Type type, Expression value) {
  if (!t->region || t->region->declaration != declaration) return;
  bool has_zero = type.base && !type.dimensions && !is(value.first, "{");
  note(t,
       has_zero ? (Edit){EDIT_INITIALIZER, value.first, value.last, type_word} : (Edit){EDIT_DECLARATION, declaration});
}

static void set_flag_instead(const Region *region, Token *keyword, Token *end) {
  if (region->result_type) {
    keyword->replacement = "{ gh_result =";
    end->replacement = "; gh_skips = true; }";
  } else if (is(keyword, "discard")) {
    keyword->replacement = "{ gh_discarded = true; gh_skips = true";
  } else if (keyword->next == end) {
    keyword->replacement = "gh_skips = true";
  } else {
    end->replacement = " gh_skips = true; }";
  }
}

void region_end(Translator *t) {
  const Region *region = t->region;
  t->region = region->outer;
  if (region->skip_count <= LONGEST_NESTED_RUN) return;
  const char *jump = region->kind == REGION_LOOP ? "continue;" : region->result_type ? "return gh_result;" : "return;";
  for (const Edit *edit = region->edits; edit; edit = edit->earlier) {
    if (edit->kind == EDIT_SKIP) {
      set_flag_instead(region, edit->first, edit->last);
    } else if (edit->kind == EDIT_STATEMENT) {
      insert_before(t, edit->first, "if (!gh_skips) { ");
      insert_after(t, edit->last, " }");
    } else if (edit->kind == EDIT_INITIALIZER) {
      insert_before(t, edit->first, format_text(t, "gh_skips ? %s(0) : (", edit->type));
      insert_after(t, edit->last, ")");
    } else {
      insert_before(t, edit->first, format_text(t, "if (gh_skips) %s ", jump));
    }
  }
  const char *result = region->result_type ? format_text(t, "%s gh_result; ", region->result_type) : "";
  insert_before(t, region->first, format_text(t, "{ bool gh_skips = false; %s", result));
  insert_after(t, t->previous, format_text(t, region->result_type ? " %s }" : " if (gh_skips) %s }", jump));
}
