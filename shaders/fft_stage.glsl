// One stage of a pass, as a block of gh_main: the same step as the pass, within its LENGTH points. The stages before
// it have radices whose product is SPAN. An invocation takes TURNS butterflies of RADIX points each.
{
  const int each = LENGTH / RADIX; // butterflies in a column
  int column[TURNS], position[TURNS];
  bool is_needed[TURNS];
  EACH_TURN(
    uint butterfly = uint(STORES == FOUR_COLUMNS ? 4 * gh_local + turn : gh_local + turn * GH_GROUP_SIZE);
    is_needed[turn] = (turn + 1) * GH_GROUP_SIZE <= each * COLUMNS || butterfly < uint(each * COLUMNS);
    butterfly = is_needed[turn] ? butterfly : 0u;
    column[turn] = int(BY_COLUMNS != 0 ? butterfly % uint(COLUMNS) : butterfly / uint(each));
    position[turn] = int(BY_COLUMNS != 0 ? butterfly / uint(COLUMNS) : butterfly % uint(each));
  )

#if SPAN == 1
  EACH_TURN(
    int first = source_start(column[LEADER]) + turn - LEADER + position[turn] * source_stride;
    EACH_POINT(held[turn * RADIX + point] = load(first + point * each * source_stride) * complex(1.0, conjugator);)
  )
#else
#define EXCHANGE(part) \
  EACH_RESULT_BEFORE(if (places[index] >= 0) tile[places[index]] = held[index].part;) \
  gh_barrier(); \
  EACH_TURN(EACH_POINT( \
    held[turn * RADIX + point].part = tile[tile_place(TILE_BY_COLUMNS != 0, column[turn], position[turn] + point * each)];))
  EXCHANGE(x)
  gh_barrier();
  EXCHANGE(y)
#undef EXCHANGE
#endif

#if SPAN * RADIX < LENGTH
  EACH_TURN(
    int along = int(uint(position[turn]) / uint(SPAN));
    int first = position[turn] + along * (RADIX - 1) * SPAN;
    BUTTERFLY(turn * RADIX)
    TWIDDLE(turn * RADIX, 0, along, LENGTH / SPAN, real(1.57079632679489661923lf / double(LENGTH / SPAN)))
    EACH_POINT(
      places[turn * RADIX + point] = is_needed[turn] ? tile_place(TILE_BY_COLUMNS != 0, column[turn], first + point * SPAN) : -1;)
  )
#if SPAN > 1
  gh_barrier();
#endif
#else
  int first[TURNS];
  EACH_TURN(
    int whole_column = gh_group * COLUMNS + column[LEADER];
    int line = gh_quotient(whole_column, by_inner);
    int along = line - gh_quotient(line, by_rest) * rest;
    first[turn] = whole_column + (line * (LENGTH - 1) + position[turn]) * inner;
    is_needed[turn] = is_needed[turn] && whole_column < columns;
    BUTTERFLY(turn * RADIX)
    TWIDDLE(turn * RADIX, along * position[turn], along * SPAN, LENGTH * rest, unit)
  )
#if STORES == FOUR_COLUMNS
  if (is_needed[0]) { EACH_POINT(STORE_FOUR(first[0] + point * inner, point, RADIX);) }
#elif STORES == FOUR_POINTS
  if (is_needed[0]) { EACH_POINT(if (point % 4 == 0) STORE_FOUR(first[0] + point, point / 4 * 4, 1);) }
#else
  EACH_TURN(if (is_needed[turn]) { EACH_POINT(store(first[turn] + point * SPAN * inner, FINAL(turn * RADIX + point));) })
#endif
#endif
}
