// Whether the user's team_combine gives the same for both groupings of three neighbouring values.
#if OP_IS_WHOLE
bool is_associative(team_type a, team_type b, team_type c) {
  return team_combine(team_combine(a, b), c) == team_combine(a, team_combine(b, c));
}
#else
// Floats need only be close, beside the largest number involved. They prove nothing once one is infinite or NaN.
bool is_associative(team_type a, team_type b, team_type c) {
  team_type ab = team_combine(a, b), bc = team_combine(b, c), left = team_combine(ab, c), right = team_combine(a, bc);
  team_type sizes = max(max(max(abs(a), abs(b)), max(abs(c), abs(ab))), max(abs(bc), max(abs(left), abs(right))));
  bool is_finite = !isnan(dot(a + b + c + ab + bc + left + right, team_type(1))) && !isinf(op_largest(sizes));
  return is_finite ? op_largest(abs(left - right)) <= OP_ATOL + OP_RTOL * op_largest(sizes) : true;
}
#endif
