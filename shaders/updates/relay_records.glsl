// Updates of 64-bit numbers by 32-bit atomics, in which no invocation waits for another. Each number has a state. While
// that is even the number is at home in its array; an odd state is the ticket of a record that holds it. An update
// fills a record of its own and swaps the state. Whoever takes a number from home brings it back, as it then stands.
// No ticket comes twice, so a swap that succeeds proves that what was read before it was whole and current.
// gh_relay holds the last ticket, the records (a claim and two words each), then the states.
int gh_record(uint ticket) { return 1 + 3 * (int(ticket >> 1) & gh_record_mask); }
// Not a `do` loop: llvmpipe 22 would lose the tickets of those who leave it first.
uint gh_claim_record() {
  uint ticket = gh_relay_fetch_add(0, 2u) + 3u;
  while (gh_relay_fetch_set(gh_record(ticket), 1u) != 0u) ticket = gh_relay_fetch_add(0, 2u) + 3u;
  return ticket;
}
uvec2 gh_read_record(uint ticket) {
  return uvec2(gh_relay_load(gh_record(ticket) + 1), gh_relay_load(gh_record(ticket) + 2));
}
