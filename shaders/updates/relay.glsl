$S @_$O_part(int i, int c, $S value) {
  int state = @_states + $E;
  uint ticket = gh_claim_record(), seen = gh_relay_load(state), expected;
  $S old;
  do {
    expected = seen;
    memoryBarrier();
    if ((expected & 1u) == 0u) {
      old = @_part(i, c);
    } else {
      old = $S($J(gh_read_record(expected)));
    }
    uvec2 halves = $U($B($N));
    gh_relay_store(gh_record(ticket) + 1, halves.x);
    gh_relay_store(gh_record(ticket) + 2, halves.y);
    memoryBarrier();
    seen = gh_relay_swap_word(state, 0, expected, ticket);
  } while (seen != expected);
  if ((expected & 1u) == 0u) {
    seen = ticket;
    do {
      expected = seen;
      memoryBarrier();
      @_put_part(i, c, $S($J(gh_read_record(expected))));
      memoryBarrier();
      seen = gh_relay_swap_word(state, 0, expected, expected - 1u);
    } while (seen != expected);
  }
  gh_relay_fetch_set(gh_record(expected), 0u);
  return old;
}
