// Sorts a few keys in one run: each counts those that go before it.
void gh_main() {
  int index = gh_invocation, position = 0;
  if (index >= count) return;
  keys_type key = keys_load(index >> 2)[index & 3];
  uvec2 mine = order_of(key);
  for (int first = 0; first < count; first += 4) {
    keys_pack others = keys_load(first >> 2);
    for (int lane = 0; lane < 4; lane++) {
      position += int(goes_before(order_of(others[lane]), mine, first + lane < index) && first + lane < count);
    }
  }
  place(position, key, index);
}
