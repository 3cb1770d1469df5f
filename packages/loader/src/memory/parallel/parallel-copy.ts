import { availableParallelism } from "node:os";
import { copyBytes, getAddress } from "../../driver/host-memory.ts";
import { CopyJob } from "./copy-job.ts";

/** Below this size, one thread finishes before others could help. */
export const MIN_PARALLEL_BYTES: number = 2 ** 19;
/** With the calling thread, these copy as fast as the bus. */
const MAX_WORKER_COUNT = 7;
/** Starting the workers takes the calling thread about as long as copying this much. */
const WORKER_START_BYTES = 32 * 2 ** 20;

const job = new CopyJob(copyBytes);
let workerCount = 0;
/** The bytes copied since the last worker exited. */
let unassistedBytes = 0;

function startWorkers(): void {
  const { Worker } = process.getBuiltinModule("node:worker_threads");
  const maxCount = Math.min(MAX_WORKER_COUNT, availableParallelism() - 1);
  for (; workerCount < maxCount; workerCount++) {
    // The application's flags and NODE_OPTIONS could preload its own code. node:ffi warns that it is experimental.
    const options = { workerData: job.memory, execArgv: ["--no-warnings"], env: {} };
    const worker = new Worker(new URL("./copy-worker.js", import.meta.url), options);
    worker.on("error", disableWorkers).on("exit", () => workerCount--);
    worker.unref();
  }
}

/** Workers only add speed, so copies go on without them: under Node's permission model, without node:ffi, or in a bundle that lacks their script. */
function disableWorkers(): void {
  unassistedBytes = -Infinity;
}

/** Wakes the workers ahead of a copy, or starts them once they are worth it. Returns true if there are any. */
export function prepareParallelCopy(byteLength: number): boolean {
  if (byteLength < MIN_PARALLEL_BYTES) return false;
  if (workerCount === 0 && (unassistedBytes += byteLength) >= WORKER_START_BYTES) {
    unassistedBytes = 0;
    try {
      startWorkers();
    } catch {
      disableWorkers();
    }
  }
  job.wakeThreads();
  return workerCount > 0;
}

/** Copies `source` to `destination`. It blocks, so neither array can be detached while a worker uses its address. */
export function copyInParallel(destination: Uint8Array, source: Uint8Array): void {
  if (workerCount === 0 || source.length < MIN_PARALLEL_BYTES) destination.set(source);
  else job.run(Number(getAddress(destination)), Number(getAddress(source)), source.length);
}
