$S @_$O_part(int i, int c, $S value) {
  $M seen = @_word(i, c), word;
  $S old;
  do {
    word = seen;
    old = $F;
    $S part = $N;
    seen = @_swap_word(i, c, word, $P);
  } while (seen != word);
  return old;
}
