import { spawnSync } from "node:child_process";
import { expect } from "vitest";
import { buildFakeDriver, testWithCompiler } from "./fake.ts";

const BYTE_COUNT = 8 * 2 ** 20;
// Like the driver's C library, writeSync makes one system call, which a non-blocking pipe cuts short.
const SCRIPT = `
  import { writeSync } from "node:fs";
  import { openDevice } from "@smkit/loader";
  const [functionName, streamName, order] = process.argv.slice(1);
  if (order === "before") process[streamName].write("");
  await openDevice().load(\`.version 6.0
.target sm_50
.address_size 64
.extern .func \${functionName}();
.visible .entry speak() { call \${functionName}; ret; }\`);
  process[streamName].write("");
  writeSync(process[streamName].fd, Buffer.alloc(${BYTE_COUNT}));
`;

testWithCompiler.each([
  { functionName: "vprintf", streamName: "stdout", order: "before" },
  { functionName: "vprintf", streamName: "stdout", order: "after" },
  { functionName: "vprintf", streamName: "stderr", order: "before" },
  { functionName: "__assertfail", streamName: "stderr", order: "after" },
] as const)(
  "a full $streamName pipe loses nothing if Node uses it $order the load of a module that calls $functionName",
  ({ functionName, streamName, order }) => {
    const args = ["--input-type=module", "-e", SCRIPT, functionName, streamName, order];
    const env = { ...process.env, LD_LIBRARY_PATH: buildFakeDriver() };
    const result = spawnSync(process.execPath, args, { env, maxBuffer: 2 * BYTE_COUNT });
    expect([result.status, result[streamName].length]).toEqual([0, BYTE_COUNT]);
  },
);
