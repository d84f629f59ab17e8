#pragma once

#define GPUBENCH_VERSION "0.1.0"
