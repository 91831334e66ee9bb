#include "measure.glsl"
#include "parts.glsl"

void main() {
    measure(float(part_label()));
}
