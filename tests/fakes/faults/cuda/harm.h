#pragma once

#ifdef __cplusplus
extern "C" {
#endif

/* Keeps the stream waiting for that many clock cycles. */
void delay_launch(long long cycles, void *stream);

void flip_bit_launch(void *byte, void *stream);

#ifdef __cplusplus
}
#endif
