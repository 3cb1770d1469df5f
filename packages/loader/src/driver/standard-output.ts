import { constants } from "node:fs";
import type { KoffiFunc } from "koffi";
import { loadLibc } from "./host-memory.ts";

const [F_GETFL, F_SETFL] = [3, 4];

let fcntl: KoffiFunc<(descriptor: number, command: number, argument: number) => number> | undefined;

/**
 * Node makes a stdout or stderr pipe non-blocking when it first uses it. The driver's C library then discards what
 * kernels print while that pipe is full. On Windows, Node keeps these pipes blocking.
 */
export function setStandardOutputBlocking(): void {
  if (process.platform !== "linux") return;
  fcntl ??= loadLibc().func("fcntl", "int", ["int", "int", "int"]);
  // Reading these streams is a first use, so no later one sets the flag again. A worker's have no `fd`.
  for (const descriptor of [process.stdout.fd ?? 1, process.stderr.fd ?? 2]) {
    const flags = fcntl(descriptor, F_GETFL, 0);
    if (flags >= 0) fcntl(descriptor, F_SETFL, flags & ~constants.O_NONBLOCK);
  }
}
