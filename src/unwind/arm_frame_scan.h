/* Whether a 32-bit ARM function's stack frame is complete at an instruction. */
#pragma once

#include "symbolize/binary.h"
#include "unwind/cfi_row.h"

/*
 * Whether `row`, which .ARM.exidx gives for a function's body, is valid at `address`. It is not in
 * a prologue or an epilogue. Also returns false if the scan is inconclusive.
 */
bool arm_frame_matches_row(const struct binary *binary, uint64_t address,
			   const struct cfi_row *row);
