#include "frames/controls.h"

#include <math.h>

enum { LEAST_STEPS = 100 };

int slider_decimals(const ControlDesc *slider) {
  if (slider->is_whole) return 0;
  double range = slider->high - slider->low;
  int decimals = range > 0 ? (int)ceil(log10(LEAST_STEPS) - log10(range) - 1e-9) : 0;
  if (slider->step == 0) return decimals;
  for (decimals = 0; decimals < 17; decimals++) {
    double step = slider->step * pow(10, decimals), low = slider->low * pow(10, decimals);
    if (fabs(step - round(step)) < 1e-6 * step && fabs(low - round(low)) < 1e-6 * step) break;
  }
  return decimals;
}
