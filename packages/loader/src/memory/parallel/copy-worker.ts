// The script of a thread that helps with large copies. It exits when it has been idle for a while.
import { dlopen, getRawPointer } from "node:ffi";
import { workerData } from "node:worker_threads";
import { LIBC_NAME } from "../../driver/libc-name.ts";
import { type CopyBytes, CopyJob } from "./copy-job.ts";

/** Longer than the pause between two chunks of one copy, since waking a thread takes longer than copying a chunk. */
const SPIN_MS = 0.15;
const IDLE_TIMEOUT_MS = 10_000;

// Not koffi: this thread is terminated when its parent exits, and that aborts the process while koffi loads.
const { memcpy } = dlopen(LIBC_NAME, {
  memcpy: { arguments: ["pointer", "pointer", "uint64"], return: "void" },
}).functions;
const copyBytes: CopyBytes = (destination, source, byteLength) =>
  memcpy(BigInt(destination), BigInt(source), BigInt(byteLength));

// node:ffi is experimental. A failure must come before the thread claims a slice, which would never be finished.
const probe = Uint8Array.of(0, 1);
const probeAddress = Number(getRawPointer(probe.buffer));
copyBytes(probeAddress, probeAddress + 1, 1);
if (probe[0] !== 1) throw new Error("memcpy copied nothing through node:ffi.");

const job = new CopyJob(copyBytes, workerData as SharedArrayBuffer);
while (job.waitForSlice(SPIN_MS, IDLE_TIMEOUT_MS)) job.copyUnclaimedSlices();
