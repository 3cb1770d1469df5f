import {
  describeFix,
  describeReason,
  groupParts,
  judge,
  judgeHostCpu,
  judgeParts,
  parseDriver,
  predictModule,
} from "@smkit/arch";
import { describe, expect, test } from "vitest";
import { createFatbin, createPtx, createSass } from "./fixtures.ts";

test.each([
  // A branch supports its CUDA version from its first driver, which may be older than the bundled one.
  ["sm_89", "11.8", "RTX 4090", "520.56.06", "native"],
  ["sm_89", "12.0", "RTX 4090", "525.60.11", "native"],
  ["compute_80", "12.4", "A100", "550.40.07", "jit"],
  ["compute_80", "12.5", "A100", "550.163.01", 222],
  ["sm_80", "11.0", "A100", "450.51.05", "native"],
  ["sm_80", "11.8", "A100", "450.51.05", 200],
  ["sm_80", "11.8", "A100", "450.80.02", "native"],
  ["sm_35", "11.4", "K40", "475.14", "native"],
  ["compute_90", "13.5", "H100", "620.70.06", "jit"],
  ["compute_90", "13.5", "H100", "617.14", 222],
  ["compute_87", "12.6", "Jetson AGX Orin", "540.4.0", "jit"],
  ["compute_87", "12.8", "Jetson AGX Orin", "540.4.0", 222],
  ["sm_53", "12.6", "Jetson Nano", undefined, 200],
  ["sm_62", "11.0", "Jetson TX2", undefined, 200],
  ["sm_53", "12.6", "Jetson Nano", "580", 100],
  ["sm_72", "11.8", "Jetson AGX Xavier", undefined, "native"],
  ["sm_72", "12.2", "Jetson AGX Xavier", undefined, 200],
  ["sm_72", "12.2", "Jetson AGX Xavier", "12.2", "native"],
  ["sm_35", "11.4", "GTX 680", undefined, 209],
])("%s from CUDA %s on %s with driver %s: %s", (target, toolkit, gpu, driver, expected) => {
  const { outcome, error } = judge(predictModule([target], toolkit), { gpu, driver });
  expect(error ?? outcome).toBe(expected);
});

describe("Jetson", () => {
  test("code from CUDA 10.2 loads on a Jetson Nano", () => {
    const machine = { gpu: "Jetson Nano" };
    const groups = groupParts([createFatbin(createSass("sm_53", "10.2"))]);
    expect(judgeParts(groups, machine, { runtime: "10" }).outcome).toBe("native");
    expect(judge(createFatbin(createPtx("compute_53", "6.5")), machine).outcome).toBe("jit");
  });

  test("fixes name a JetPack, and never a driver that the board cannot install", () => {
    const describeFixes = (target, machine) =>
      judge(predictModule([target], "12.6"), machine).fixes.map(describeFix);
    expect(describeFixes("sm_53", { gpu: "Jetson Nano" })).toEqual(["Use a build made with CUDA 10.2."]);
    expect(describeFixes("compute_87", { gpu: "Orin", driver: "JetPack 5.1" })[0]).toBe(
      "Install JetPack 6.1 (CUDA 12.6) or later.",
    );
  });
});

test("a file for another CPU fails, but only on a machine whose CPU is known", () => {
  const finding = judgeHostCpu("x86-64", { gpu: "DGX Spark" });
  expect(finding).toMatchObject({ outcome: "fails", fixes: [{ code: "build-for-cpu", cpu: "aarch64" }] });
  expect(describeReason(finding.reason)).toMatch(/x86-64.*aarch64/);
  expect(judgeHostCpu("aarch64", { gpu: "DGX Spark" })).toBeUndefined();
  expect(judgeHostCpu("x86-64", { gpu: "12.1" })).toBeUndefined();
  expect(judgeHostCpu("x86-64", { gpu: "RTX Spark N1X", os: "windows" })).toBeUndefined();
  expect(judgeHostCpu(undefined, { gpu: "DGX Spark" })).toBeUndefined();
});

test("a Windows file whose runtime is newer than the driver gives 35", () => {
  const groups = groupParts([createFatbin(createSass("sm_89", "13.0"))]);
  expect(judgeParts(groups, { gpu: "RTX 4090", driver: "576.02" }, { runtime: "13.0" }).error).toBe(35);
});

test.each([
  [{ gpu: "B200", driver: "595" }, "jit"],
  [{ gpu: "B200", driver: "590" }, "unknown"],
  [{ gpu: "H100", driver: "595" }, "unknown"],
  [{ gpu: "B200", driver: "595", jit: { missing: ["tileiras"] } }, 221],
  [{ gpu: "T4", driver: "595" }, 209],
])("Tile IR 13.2 on %j: %s", (machine, expected) => {
  const { outcome, error } = judge(
    createFatbin({ kind: "other", target: "sm_80", tile: true, toolkit: "13.2" }),
    machine,
  );
  expect(error ?? outcome).toBe(expected);
});

test("an FP4 conversion needs an arch-specific target", () => {
  const judgeTarget = (target) =>
    judge(createFatbin(createPtx(target, "8.8", { uses: ["cvt.rn.f16x2.e2m1x2"] })), {
      gpu: "DGX Spark",
      driver: "580",
    });
  expect(judgeTarget("compute_121")).toMatchObject({
    error: 218,
    fixes: [{ target: "sm_121a" }, { code: "repair-ptx" }],
  });
  expect(judgeTarget("compute_121a").outcome).toBe("jit");
});

test.for([
  ["L4T 32.3.1", "10.0"],
  ["L4T 32.4.2", "10.2"],
  ["L4T 34.0.1", "11.4"],
  ["L4T 36.0.0", "12.2"],
])("%s has CUDA %s", ([driver, cuda]) => {
  expect(parseDriver(driver).cuda).toBe(cuda);
});

test.each([
  ["H100", /an object such as \{ gpu: "H100" \}, not "H100"/],
  [{ driver: "580" }, /not a value without `gpu`/],
  [null, /not a value without `gpu`/],
])("the machine %j is rejected with its expected form", (machine, message) => {
  expect(() => judge(createFatbin(createSass("sm_90")), machine as never)).toThrow(message);
});
