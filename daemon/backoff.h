/* Rests a GPU that faults again and again. The count is in the database, to outlive the restart
 * that each fault brings. */
#pragma once

#include "storage/storage.h"

void backoff_note_fault(struct storage *storage);

/* After a job that measured on a GPU without a fault. */
void backoff_note_success(struct storage *storage);

/* How long to wait, from now, before using a GPU. */
double backoff_seconds(struct storage *storage);
