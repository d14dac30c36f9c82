#include "client/profctl/meter/sensor.h"

#include <stdlib.h>

void sensor_freep(struct sensor **sensor) {
    if (!*sensor)
        return;
    free((*sensor)->description);
    (*sensor)->free(*sensor);
}
