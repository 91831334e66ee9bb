// Depth and labels for datasets, drawn along with the colour. The labels are those of labels.py.
#ifdef MEASURES
const float ROOM_LABEL = 0.0, TABLE_LABEL = 1.0;

layout(location = 1) out float measured_depth;  // metres along the optical axis
layout(location = 2) out float measured_label;

void measure(float label) {
    measured_depth = 1.0 / gl_FragCoord.w;
    measured_label = label / 65535.0;
}
#else
#define measure(label)
#endif
