/* An implementation of heater.lus, behind the interface that `lustrate tests --harness c` writes. */
#include "harness.h"

static bool cold, tripped;
static int run;

void heater_reset(void) {
    cold = tripped = false;
    run = 0;
}

void heater_step(const heater_inputs *in, heater_outputs *out) {
    cold = in->temperature < 18 || (cold && in->temperature < 22);
    tripped = tripped || run >= 600 || in->temperature > 150;
    out->tripped = tripped;
    out->heating = in->enabled && !in->door_open && cold && !tripped;
    run = out->heating ? run + 1 : 0;
}
