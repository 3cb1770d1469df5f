import { execFileSync } from "node:child_process";
import { availableParallelism } from "node:os";
import { expect } from "vitest";
import { buildFakeDriver, testWithCompiler } from "./fake.ts";

const SCRIPT = `
  import { randomFillSync } from "node:crypto";
  import { setTimeout as sleep } from "node:timers/promises";
  import { openDevice } from "@smkit/loader";
  let workerCount = 0;
  const workerErrors = [];
  process.on("worker", (worker) => {
    workerCount++;
    worker.on("error", ({ message }) => workerErrors.push(message));
  });
  const device = openDevice();
  const source = randomFillSync(Buffer.alloc(40 * 2 ** 20));
  await (await device.upload(source.subarray(0, 2 ** 20))).download();
  await sleep(1);
  const smallCopyWorkerCount = workerCount;
  (await device.upload(source)).dispose();
  await sleep(300);
  const wrongLengths = [];
  for (let length = 2 ** 19 - 1, offset = 0; length < source.length - 100; length += (length >> 1) + ++offset) {
    const values = source.subarray(offset, offset + length);
    using buffer = await device.upload(values);
    const padded = Buffer.alloc(length + 2);
    buffer.downloadSync({ into: padded.subarray(1, -1) });
    buffer.fill(0).uploadSync(values);
    const isPaddedRight = padded.equals(Buffer.concat([Buffer.of(0), values, Buffer.of(0)]));
    if (!isPaddedRight || !values.equals(await buffer.download())) wrongLengths.push(length);
  }
  const activeResources = process.getActiveResourcesInfo().filter((name) => /Worker|MessagePort/.test(name));
  console.log(JSON.stringify({ smallCopyWorkerCount, hasWorkers: workerCount > 0, workerErrors, wrongLengths, activeResources }));
`;

testWithCompiler.each([
  { name: "may", flags: [], hasWorkers: availableParallelism() > 1 },
  { name: "may not", flags: ["--permission", "--allow-fs-read=*", "--allow-addons"], hasWorkers: false },
])("large copies are whole, and let a process exit that $name start workers", ({ flags, hasWorkers }) => {
  const output = execFileSync(process.execPath, [...flags, "--input-type=module", "-e", SCRIPT], {
    env: { ...process.env, LD_LIBRARY_PATH: buildFakeDriver() },
    encoding: "utf8",
    stdio: "pipe",
  });
  expect(JSON.parse(output)).toEqual({
    smallCopyWorkerCount: 0,
    hasWorkers,
    workerErrors: [],
    wrongLengths: [],
    activeResources: [],
  });
});

const EXITING_THREAD = `
  const { workerData } = await import("node:worker_threads");
  process.getBuiltinModule("node:os").availableParallelism = () => 8;
  process.getBuiltinModule("node:module").syncBuiltinESMExports();
  const { openDevice } = await import(workerData.loaderUrl);
  await openDevice().upload(new Uint8Array(33 * 2 ** 20));
  setTimeout(() => process.exit(), workerData.delayMs);
`;
const EXIT_SCRIPT = `
  import { once } from "node:events";
  import { Worker } from "node:worker_threads";
  const url = new URL("data:text/javascript," + encodeURIComponent(process.argv[1]));
  const loaderUrl = import.meta.resolve("@smkit/loader");
  let exitCount = 0;
  for (let delayMs = 0; delayMs < 60; delayMs += 5, exitCount++)
    await once(new Worker(url, { workerData: { loaderUrl, delayMs }, execArgv: [] }), "exit");
  console.log(exitCount);
`;

// A thread that is terminated while it loads an addon aborts the process.
testWithCompiler(
  "a thread can exit at any time while its copy workers start",
  () => {
    const output = execFileSync(
      process.execPath,
      ["--input-type=module", "-e", EXIT_SCRIPT, EXITING_THREAD],
      {
        env: { ...process.env, LD_LIBRARY_PATH: buildFakeDriver() },
        encoding: "utf8",
        stdio: "pipe",
      },
    );
    expect(output).toBe("12\n");
  },
  120_000,
);
